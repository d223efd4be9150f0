format: 1
title: "Write: a sparse matrix times a vector, one warp a row"
lesson: spmv
position: 150
start: ../../kernels/exercises/sparse.cu
reference: ../../kernels/exercises/sparse.solution.cu
block: 32
args: {x: "random:50:10"}
budget: {shared-loads: 0}
cases:
  - name: even rows
    grid: 3
    args: {starts: [0, 32, 64, 96], columns: "random:96:50", values: "random:96:10", y: "uninit:3"}
    budget: {global-loads: 7}
  - name: ragged rows
    grid: 4
    args: {starts: [0, 3, 70, 71, 170], columns: "random:170:50", values: "random:170:10", y: "uninit:4"}
    budget: {global-loads: 16}
  - name: empty rows
    grid: 3
    args: {starts: [0, 0, 40, 40], columns: "random:40:50", values: "random:40:10", y: "uninit:3"}
    budget: {global-loads: 10}
