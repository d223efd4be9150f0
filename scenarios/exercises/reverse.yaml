format: 1
title: "Repair: a barrier that is missing, and threads that would miss it"
lesson: divergent-barrier
position: 60
start: ../../kernels/exercises/reverse.cu
reference: ../../kernels/exercises/reverse.solution.cu
block: 128
budget: {global-loads: 1}
cases:
  - name: n=128
    grid: 1
    args: {data: "iota:128", n: 128}
  - name: n=384
    grid: 3
    args: {data: "iota:384", n: 384}
  - name: n=200
    grid: 2
    args: {data: "iota:200", n: 200}
  - name: n=20
    grid: 1
    args: {data: "iota:20", n: 20}
