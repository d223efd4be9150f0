"""Records the kernels of kernels/ and some generated ones, for test_events.c to compare with.

Usage: record_kernels.py [FOLDER [gpu|sim]], with the binary in $TILESTEP or build/.
"""
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from random_kernel import random_kernel

HERE = Path(__file__).resolve().parent
TILESTEP = os.path.abspath(os.environ.get("TILESTEP", "build/tilestep"))
SEEDS = range(12)
LAUNCH = ["--arch", "sm_80", "--grid", "2", "--block", "64", "--arg", "in=@input.bin",
          "--arg", "out=zeros:1024"]
EXTRA_OPTIONS = {"groups": ["--cooperative"]}


def record(source: Path, folder: Path, machine: str) -> int:
    return subprocess.run([TILESTEP, "record", source.name, "--on", machine, *LAUNCH,
                           *EXTRA_OPTIONS.get(source.stem, []),
                           "-o", folder / f"{source.stem}.tstep"], cwd=source.parent).returncode


def main(folder: str = str(HERE / "recorded"), machine: str = "gpu") -> int:
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        shutil.copytree(HERE / "kernels", work, dirs_exist_ok=True)
        Path(work, "input.bin").write_bytes(random.Random(0).randbytes(2048))
        for seed in SEEDS:
            Path(work, f"random-{seed}.cu").write_text(random_kernel(seed))
        return max(pool.map(lambda source: record(source, Path(folder).resolve(), machine),
                            sorted(Path(work).glob("*.cu"))))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
