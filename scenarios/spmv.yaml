format: 1
title: Sparse matrix times vector
summary: Only the entries that are not zero are stored, row after row. The rows differ in length.
topic: Patterns
position: 136

args:
  at: [0, 9, 21, 21, 61, 69, 80, 90, 100]
  col: "random:100:64"
  a: "random:100:10"
  x: "random:64:10"
  y: "uninit:8"
findings: {possible: [uncoalesced]}
outcomes: one

variants:
  - name: thread-per-row
    title: A thread for each row
    source: ../kernels/spmv/thread-per-row.cu
    block: 8
    stops:
      - at: start
        view: {pane: memory, cell: "at[3]", line: "sum +="}
        say: In this format, CSR, at says where each row begins. Row 2 is empty, and row 3 has 40 of the 100 entries.
        ask: How many trips through the loop will the warp make?
        answer: 40. It takes as long as its longest row.
      - at: {before: "sum +=", thread: 3, pass: 20}
        key: true
        view: {pane: threads}
        say: Thread 3 is on its 20th entry. No other row has more than 12, so it works alone.
      - at: end
        view: {pane: why, cell: "y[0]"}
        claim: &right y[3] == sum(j, 40, a[21 + j] * x[col[21 + j]]) and y[2] == 0
        say: >-
          A row's values lie together, but its columns pick from all over x. Neighbouring lanes
          read different rows, so the launch moved {sectors()} sectors.

  - name: warp-per-row
    title: A warp for each row
    source: ../kernels/spmv/warp-per-row.cu
    grid: 8
    block: 32
    stops:
      - at: {read: a, block: 3}
        key: true
        view: {pane: cost}
        say: Now neighbouring lanes read neighbouring entries, and the long row takes two trips.
      - at: {after: "sum += a[", block: 0}
        view: {pane: threads, variable: sum}
        say: The price shows on a short row. With 9 entries, 23 lanes have nothing to add.
      - at: end
        view: {pane: cost}
        claim: *right
        say: >-
          {sectors()} sectors in all. The reads of x stay scattered in any format: the matrix
          decides them.
