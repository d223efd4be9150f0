format: 1
title: "Write: a reduction"
lesson: reduction
position: 130
start: ../../kernels/exercises/sum.cu
reference: ../../kernels/exercises/sum.solution.cu
block: 128
args: {total: [7]}
budget: {global-atomics: 1, global-loads: 2, shared-loads: 16, bank-conflicts: 0}
cases:
  - name: n=128
    grid: 1
    args: {in: "random:128", n: 128}
  - name: n=512
    grid: 4
    args: {in: "random:512", n: 512}
  - name: n=300
    grid: 3
    args: {in: "random:300", n: 300}
  - name: n=1
    grid: 1
    args: {in: "random:1", n: 1}
