format: 1
title: "Write: a histogram with private bins"
lesson: histogram
position: 120
start: ../../kernels/exercises/histogram.cu
reference: ../../kernels/exercises/histogram.solution.cu
block: 128
args: {bins: "iota:16"}
budget: {global-atomics: 16, global-loads: 2}
cases:
  - name: n=128
    grid: 1
    args: {in: "random:128:16", n: 128}
  - name: n=512
    grid: 4
    args: {in: "random:512:16", n: 512}
  - name: n=300
    grid: 3
    args: {in: "random:300:16", n: 300}
  - name: n=5
    grid: 1
    args: {in: "random:5:16", n: 5}
