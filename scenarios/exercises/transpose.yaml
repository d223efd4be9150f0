format: 1
title: "Write: a coalesced transpose with no bank conflicts"
lesson: transpose
position: 100
start: ../../kernels/exercises/transpose.cu
reference: ../../kernels/exercises/transpose.solution.cu
block: [32, 8]
budget: {global-loads: 4, wasted-sectors: 40, bank-conflicts: 0}
cases:
  - name: 64x64
    grid: [2, 2]
    args: {in: "iota:64x64", out: "uninit:64x64", rows: 64, cols: 64}
  - name: 32x96
    grid: [3, 1]
    args: {in: "iota:32x96", out: "uninit:96x32", rows: 32, cols: 96}
  - name: 61x94
    grid: [3, 2]
    args: {in: "iota:61x94", out: "uninit:94x61", rows: 61, cols: 94}
