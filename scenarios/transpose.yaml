format: 1
title: Transpose, coalescing and banks
summary: Three ways to turn a 32x32 matrix. All are right; they differ in what memory has to do.
topic: Shared memory
position: 80

block: [32, 32]
args:
  in: iota:32x32
  out: uninit:32x32
outcomes: one

variants:
  - name: naive
    title: "Slow: columns in global memory"
    source: ../kernels/transpose/naive.cu
    findings: [uncoalesced]
    shows: sectors("out[") == 1024 and sectors("in[") == 128
    stops:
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
        view: {pane: memory, cell: "out[0][1]"}
        claim: &turned all(i, 32, all(j, 32, out[i][j] == in[j][i]))
        say: In all, {sectors("in[")} sectors to read and {sectors("out[")} to write the same data.

  - name: tiled
    title: "Better: columns in shared memory"
    source: ../kernels/transpose/tiled.cu
    findings: [bank-conflict]
    shows: sectors("out[") == 128 and conflicts() == 992
    stops:
      - at: {phase: 1}
        view: {pane: memory, cell: "tile[1][0]", line: "= tile[x][y]"}
        say: Shared memory has 32 banks, and word w lives in bank w % 32. A row here is 32 words.
        ask: A warp now reads one column of the tile. How many banks does that touch?
        answer: One. Words 0, 32, 64 and so on all live in bank 0.
      - at: {read: tile}
        key: true
        view: {pane: cost}
        claim: conflicts() == reads(tile) - 1
        say: >-
          {plural(reads(tile), "lane wants", "lanes want")} different words of one bank, which
          serves one at a time: {plural(conflicts() + 1, "pass", "passes")}.
      - &totals
        at: end
        view: {pane: memory, cell: "out[0][1]"}
        claim: *turned
        say: >-
          {sectors("out[")} sectors written, where the naive kernel needs 1024, and
          {plural(conflicts(), "bank conflict")}.

  - name: padded
    title: "Fast: a padded tile"
    source: ../kernels/transpose/padded.cu
    findings: []
    shows: sectors("out[") == 128
    stops:
      - at: {read: tile}
        key: true
        view: {pane: cost}
        claim: conflicts() == 0
        say: >-
          With rows of 33 words, each row starts one bank further on. A column is spread over all
          the banks, and takes one pass.
      - *totals
