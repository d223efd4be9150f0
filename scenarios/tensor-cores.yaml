format: 1
title: Tensor cores and fragments
summary: One instruction multiplies two small matrices. No thread holds either of them whole.
topic: Tensor cores
position: 180

arch: sm_80
block: 32
findings: {possible: [bank-conflict, uncoalesced]}
outcomes: one

variants:
  - name: mma
    title: ldmatrix and mma
    source: ../kernels/tensor-cores/mma.cu
    args: {a: "random:16x16:4", b: "random:16x8:4", c: "uninit:16x8"}
    stops:
      - at: {before: "load_four(of_a"}
        view: {pane: tiles, line: "load_four(of_a"}
        say: The warp will hold all 256 halves of A in its 32-bit registers.
        ask: How many registers is that for each lane?
        answer: Four, with two halves in each. A lane's share is its fragment.
      - at: {before: "int row ="}
        view: {pane: fragments}
        say: >-
          One mma made 2048 products. Here the lanes' fragments are put together again; hjkl and
          Tab ask who holds an element.
      - at: {before: "int row ="}
        key: true
        view: {pane: fragments, matrices: threads}
        say: >-
          These are the lanes. Four share a row, two neighbouring elements each, and the pattern
          repeats in each 8x8 square. ldmatrix deals a tile out in just this way.
      - at: end
        view: {pane: tiles, matrices: threads}
        claim:
          - all(i, 16, all(j, 8, c[i][j] == sum(k, 16, a[i][k] * b[k][j])))
          - writer(c[9][2]) == 5
        say: >-
          The result is dealt out likewise, so the store must know the layout: lane 5 has columns
          2 and 3 of rows 1 and 9.

  - name: wmma
    title: The same through wmma
    source: ../kernels/tensor-cores/wmma.cu
    args: {a: "random:16x32", b: "random:32x16", c: "uninit:16x16"}
    stops:
      - at: {before: "store_matrix_sync"}
        key: true
        view: {pane: fragments}
        say: >-
          wmma keeps the layout to itself, and loads and stores for you. Every lane of the warp
          must make each call.
      - at: end
        view: {pane: why, cell: "c[3][5]"}
        claim: abs(c[3][5] - sum(k, 32, a[3][k] * b[k][5])) < 0.0001
        say: >-
          A cell is still a row times a column. The factors are halves, but the products are exact
          and are summed as floats.
