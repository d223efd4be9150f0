format: 1
title: Swizzles
summary: Padding cures bank conflicts by moving whole rows. A swizzle shuffles within each row.
topic: Tensor cores
position: 190

outcomes: one

variants:
  - name: xor
    title: A transpose with no padding
    source: ../kernels/swizzle/xor.cu
    block: [32, 4]
    args: {in: "iota:32x32", out: "uninit:32x32"}
    findings: {possible: [bank-conflict]}
    shows: conflicts() == 0
    stops:
      - at: {phase: 1}
        view: {pane: tiles, cell: "tile[1][1]", line: "= tile[x][y ^ x]"}
        claim: all(i, 32, tile[i][i] == in[i][0])
        say: This is the tile as it lies in memory. Column j is bank j.
        ask: Where is column 0 of the matrix (0, 32, 64...)?
        answer: On the diagonal, since 0 ^ y is y. So it is spread over all 32 banks.
      - at: {phase: 1}
        key: true
        view: {pane: tiles, cell: "tile[1][1]", order: logical}
        say: >-
          In logical order it is the plain matrix again. The key ~ switches between the two orders
          in any kernel.
      - at: end
        view: {pane: cost}
        claim: all(i, 32, out[i][31 - i] == in[31 - i][i])
        say: >-
          A row and a column each touch all 32 banks. This run had
          {plural(conflicts(), "conflict")}, and no byte of shared memory is wasted.

  - name: plain-chunks
    title: ldmatrix on a plain tile
    source: &chunks ../kernels/swizzle/chunks.cu
    arch: sm_80
    define: [SWIZZLED=0]
    block: 32
    args: &halves {in: "iota:8x64", out: "uninit:8x8"}
    findings: [bank-conflict]
    stops:
      - at: {phase: 1}
        view: {pane: tiles, line: "= load_matrix"}
        say: ldmatrix reads 16 bytes from each of 8 rows. A row of this tile is 128 bytes.
        ask: How many of the 32 banks does it use?
        answer: Four. Every row starts in bank 0, so it takes eight passes.
      - at: end
        key: true
        view: {pane: cost}
        claim: &copied all(i, 8, all(j, 8, out[i][j] == in[i][j]))
        say: Padding by one half would not do here, since each row must start at a multiple of 16 bytes.

  - name: swizzled-chunks
    title: ldmatrix on a swizzled tile
    source: *chunks
    arch: sm_80
    define: [SWIZZLED=1]
    block: 32
    args: *halves
    findings: []
    stops:
      - at: {phase: 1}
        key: true
        view: {pane: tiles, cell: "tile[1][8]"}
        claim: tile[1][8] == in[1][0]
        say: >-
          The XOR now moves whole chunks of 16 bytes. Row 1 keeps its first chunk at tile[1][8],
          four banks on from row 0's.
      - at: end
        view: {pane: cost}
        claim: [*copied, conflicts() == 0]
        say: One pass. Hopper's TMA writes this very pattern, and calls it the 128-byte swizzle.
