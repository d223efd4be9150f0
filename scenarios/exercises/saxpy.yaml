format: 1
title: "Repair: right for one full block only"
lesson: indexing
position: 20
start: ../../kernels/exercises/saxpy.cu
reference: ../../kernels/exercises/saxpy.solution.cu
block: 64
args: {a: 2.5}
budget: {global-loads: 2}
cases:
  - name: n=64
    grid: 1
    args: {x: "random:64", y: "random:64", n: 64}
  - name: n=128
    grid: 2
    args: {x: "random:128", y: "random:128", n: 128}
  - name: n=150
    grid: 3
    args: {x: "random:150", y: "random:150", n: 150}
  - name: n=7
    grid: 1
    args: {x: "random:7", y: "random:7", n: 7}
