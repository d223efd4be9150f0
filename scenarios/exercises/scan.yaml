format: 1
title: "Repair: a prefix sum that reads what others are writing"
lesson: scan
position: 140
start: ../../kernels/exercises/scan.cu
reference: ../../kernels/exercises/scan.solution.cu
block: 128
budget: {global-loads: 1, shared-loads: 16}
cases:
  - name: n=128
    grid: 1
    args: {in: "random:128:10", out: "uninit:128", n: 128}
  - name: n=77
    grid: 1
    args: {in: "random:77:10", out: "uninit:77", n: 77}
  - name: n=1
    grid: 1
    args: {in: "random:1:10", out: "uninit:1", n: 1}
