format: 1
title: "Repair: a tiled product that is right for squares only"
lesson: ragged-tiles
position: 90
start: ../../kernels/exercises/last-tile.cu
reference: ../../kernels/exercises/last-tile.solution.cu
block: [16, 16]
cases:
  - name: 32x32 by 32x32
    grid: [2, 2]
    args: {a: "random:32x32:8", b: "random:32x32:8", c: "uninit:32x32", m: 32, k: 32, n: 32}
    budget: {global-loads: 4}
  - name: 32x16 by 16x48
    grid: [3, 2]
    args: {a: "random:32x16:8", b: "random:16x48:8", c: "uninit:32x48", m: 32, k: 16, n: 48}
    budget: {global-loads: 2}
  - name: 20x35 by 35x18
    grid: [2, 2]
    args: {a: "random:20x35:8", b: "random:35x18:8", c: "uninit:20x18", m: 20, k: 35, n: 18}
    budget: {global-loads: 6}
  - name: 3x5 by 5x7
    grid: [1, 1]
    args: {a: "random:3x5:8", b: "random:5x7:8", c: "uninit:3x7", m: 3, k: 5, n: 7}
    budget: {global-loads: 2}
