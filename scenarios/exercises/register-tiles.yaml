format: 1
title: "Write: a matrix product with 2x2 cells a thread"
lesson: register-tiles
position: 160
start: ../../kernels/exercises/register-tiles.cu
reference: ../../kernels/exercises/register-tiles.solution.cu
block: [16, 16]
cases:
  - name: 32x32 by 32x64
    grid: [2, 1]
    args: {a: "random:32x32:8", b: "random:32x64:8", c: "uninit:32x64", m: 32, k: 32, n: 64}
    budget: {global-loads: 8, shared-loads: 128}
  - name: 40x20 by 20x33
    grid: [2, 2]
    args: {a: "random:40x20:8", b: "random:20x33:8", c: "uninit:40x33", m: 40, k: 20, n: 33}
    budget: {global-loads: 8, shared-loads: 128}
  - name: 3x5 by 5x7
    grid: [1, 1]
    args: {a: "random:3x5:8", b: "random:5x7:8", c: "uninit:3x7", m: 3, k: 5, n: 7}
    budget: {global-loads: 4, shared-loads: 64}
