format: 1
title: Coarsening and register tiles
summary: A thread that makes several cells can use each value that it loads more than once.
topic: Fast matrix products
position: 160

block: [8, 8]
args: {a: "random:32x32:4", b: "random:32x32:4", c: "uninit:32x32", n: 32}
findings: {possible: [bank-conflict]}
outcomes: one

variants:
  - name: coarsened
    title: Two cells a thread
    source: ../kernels/register-tiles/coarsened.cu
    grid: [4, 2]
    stops:
      - at: {phase: 1, block: 1}
        view: {pane: tiles, line: "int from_b"}
        say: With one cell a thread, each product takes two loads from shared memory.
        ask: How many do this thread's two products take?
        answer: Three. Both cells are in one column, so they share the value from b.
      - at: end
        key: true
        view: {pane: tiles, block: 1, matrices: threads}
        claim:
          - &right all(i, 32, c[i][31 - i] == sum(k, 32, a[i][k] * b[k][31 - i]))
          - reads(a_tile) + reads(b_tile) == 1.5 * 128 * 32
        say: >-
          Each thread wrote two cells, eight rows apart. This block made
          {reads(a_tile) + reads(b_tile)} shared loads for 4096 products: 1.5 for each.

  - name: two-by-two
    title: A 2x2 tile of registers
    source: ../kernels/register-tiles/two-by-two.cu
    grid: [2, 2]
    stops:
      - at: {phase: 2, block: 1, thread: 9}
        key: true
        view: {pane: tiles, thread: 9}
        claim: sums[1][1] == sum(j, 8, a[9][j] * b[j][25])
        say: >-
          Two values of a times two of b make four products: an outer product. The sums stay in
          registers, which are a third level of tile.
      - at: {phase: 3, block: 1}
        view: {pane: tiles, line: "int a0"}
        say: Four loads feed four products here.
        ask: How many loads would an 8x8 tile of registers need for each product?
        answer: A quarter, 16 for 64. The price is 64 registers a thread, and so fewer threads.
      - at: end
        view: {pane: tiles, block: 1, matrices: threads}
        claim: [*right, reads(a_tile) + reads(b_tile) == 256 * 32]
        say: >-
          {reads(a_tile) + reads(b_tile)} shared loads for 8192 products. A thread's cells lie eight
          apart, so that neighbouring lanes still write neighbouring cells.
