format: 1
title: "Write: a stencil with halo cells"
lesson: stencil
position: 110
start: ../../kernels/exercises/blur.cu
reference: ../../kernels/exercises/blur.solution.cu
block: 64
budget: {global-loads: 3}
cases:
  - name: n=64
    grid: 1
    args: {in: "random:64", out: "uninit:64", n: 64}
  - name: n=192
    grid: 3
    args: {in: "random:192", out: "uninit:192", n: 192}
  - name: n=130
    grid: 3
    args: {in: "random:130", out: "uninit:130", n: 130}
  - name: n=2
    grid: 1
    args: {in: "random:2", out: "uninit:2", n: 2}
