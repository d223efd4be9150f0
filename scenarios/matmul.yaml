format: 1
title: Tiled matrix multiply
summary: Tiles in shared memory halve the global reads, and need two barriers. Why two?
topic: Shared memory
position: 70

grid: [2, 2]
block: [2, 2]
args:
  a: iota:4x4:1
  b: [[1, 2, 3, 1], [2, 1, 1, 3], [1, 2, 2, 1], [2, 1, 1, 2]]
  c: uninit:4x4
  n: 4
findings: []
outcomes: one

variants:
  - name: tiled
    title: Tiles, with both barriers
    source: ../kernels/matmul/tiled.cu
    stops:
      - at: {phase: 1}
        key: true
        view: {pane: memory, cell: "ta[0][1]"}
        claim: writer(ta[0][1]) == 1
        say: >-
          Each thread loaded one cell of each tile. Thread 0 is about to use ta[0][1], which
          thread 1 loaded: the first barrier makes sure that it is there.
      - at: {phase: 2}
        view: {pane: memory, cell: "ta[0][1]", line: "sum +="}
        say: >-
          The next round overwrites the tiles. The second barrier makes sure that nobody still
          needs the old ones.
        ask: Thread 0 has sum = {sum} so far. What will its cell of c be?
        answer: "{end(c[0][0])}."
      - at: end
        view: {pane: memory, cell: "c[0][0]"}
        claim:
          - &right all(i, 4, all(j, 4, c[i][j] == sum(k, 4, a[i][k] * b[k][j])))
          - reads(a) + reads(b) == 64
        say: >-
          {reads(a) + reads(b)} global reads, where the naive kernel needs 128. Tiles of 16x16
          would cut them sixteenfold.

  - name: no-first-barrier
    title: No barrier after loading
    source: ../kernels/matmul/no-first-barrier.cu
    findings: {required: [data-race], possible: [uninitialized-read]}
    outcomes: several
    stops:
      - at: {read: "ta[0][1]", thread: 0}
        key: true
        view: {pane: memory, cell: "ta[0][1]"}
        say: >-
          Thread 0 reads ta[0][1], which thread 1 loads. {if written(ta[0][1])}It happens to be
          there, but nothing made thread 0 wait.{else}It is not there yet.{end}
      - &verdict
        at: end
        view: {pane: memory, cell: "c[0][0]"}
        say: >-
          {if all(i, 4, all(j, 4, c[i][j] == sum(k, 4, a[i][k] * b[k][j])))}The product is right,
          as it tends to be when a block is one warp. A test would pass, and the race would
          ship.{else}The product is wrong in this order.{end}
      - at: start
        task: Make c[0][0] come out other than 16. Let thread 0 multiply before thread 1 has loaded.
        goal: c[0][0] != 16

  - name: no-second-barrier
    title: No barrier after multiplying
    source: ../kernels/matmul/no-second-barrier.cu
    findings: [data-race]
    outcomes: several
    stops:
      - at: {write: "ta[0][0]", pass: 2}
        key: true
        view: {pane: memory, cell: "ta[0][0]"}
        say: >-
          Thread 0 overwrites ta[0][0] for round two. {if reads(ta[0][0]) == 2}Thread 1 happens to
          have read the old value, but nothing made thread 0 wait.{else}Thread 1 has not read the
          old value yet.{end}
      - *verdict
      - at: {phase: 1}
        task: Make c[0][1] come out other than 14. Let a thread reload before thread 1 multiplies.
        goal: c[0][1] != 14

  - name: naive
    title: No tiles, and twice the reads
    source: ../kernels/matmul/naive.cu
    stops:
      - at: start
        view: {pane: memory, cell: "a[0][0]", line: "sum +="}
        ask: Without tiles, how many threads will read a[0][0] from global memory?
        answer: "{end(reads(a[0][0]))}: one for each column of c."
      - at: end
        key: true
        view: {pane: memory, cell: "a[0][0]"}
        claim: [*right, reads(a) + reads(b) == 128]
        say: >-
          {reads(a) + reads(b)} global reads for 32 numbers. Threads share nothing, so they need
          no barrier, and each fetches everything itself.
