format: 1
title: "Write: a matrix product in shared tiles, of any size"
lesson: ragged-tiles
position: 80
start: ../../kernels/exercises/tiled-matmul.cu
reference: ../../kernels/exercises/tiled-matmul.solution.cu
block: [16, 16]
budget: {bank-conflicts: 0}
cases:
  - name: 32x32 by 32x32
    grid: [2, 2]
    args: {a: "random:32x32:8", b: "random:32x32:8", c: "uninit:32x32", m: 32, k: 32, n: 32}
    budget: {global-loads: 4}
  - name: 16x48 by 48x32
    grid: [2, 1]
    args: {a: "random:16x48:8", b: "random:48x32:8", c: "uninit:16x32", m: 16, k: 48, n: 32}
    budget: {global-loads: 6}
  - name: 20x35 by 35x18
    grid: [2, 2]
    args: {a: "random:20x35:8", b: "random:35x18:8", c: "uninit:20x18", m: 20, k: 35, n: 18}
    budget: {global-loads: 6}
  - name: 3x5 by 5x7
    grid: [1, 1]
    args: {a: "random:3x5:8", b: "random:5x7:8", c: "uninit:3x7", m: 3, k: 5, n: 7}
    budget: {global-loads: 2}
