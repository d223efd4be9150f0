format: 1
title: "Write: one thread for each element"
lesson: indexing
position: 10
start: ../../kernels/exercises/vector-add.cu
reference: ../../kernels/exercises/vector-add.solution.cu
block: 64
budget: {global-loads: 2}
cases:
  - name: n=64
    grid: 1
    args: {a: "random:64", b: "random:64", c: "uninit:64", n: 64}
  - name: n=192
    grid: 3
    args: {a: "random:192", b: "random:192", c: "uninit:192", n: 192}
  - name: n=100
    grid: 2
    args: {a: "random:100", b: "random:100", c: "uninit:100", n: 100}
  - name: n=1
    grid: 1
    args: {a: "random:1", b: "random:1", c: "uninit:1", n: 1}
