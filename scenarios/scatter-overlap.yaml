format: 1
title: Stores that are wider than you think
summary: >-
  Threads scatter single floats through a float4 view of 16 floats, and
  overwrite their neighbours.
topic: Races and barriers
position: 50

block: 5
args:
  index: [0, 1, 2, 3, 4]
  in: iota:16
  out: iota:4x4

variants:
  - name: vector-index
    title: Float indices taken as vector indices
    source: ../kernels/scatter-overlap/vector-index.cu
    block: 4
    args:
      index: [0, 4, 8, 12]
    findings: [out-of-bounds]
    outcomes: one
    stops:
      - at: start
        view: {pane: memory, cell: "out[0][0]"}
        say: >-
          Four threads mean to subtract 100 from floats {index}: the first of each row of out. A
          row is one float4.
      - at: {after: "float x"}
        view: {pane: threads, variable: i}
        ask: Each thread now stores to view[i]. How many of the 16 floats will change?
        answer: "{end(count(j, 16, out[floor(j / 4)][j % 4] != j))}, all of them in the first row."
        claim: end(max(out[0]) == -100 and out[1][0] == 4)
      - at: {after: make_float4}
        key: true
        view: {pane: memory, cell: "out[0]"}
        claim: skipped() >= 3 and max(out[0]) == -100
        say: >-
          view[0] covers four floats, so thread 0 overwrote the whole row. view[4], [8] and [12]
          lie past the end: tilestep skipped those stores.

  - name: whole-vector
    title: Whole-vector stores undo each other
    source: ../kernels/scatter-overlap/whole-vector.cu
    findings: {required: [data-race], possible: [benign-race]}
    outcomes: several
    shows: count(j, 4, out[0][j] < 0) < 4
    stops:
      - at: {read: "out[0]"}
        view: {pane: memory, cell: "out[0]", line: "view[i / 4] = v"}
        say: >-
          Threads 0 to 3 each change a different float of the first row. Each begins by copying
          the whole row: {out[0]}.
        ask: How many of their four changes will survive?
        answer: "{end(count(j, 4, out[0][j] < 0))}."
      - at: {after: "view[i / 4] = v"}
        key: true
        view: {pane: memory, cell: "out[0]"}
        claim: out[1][0] == -96
        say: >-
          The row is {out[0]}. {if max(out[0]) >= 0}Each thread stored its stale copy of the other
          three floats, and undid its neighbours.{else}All four survive only because no two
          threads overlapped.{end}
      - at: start
        view: {pane: memory, cell: "out[0]"}
        task: Find an order in which at least two changes to the first row survive.
        goal: count(j, 4, out[0][j] < 0) >= 2

  - name: one-component
    title: "Fix: store one component only"
    source: ../kernels/scatter-overlap/one-component.cu
    findings: []
    outcomes: one
    stops:
      - at: {after: "[i % 4] = x"}
        key: true
        view: {pane: memory, cell: "out[0]"}
        claim: all(j, 4, out[0][j] == j - 100 and writes(out[0][j]) == 1)
        say: >-
          Each thread stores four bytes that no other touches, so all the changes survive:
          {out[0]}.

  - name: one-writer
    title: "Fix: one writer for each vector"
    source: ../kernels/scatter-overlap/one-writer.cu
    block: 4
    findings: []
    outcomes: one
    stops:
      - at: {before: "view[t] = v", thread: 0}
        view: {pane: threads}
        claim: v.x == -100 and v.w == -97
        say: Thread 0 owns the first row, and has made all four changes in its own copy, v = {v}.
      - at: {after: "view[t] = v"}
        key: true
        view: {pane: memory, cell: "out[0]"}
        claim: all(j, 4, out[0][j] == j - 100) and out[1][0] == -96
        say: Whole-vector stores are safe here, because no two threads share a vector.
