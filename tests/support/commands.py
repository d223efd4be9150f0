"""Runs the real binary's commands."""
import json
import os
import shutil
import subprocess
import sys
from typing import Any

TILESTEP = os.path.abspath(os.environ.get("TILESTEP", "build/tilestep"))
SKIPPED = 77


def tilestep(*arguments: str, text: str = "") -> "subprocess.CompletedProcess[str]":
    """`text` is its standard input."""
    return subprocess.run([TILESTEP, *arguments], capture_output=True, text=True,
                          input=text, timeout=600, check=False)


def as_json(*arguments: str) -> Any:
    done = tilestep(*arguments, "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def sanitizer_settings() -> dict[str, str]:
    """For programs that came built: a sanitized stand-in needs that runtime to be loaded first."""
    libraries = subprocess.run(["ldd", TILESTEP], capture_output=True, text=True, check=False)
    return {name: value for word in libraries.stdout.split() if "/libasan" in word
            for name, value in (("LD_PRELOAD", word), ("ASAN_OPTIONS", "detect_leaks=0"))}


def is_installed(program: str) -> bool:
    if program == "nvcc":
        program = os.environ.get("TILESTEP_NVCC", program)
    return shutil.which(program) is not None


def require(*programs: str) -> None:
    """Ends the test script as skipped unless all the programs are installed."""
    for program in programs:
        if not is_installed(program):
            print(f"SKIPPED: {program} is not installed")
            sys.exit(SKIPPED)


def require_gpu() -> None:
    """Ends the test script as skipped unless kernels can run on a GPU."""
    done = tilestep("explore", "two-block-sync", "--on", "gpu", "--runs", "1")
    if "cannot run on a GPU" in done.stderr:
        print("SKIPPED:", done.stderr.strip())
        sys.exit(SKIPPED)
