format: 1
title: Double buffering
summary: With two sets of tiles, one can be filled while the other is read. That saves a barrier.
topic: Fast matrix products
position: 170

grid: [2, 2]
block: [8, 8]
args: {a: "random:16x32:4", b: "random:32x16:4", c: "uninit:16x16"}
findings: []
outcomes: one

variants:
  - name: two-stages
    title: Two stages
    source: ../kernels/double-buffering/two-stages.cu
    stops:
      - at: {phase: 1, block: 0}
        view: {pane: tiles, line: "as[next][y][x] ="}
        say: Stage 0 is full. The matmul lesson needed a second barrier before each reload.
        ask: Why may a thread load the next tile at once here?
        answer: It goes into stage 1, which nobody reads until after the next barrier.
      - at: {after: "bs[next][y][x] =", block: 0, thread: 0, pass: 2}
        key: true
        view: {pane: pipeline}
        say: >-
          The stages take turns. One barrier says both that the new stage is full and that the old
          one is free.
      - at: end
        view: {pane: tiles, block: 0}
        claim: &right all(i, 16, c[i][15 - i] == sum(k, 32, a[i][k] * b[k][15 - i]))
        say: Four tiles took {barriers()} barriers in place of 8, for twice the shared memory.

  - name: async
    title: Asynchronous copies
    source: ../kernels/double-buffering/async.cu
    arch: sm_80
    stops:
      - at: {phase: 1, block: 0}
        view: {pane: tiles, line: "wait_prior"}
        say: cp.async copies with no register between, and the thread goes on at once.
        ask: It waits for its copies here. Why is the barrier still needed?
        answer: A thread waits for its own copies only, and it reads what others copied.
      - at: {before: "sum +=", block: 0, thread: 0, pass: 12}
        key: true
        view: {pane: pipeline}
        say: >-
          A stage now counts as filling until its wait, all through the multiplying of the other.
          That is the time in which global memory's delay is hidden.
      - at: end
        view: {pane: why, block: 0, cell: "c[0][0]"}
        claim: *right
        say: The product is the same. Real kernels keep three or four stages in flight.
