#!/usr/bin/env python3
"""Measures whole kernels' passes with Nsight Compute, for tests/check/test_kernel_costs.py.

    tests/bench/measure_kernel_costs.py > tests/check/measured_kernel_costs.txt
"""
import csv
import subprocess
import tempfile
from pathlib import Path

METRICS = ["memory_l1_wavefronts_shared", "memory_l1_wavefronts_shared_ideal"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).parents[1] / "check/shared_costs.cu"
        subprocess.run(["nvcc", "-arch=native", str(source), "-o", f"{folder}/costs"], check=True)
        profiled = subprocess.check_output(
            ["ncu", "--csv", "--page", "raw", "--clock-control", "none", "--metrics",
             ",".join(METRICS), f"{folder}/costs"], text=True)
    device = subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"],
                                     text=True).splitlines()[0]
    print(f"# Measured by tests/bench/measure_kernel_costs.py with Nsight Compute on an {device}.")
    print("# For each launch of shared_costs.cu: passes, the fewest possible, and its kernel")
    for launch in csv.DictReader(line for line in profiled.splitlines() if line.startswith('"')):
        if launch["ID"]:
            print(*(launch[name].replace(",", "") for name in METRICS),
                  launch["Kernel Name"].removeprefix("void ").partition("(const")[0])


if __name__ == "__main__":
    main()
