format: 1
title: Two-dimensional indexing
summary: Blocks of 16x2 threads cover an image, which lies in memory one row after another.
topic: Threads and warps
position: 15

block: [16, 2]
args: {in: "random:15x24:10", out: "uninit:15x24", h: 15, w: 24}
outcomes: one

variants:
  - name: x-along-rows
    title: x runs along a row
    source: ../kernels/indexing-2d/x-along-rows.cu
    grid: [2, 8]
    findings: []
    stops:
      - at: {before: "int i =", block: 3, thread: 18}
        view: {pane: tiles, line: "int i ="}
        say: Thread (2,1) of block (1,1) has row {row} and column {col}. A row is 24 wide.
        ask: Which element of the flat array is its pixel?
        answer: "{row} whole rows lie before it, so {row} * 24 + {col} = {row * 24 + col}."
      - at: end
        key: true
        view: {pane: tiles, block: 3, matrices: blocks}
        claim: &inverted all(i, 15, all(j, 24, out[i][j] == 9 - in[i][j]))
        say: >-
          Each block wrote a patch. The grid covers 16x32, more than the image, so the guard needs
          both tests: a column past 24 would land in the next row.
      - at: end
        view: {pane: cost}
        say: >-
          A warp is 32 threads counted along x first. Its lanes take neighbouring pixels, and the
          launch moves {sectors()} sectors of 32 bytes.

  - name: x-down-columns
    title: x runs down a column
    source: ../kernels/indexing-2d/x-down-columns.cu
    grid: [1, 12]
    findings: [uncoalesced]
    stops:
      - at: {read: in, block: 3}
        view: {pane: tiles}
        say: With x and y exchanged, neighbouring lanes lie a whole row apart.
      - at: end
        key: true
        view: {pane: cost}
        claim: *inverted
        say: >-
          The image is the same, but it took {sectors()} sectors, where the other way takes 90.
          Let x follow the index that is contiguous in memory.
