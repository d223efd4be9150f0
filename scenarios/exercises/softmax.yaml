format: 1
title: "Repair: a softmax that gives NaN"
lesson: flash-attention
position: 170
start: ../../kernels/exercises/softmax.cu
reference: ../../kernels/exercises/softmax.solution.cu
block: 32
rtol: 1e-3
atol: 1e-6
cases:
  - name: small values
    grid: 4
    args: {in: "random:4x64", out: "uninit:4x64", cols: 64}
    budget: {global-loads: 6}
  - name: large values
    grid: 3
    args: {in: "random:3x50:500", out: "uninit:3x50", cols: 50}
    budget: {global-loads: 6}
  - name: very negative values
    grid: 2
    args: {in: "iota:2x5:-900", out: "uninit:2x5", cols: 5}
    budget: {global-loads: 3}
