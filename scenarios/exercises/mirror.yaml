format: 1
title: "Write: an image, with 2-D blocks"
lesson: indexing-2d
position: 40
start: ../../kernels/exercises/mirror.cu
reference: ../../kernels/exercises/mirror.solution.cu
block: [16, 8]
budget: {global-loads: 1}
cases:
  - name: 16x32
    grid: [2, 2]
    args: {in: "iota:16x32", out: "uninit:16x32", height: 16, width: 32}
  - name: 13x21
    grid: [2, 2]
    args: {in: "iota:13x21", out: "uninit:13x21", height: 13, width: 21}
  - name: 35x5
    grid: [1, 5]
    args: {in: "iota:35x5", out: "uninit:35x5", height: 35, width: 5}
