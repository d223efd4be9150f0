format: 1
title: Transpose, coalescing and banks
summary: Three ways to turn a 64x96 matrix. All are right; they differ in what memory has to do.
topic: Shared memory
position: 80

grid: [3, 2]
block: [32, 32]
args: {in: "iota:64x96", out: "uninit:96x64", h: 64, w: 96}
outcomes: one

variants:
  - name: naive
    title: "Slow: columns in global memory"
    source: ../kernels/transpose/naive.cu
    findings: [uncoalesced]
    shows: sectors("out[") == 6144 and sectors("in[") == 768
    stops:
      - at: {read: in, block: 1}
        view: {pane: tiles, line: "out["}
        say: Block (1,0) turns one 32x32 tile. A warp reads along a row of it.
        ask: Where in out will that warp write?
        answer: Down a column, with 64 ints from one lane's cell to the next.
      - at: {write: out, block: 1}
        view: {pane: tiles}
        say: Rows lie in one piece in memory, so the cells of a column lie far apart.
      - at: {read: in}
        view: {pane: cost}
        say: >-
          Global memory moves in sectors of 32 bytes. Reading along a row,
          {plural(reads(in), "lane needs", "lanes need")} {plural(sectors(), "sector")}.
      - at: {write: out}
        key: true
        view: {pane: cost}
        claim: sectors("out[") == writes(out)
        say: >-
          Writing down a column, every lane hits a sector of its own:
          {plural(sectors("out["), "sector")}, with 4 useful bytes in each 32.
      - at: end
        view: {pane: tiles, block: 1, matrices: values}
        claim: &turned all(i, 96, all(j, 64, out[i][j] == in[j][i]))
        say: In all, {sectors("in[")} sectors to read and {sectors("out[")} to write the same data.

  - name: tiled
    title: "Better: columns in shared memory"
    source: ../kernels/transpose/tiled.cu
    findings: [bank-conflict]
    shows: sectors("out[") == 768 and conflicts() == 5952
    stops:
      - at: {phase: 1, block: 1}
        view: {pane: tiles, cell: "tile[1][0]", line: "= tile[x][y]"}
        say: Shared memory has 32 banks, and word w lives in bank w % 32. A row here is 32 words.
        ask: A warp now reads one column of the tile. How many banks does that touch?
        answer: One. Words 0, 32, 64 and so on all live in bank 0.
      - at: {write: out, block: 1}
        view: {pane: tiles}
        say: A column of the tile goes to a row of out, so global memory only ever sees rows.
      - at: {read: tile}
        key: true
        view: {pane: cost}
        say: >-
          The lanes want different words of one bank, which serves one at a time: a pass for each
          lane.
      - &totals
        at: end
        view: {pane: tiles, block: 1, matrices: blocks}
        claim: *turned
        say: >-
          {sectors("out[")} sectors written, where the naive kernel needs 6144, and
          {plural(conflicts(), "bank conflict")}.

  - name: padded
    title: "Fast: a padded tile"
    source: ../kernels/transpose/padded.cu
    findings: []
    shows: sectors("out[") == 768
    stops:
      - at: {phase: 1, block: 1}
        view: {pane: tiles, cell: "tile[0][32]"}
        claim: not written(tile[0][32])
        say: The tile has a 33rd column, which nobody writes. It only shifts the rows after it.
      - at: {read: tile}
        key: true
        view: {pane: cost}
        claim: conflicts() == 0
        say: >-
          With rows of 33 words, each row starts one bank further on. A column is spread over all
          the banks, and takes one pass.
      - *totals
