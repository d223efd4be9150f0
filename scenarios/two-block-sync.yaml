format: 1
title: __syncthreads() spans one block
summary: >-
  One block computes an FFT butterfly, and another prints the results after a
  barrier. It prints the old values.
topic: Races and barriers
position: 60

source: ../kernels/two-block-sync/one-kernel.cu
grid: 2
block: 4
args:
  a: [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 8, 0]
findings: []
outcomes: one

variants:
  - name: one-kernel
    title: Block 1 prints old values
    findings: [data-race]
    outcomes: several
    shows: 'printed("outside 4: 5") and printed("outside 7: 8")'
    stops:
      - at: start
        view: {pane: memory, cell: "a[4].re"}
        say: >-
          Block 0 has threads 0 to 3 and does all the work: it will turn a[4].re from {a[4].re}
          into {end(a[4].re)}. Block 1 has threads 4 to 7, and only prints.
      - at: {phase: 1, block: 1}
        view: {pane: threads, cell: "a[4].re", line: outside}
        say: Block 1's barrier opens as soon as its own four threads arrive.
        ask: What will thread 4 print for a[4].re?
        answer: '{if end(printed("outside 4: 5"))}5, the old value.{else}-4, by luck.{end}'
      - at: {printf: outside, block: 1, pass: last}
        key: true
        view: {pane: printf, cell: "a[4].re"}
        say: >-
          {if printed("outside 4: 5")}Block 1 passed its barrier and read a[4] before block 0
          wrote it.{else}Block 0 happened to write a[4] first, but nothing made block 1
          wait.{end} __syncthreads() spans one block.
      - at: start
        task: Find an order in which block 1 prints the new value, -4, four times.
        goal: 'printed(": -4") == 4'
      - at: {printf: inside, pass: last}
        view: {pane: memory, cell: "a[4].re"}
        say: >-
          Nor would it be enough for block 1 to come later: with no fence, it may still read the
          old 5. The next lesson shows why.

  - name: one-block
    title: "Fix: all eight threads in one block"
    grid: 1
    block: 8
    stops:
      - at: {when: threads(waiting) == 8}
        view: {pane: threads}
        claim: printed("inside") == 4 and printed("outside") == 0
        say: Now threads 4 to 7 share a barrier with the workers, and have had to wait for them.
      - &new-values
        at: {printf: outside, pass: last}
        key: true
        view: {pane: printf, cell: "a[4].re"}
        claim: 'printed(": -4") == 4'
        say: Threads 4 to 7 print the new value, {a[4].re}, in every possible order.

  - name: two-launches
    title: "Fix: print in a second launch"
    source: ../kernels/two-block-sync/two-launches.cu
    steps:
      - kernel: butterfly
      - kernel: show
    stops:
      - at: {printf: inside, pass: last}
        view: {pane: printf}
        say: The first launch does the butterfly, and nothing else.
      - at: {launch: 2}
        view: {pane: memory, cell: "a[4].re"}
        claim: a[4].re == -4
        say: >-
          The second launch starts only when every block of the first has ended. That is the
          simplest barrier across blocks.
      - *new-values

  - name: grid-sync
    title: "Fix: a cooperative grid sync"
    source: ../kernels/two-block-sync/grid-sync.cu
    cooperative: true
    stops:
      - at: {printf: inside, pass: last}
        view: {pane: threads}
        claim: printed("outside") == 0
        say: >-
          Block 1 cannot pass this_grid().sync() before block 0 arrives. This needs a cooperative
          launch, in which all blocks fit on the GPU at once.
      - *new-values
