format: 1
title: Tiled matrix multiply
summary: Tiles in shared memory cut the global reads sixteenfold, and need two barriers. Why two?
topic: Shared memory
position: 70

grid: [3, 3]
block: [16, 16]
args: {a: "random:48x48:4", b: "random:48x48:4", c: "uninit:48x48", n: 48}
findings: []
outcomes: one

variants:
  - name: tiled
    title: Tiles, with both barriers
    source: ../kernels/matmul/tiled.cu
    stops:
      - at: {phase: 1, block: 4}
        view: {pane: tiles, line: "sum +="}
        say: Block (1,1) makes the middle of c. Its first two tiles have just come in.
        ask: How many threads will read each cell of a_tile?
        answer: 16, a whole row of the block, for one read from global memory.
      - at: {phase: 3, block: 4}
        key: true
        view: {pane: tiles, cell: "a_tile[1][2]"}
        claim: writer(a_tile[1][2]) == 18 and a_tile[1][2] == a[17][18]
        say: >-
          The tiles move along a and down b. Thread 18 loaded a_tile[1][2] for its whole row:
          the first barrier makes sure that it is there before they read it.
      - at: {after: "sum +=", block: 4, thread: 18, pass: 32}
        view: {pane: tiles}
        claim: sum == sum(j, 32, a[17][j] * b[j][18])
        say: >-
          Thread 18 has multiplied a row of a_tile by a column of b_tile, and has {sum} so far. The
          second barrier keeps the next tiles out until everyone has done so.
      - at: end
        view: {pane: why, block: 4, cell: "c[17][18]"}
        claim: &right all(i, 48, c[i][47 - i] == sum(k, 48, a[i][k] * b[k][47 - i]))
        say: >-
          c[17][18] is a row of a times a column of b, gathered 16 terms at a time. On any cell, w
          shows where its value came from.
      - at: end
        view: {pane: tiles, block: 4, matrices: blocks}
        claim: 16 * (reads(a) + reads(b)) == 2 * 48 * 48 * 48
        say: >-
          Each of the nine blocks wrote one tile of c. That took {reads(a) + reads(b)} global
          reads, where the naive kernel needs 16 times as many.

  - name: no-first-barrier
    title: No barrier after loading
    source: ../kernels/matmul/no-first-barrier.cu
    grid: [2, 2]
    args: &smaller {a: "random:32x32:4", b: "random:32x32:4", c: "uninit:32x32", n: 32}
    findings: {required: [data-race], possible: [uninitialized-read]}
    outcomes: several
    stops:
      - at: {read: "b_tile[15][0]", thread: 0}
        key: true
        view: {pane: tiles, cell: "b_tile[15][0]"}
        say: >-
          Thread 0, in the first warp, reads b_tile[15][0], which the last warp loads.
          {if written(b_tile[15][0])}It happens to be there, but nothing made thread 0
          wait.{else}It is not there yet.{end}
      - &verdict
        at: end
        view: {pane: tiles, block: 0}
        say: >-
          {if all(i, 32, all(j, 32, c[i][j] == sum(k, 32, a[i][k] * b[k][j])))}The product is
          right, because the warps happened to keep pace. A test would pass, and the race would
          ship.{else}The product is wrong in this order.{end}
      - at: start
        task: Make c[0][0] come out wrong. Let thread 0 multiply before the others have loaded.
        goal: c[0][0] != sum(k, 32, a[0][k] * b[k][0])

  - name: no-second-barrier
    title: No barrier after multiplying
    source: ../kernels/matmul/no-second-barrier.cu
    grid: [2, 2]
    args: *smaller
    findings: [data-race]
    outcomes: several
    stops:
      - at: {write: "b_tile[0][0]", pass: 2}
        key: true
        view: {pane: tiles, cell: "b_tile[0][0]"}
        say: >-
          Thread 0 overwrites b_tile[0][0] for round two. {if reads(b_tile[0][0]) == 16}All 16 of
          its readers happen to have had the old value, but nothing made thread 0 wait.{else}Only
          {reads(b_tile[0][0])} of its 16 readers have had the old value.{end}
      - *verdict
      - at: {phase: 1}
        task: Make row 0 of c come out wrong. Let a thread reload before the others multiply.
        goal: not all(j, 16, c[0][j] == sum(k, 32, a[0][k] * b[k][j]))

  - name: naive
    title: No tiles, and 16 times the reads
    source: ../kernels/matmul/naive.cu
    stops:
      - at: start
        view: {pane: tiles, cell: "a[0][0]", line: "sum +="}
        ask: Without tiles, how many threads will read a[0][0] from global memory?
        answer: "{end(reads(a[0][0]))}: one for each column of c."
      - at: {read: "b[24][16]", block: 4}
        view: {pane: tiles}
        say: >-
          Halfway through its loop, a warp reads from row 24 of b. The block's other warps fetch
          the very same cells for themselves.
      - at: end
        key: true
        view: {pane: tiles, block: 4}
        claim: [*right, reads(a) + reads(b) == 2 * 48 * 48 * 48]
        say: >-
          {reads(a) + reads(b)} global reads for 4608 numbers. Threads share nothing, so they need
          no barrier, and each fetches everything itself.
