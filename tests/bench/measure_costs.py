#!/usr/bin/env python3
"""Measures bank conflicts and sectors with Nsight Compute, for tests/check/test_costs.c.

    tests/bench/measure_costs.py > tests/check/measured_costs.txt
"""
import csv
import random
import subprocess
import sys
import tempfile
from pathlib import Path

METRICS = [
    f"l1tex__{counter}_op_{operation}.sum"
    for counter in ("data_pipe_lsu_wavefronts_mem_shared",
                    "data_bank_conflicts_pipe_lsu_mem_shared", "t_sectors_pipe_lsu_mem_global")
    for operation in ("ld", "st")
]
LANES = range(32)


def patterns() -> list[list[int]]:
    """The element that each lane touches; -1 for a lane that takes no part."""
    rows = [[lane * stride for lane in LANES] for stride in (0, 1, 2, 3, 4, 8, 16, 17, 32, 33)]
    rows += [[lane // group * stride for lane in LANES]
             for group in (2, 4, 8, 16) for stride in (1, 8)]
    rows += [[lane % period for lane in LANES] for period in (2, 4, 8, 16)]
    rows += [[lane if lane < count else -1 for lane in LANES] for count in (1, 8, 16, 17)]
    rows += [[lane // step if lane % step == 0 else -1 for lane in LANES] for step in (2, 4, 8)]
    rows += [[lane + 1 for lane in LANES], [lane // 4 * 2 + lane % 2 for lane in LANES],
             [lane if lane >= 16 else lane // 2 for lane in LANES]]
    chance = random.Random(1)
    for reach in (8, 64, 1024):
        for active in (1.0, 0.5, 0.2):
            row = [chance.randrange(reach) if chance.random() < active else -1 for _ in LANES]
            rows += [row, [row[lane & ~1] for lane in LANES]]
    return rows


def main() -> None:
    cases = [f"{width} " + " ".join(map(str, row)) for width in (1, 4, 8, 16)
             for row in patterns()]
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/patterns"
        source = Path(__file__).with_name("access_patterns.cu")
        subprocess.run(["nvcc", "-arch=native", str(source), "-o", program], check=True)
        profiled = subprocess.run(
            ["ncu", "--csv", "--page", "raw", "--clock-control", "none", "--metrics",
             ",".join(METRICS), program],
            input="\n".join(cases), stdout=subprocess.PIPE, text=True)
    table = csv.DictReader(line for line in profiled.stdout.splitlines() if line.startswith('"'))
    launches = [row for row in table if row["ID"]]
    if len(launches) != len(cases):
        sys.exit(profiled.stdout)
    device = subprocess.check_output(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"],
                                     text=True).splitlines()[0]
    print(f"# Measured by tests/bench/measure_costs.py with Nsight Compute on an {device}.")
    print("# width, each lane's element, then passes, conflicts and sectors for a load and a store")
    for case, launch in zip(cases, launches):
        print(case, *(round(float(launch[name].replace(",", ""))) for name in METRICS))


if __name__ == "__main__":
    main()
