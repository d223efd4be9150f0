format: 1
title: A stencil and its halo
summary: Each output needs its neighbours, and at a block's edge they belong to another block.
topic: Shared memory
position: 90

grid: 2
block: 4
args:
  in: [10, 20, 30, 40, 50, 60, 70, 80]
  out: uninit:8
  n: 8

variants:
  - name: no-halo
    title: The edges of the tile are never loaded
    source: ../kernels/stencil/no-halo.cu
    findings: [uninitialized-read]
    stops:
      - at: {phase: 1}
        view: {pane: memory, cell: "tile[5]"}
        claim: not written(tile[0]) and not written(tile[5])
        say: Four threads loaded four of the tile's six cells. The two at the ends are the halo.
      - at: {read: "tile[5]"}
        key: true
        view: {pane: memory, cell: "tile[5]"}
        claim: not written(tile[5]) and tid == 3
        say: >-
          Thread 3 reads tile[5], which nobody wrote. Its neighbour in[4] went into block 1's
          tile, and blocks do not share those.
      - at: end
        view: {pane: memory, cell: "out[3]"}
        claim: out[1] == 60 and out[2] == 90
        say: >-
          The inner cells are right. out[3] should be {in[2] + in[3] + in[4]} and is {out[3]}: it
          took whatever lay in shared memory.

  - name: no-barrier
    title: A halo, but no barrier
    source: ../kernels/stencil/no-barrier.cu
    findings: {required: [data-race], possible: [uninitialized-read]}
    outcomes: several
    stops:
      - at: {read: "tile[2]", thread: 0}
        key: true
        view: {pane: memory, cell: "tile[2]"}
        say: >-
          Thread 0 reads tile[2], which thread 1 loads. {if written(tile[2])}It happens to be
          there, but nothing made thread 0 wait.{else}It is not there yet.{end}
      - at: start
        task: Make out[0] come out other than 30. Run thread 0 to its end before thread 1 starts.
        goal: out[0] != 30

  - name: halo
    title: "Fix: edge threads load the halo"
    source: ../kernels/stencil/halo.cu
    findings: []
    outcomes: one
    stops:
      - at: {phase: 1}
        key: true
        view: {pane: memory, cell: "tile[5]"}
        claim: tile[5] == in[4] and writer(tile[5]) == 3 and tile[0] == 0
        say: Threads 0 and 3 each loaded one cell more. tile[5] is a copy of in[4], block 1's first.
        ask: What will out[3] be?
        answer: "{tile[3]} + {tile[4]} + {tile[5]} = {end(out[3])}."
      - at: end
        view: {pane: memory, cell: "out[3]"}
        claim: all(k, 6, out[k + 1] == in[k] + in[k + 1] + in[k + 2])
        say: Eight sums from {reads(in)} global reads. Only the cells at the seam were read twice.
