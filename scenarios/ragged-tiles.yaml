format: 1
title: Ragged tiles
summary: 20 is no multiple of 8, so the last tiles hang over the edge. What belongs in them?
topic: Shared memory
position: 75

grid: [3, 3]
block: [8, 8]
args: {a: "random:20x20:4", b: "random:20x20:4", c: "uninit:20x20", n: 20}
outcomes: one

variants:
  - name: zero-fill
    title: Zeros past the edge
    source: ../kernels/ragged-tiles/zero-fill.cu
    findings: {possible: [uncoalesced]}
    stops:
      - at: {phase: 3, block: 4}
        view: {pane: tiles, line: "a_tile[y][x] ="}
        say: Two whole tiles have taken k to 16.
        ask: How many columns of the next a_tile come from a?
        answer: Four, for columns 16 to 19. The other four would come from the next row.
      - at: {phase: 5, block: 4}
        key: true
        view: {pane: tiles, cell: "a_tile[0][4]"}
        claim: all(i, 8, all(j, 4, a_tile[i][4 + j] == 0 and b_tile[4 + j][i] == 0))
        say: >-
          From a_tile[0][4] on there are zeros, which add nothing. So the inner loop needs no test
          of its own.
      - at: {phase: 1, block: 8}
        view: {pane: tiles}
        say: >-
          In the corner block only 16 of 64 threads have a cell of c. The rest may not return
          early: some load for the others, and all must reach the barriers.
      - at: end
        view: {pane: tiles, block: 8, matrices: blocks}
        claim: all(i, 20, c[i][19 - i] == sum(k, 20, a[i][k] * b[k][19 - i]))
        say: Every cell of c was written once. Three guards did it, one for each matrix.

  - name: skip
    title: Nothing past the edge
    source: ../kernels/ragged-tiles/skip.cu
    findings: {required: [uninitialized-read], possible: [uncoalesced]}
    stops:
      - at: {phase: 5, block: 4}
        key: true
        view: {pane: tiles, cell: "a_tile[0][4]"}
        claim: a_tile[0][4] == a[8][12]
        say: >-
          No access is out of bounds, but a_tile[0][4] still holds what the tile before left
          there, and is multiplied again.
      - at: end
        view: {pane: why, block: 4, cell: "c[8][8]"}
        claim: c[8][8] > sum(k, 20, a[8][k] * b[k][8])
        say: >-
          c[8][8] is {c[8][8]}, and should be {sum(k, 20, a[8][k] * b[k][8])}. The terms for k from
          12 to 15 are in it twice.
