format: 1
title: A histogram
summary: The data decides which threads collide. Count 24 values into four bins, and lose none.
topic: Atomics
position: 100

grid: 2
block: 12
args:
  value: [0, 1, 1, 2, 1, 3, 1, 2, 1, 1, 2, 1, 1, 2, 0, 1, 1, 2, 1, 3, 1, 2, 1, 0]
  bins: zeros:4
findings: []
outcomes: one

variants:
  - name: racy
    title: Read, add, write
    source: ../kernels/histogram/racy.cu
    findings: {required: [data-race], possible: [benign-race]}
    outcomes: several
    shows: sum(bins) < 24
    stops:
      - at: start
        view: {pane: memory, cell: "bins[1]"}
        ask: "{count(i, 24, value[i] == 1)} of the 24 values are 1. What will bins[1] be?"
        answer: "{end(bins[1])}."
      - at: {after: "int seen", block: 0}
        view: {pane: threads, cell: "bins[1]", variable: v}
        say: Threads with the same v read the same bin. Each will write back what it saw, plus 1.
      - at: end
        key: true
        view: {pane: memory, cell: "bins[1]"}
        say: >-
          The bins should hold {list(b, 4, count(i, 24, value[i] == b))}, and they hold {bins}.
          {if sum(bins) < 24}Of the 24 counts, {24 - sum(bins)} were lost.{else}This order was
          lucky.{end}
      - at: start
        view: {pane: memory, cell: "bins[0]"}
        task: Three threads have the value 0. Find an order in which bins[0] counts all three.
        goal: bins[0] == 3

  - name: atomic
    title: "Fix: atomicAdd in global memory"
    source: ../kernels/histogram/atomic.cu
    stops:
      - at: {write: "bins[1]"}
        view: {pane: cost, cell: "bins[1]"}
        say: Atomics on one bin queue up. None is lost, but they take their turns one by one.
      - at: end
        key: true
        view: {pane: memory, cell: "bins[1]"}
        claim: &right all(b, 4, bins[b] == count(i, 24, value[i] == b))
        say: >-
          {bins}: right in every order. It took {atomics()} global atomics, and {writes(bins[1])}
          of them queued for bins[1].

  - name: privatized
    title: "Faster: a private histogram for each block"
    source: ../kernels/histogram/privatized.cu
    stops:
      - at: {phase: 2}
        key: true
        view: {pane: memory, cell: "mine[1]"}
        claim: sum(mine) == 12
        say: >-
          Block 0 counted its 12 values in shared memory, {mine}, with no other block in the
          queue.
      - at: end
        view: {pane: memory, cell: "bins[1]"}
        claim: [*right, writes(bins) == 8]
        say: >-
          {bins} again, with {writes(bins)} global atomics in place of 24: one for each bin and
          block, however many values a block counts.
