format: 1
title: "Repair: a count that loses updates"
lesson: race-flag
position: 50
start: ../../kernels/exercises/count.cu
reference: ../../kernels/exercises/count.solution.cu
block: 64
args: {wanted: 2, count: [5]}
budget: {global-loads: 2}
cases:
  - name: n=64
    grid: 1
    args: {in: "random:64:4", n: 64}
  - name: n=256
    grid: 4
    args: {in: "random:256:4", n: 256}
  - name: n=333
    grid: 6
    args: {in: "random:333:4", n: 333}
