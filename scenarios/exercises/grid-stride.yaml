format: 1
title: "Write: more elements than threads"
lesson: indexing
position: 30
start: ../../kernels/exercises/grid-stride.cu
reference: ../../kernels/exercises/grid-stride.solution.cu
block: 32
budget: {wasted-sectors: 25}
cases:
  - name: n=512
    grid: 2
    args: {in: "random:512", out: "uninit:512", n: 512}
    budget: {global-loads: 16}
  - name: n=1000
    grid: 3
    args: {in: "random:1000", out: "uninit:1000", n: 1000}
    budget: {global-loads: 22}
  - name: n=40
    grid: 4
    args: {in: "random:40", out: "uninit:40", n: 40}
    budget: {global-loads: 2}
