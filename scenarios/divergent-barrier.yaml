format: 1
title: A barrier that not everyone reaches
summary: >-
  A loop holds a barrier and ends on a shared counter. Some threads leave while
  others still wait.
topic: Races and barriers
position: 40

# Warp 0 finds all its prices in the first tile and warp 1 in the second, so in the second round
# warp 0 is far ahead.
block: 64
args:
  price: iota:192:1
  n: 192
  first: uninit:64

variants:
  - name: racy-count
    title: The loop ends on a shared count++
    source: ../kernels/divergent-barrier/racy-count.cu
    findings: {required: [data-race], possible: [barrier-divergence]}
    shows: barriers() > 5 and count == 64
    stops:
      - at: {phase: 3}
        view: {pane: memory, cell: count}
        say: >-
          64 threads scan prices, a tile at a time. Each adds 1 to count when it finds its price,
          and the loop ends once count is 64.
      - at: {phase: 5}
        view: {pane: threads, variable: done}
        claim: threads(done) == 32 and thread(0, done)
        say: >-
          Round two. Warp 0 has found its prices and has nothing to scan, so it will test count
          long before warp 1 has finished adding to it.
      - at: {event: exit}
        if: threads(waiting) > 0
        key: true
        view: {pane: threads, thread: first(waiting)}
        say: >-
          {plural(threads(exited), "thread")} saw count = {count} and left. {threads(waiting)}
          tested it too early, and wait at a barrier for threads that will never come.
      - at: {event: exit}
        if: threads(waiting) == 0
        key: true
        view: {pane: threads, cell: count}
        say: >-
          Nobody is left waiting in this order, with count = {count}. Nothing makes the threads
          agree on count, though.
      - at: end
        view: {pane: threads}
        claim: finished
        say: >-
          It did not hang: from sm_70 on, a barrier stops counting threads that exit. CUDA leaves
          that undefined all the same.
      - at: {phase: 3}
        view: {pane: memory, cell: count}
        task: Find an order that loses a count++, so that count ends below 64.
        goal: count < 64

  - name: optimized
    title: The same bug, optimised
    source: ../kernels/divergent-barrier/racy-count.cu
    optimize: true
    findings: {required: [data-race], possible: [barrier-divergence]}
    stops:
      - at: {phase: 3}
        view: {pane: memory, cell: count, line: "count++"}
        ask: The same source, built without -G. 64 threads each do count++. Where will count end?
        answer: "{end(count)}."
      - at: {event: exit}
        key: true
        view: {pane: threads}
        say: >-
          {if count < 64}count is only {count}: threads that ran count++ together lost updates.
          The same race shows another face.{else}count reached 64, and
          {plural(threads(waiting), "thread waits", "threads wait")} as the first ones leave. The
          race is there in any build.{end}

  - name: barrier-in-if
    title: A barrier inside an if
    source: ../kernels/divergent-barrier/barrier-in-if.cu
    findings: {required: [barrier-divergence], possible: [data-race]}
    stops:
      - at: {phase: 2}
        view: {pane: threads, variable: done}
        claim: threads(done) == 32
        say: After one tile, warp 0 is done. From now on it skips the barrier inside the if.
      - at: {when: barriers() == 2 and threads(waiting) == 64}
        key: true
        view: {pane: threads}
        claim: thread(0, line) != thread(32, line)
        say: >-
          Warp 0 waits at the barrier on line {thread(0, line)}, and warp 1 at the one on line
          {thread(32, line)}. The hardware only counts 64 arrivals, so it lets both go.
      - at: end
        view: {pane: memory, cell: "first[63]"}
        say: >-
          {if all(i, 64, first[i] == 2 * i)}The answers are right this time, but warp 0 was free
          to refill{else}{count(i, 64, first[i] != 2 * i)} answers are wrong, because warp 0
          refilled{end} the tile while warp 1 scanned it.

  - name: opencl
    title: The same barrier in OpenCL
    source: ../kernels/divergent-barrier/barrier-in-if.cl
    findings: {required: [barrier-divergence], possible: [data-race]}
    stops:
      - at: {phase: 2}
        view: {pane: threads, variable: done}
        claim: threads(done) == 32
        say: >-
          OpenCL calls a thread a work-item, and a block a work-group. Half of them are done after
          one tile, and skip the barrier inside the if.
      - at: {when: barriers() == 2 and threads(waiting) == 64}
        key: true
        view: {pane: threads}
        claim: thread(0, line) != thread(32, line)
        say: >-
          They wait at two barriers, on lines {thread(0, line)} and {thread(32, line)}. OpenCL wants
          every work-item of a group at the same one, and other GPUs may hang here.

  - name: fixed
    title: "Fix: an atomic count and a closing barrier"
    source: ../kernels/divergent-barrier/fixed.cu
    findings: []
    outcomes: one
    stops: &fixed
      - at: {phase: 3}
        view: {pane: memory, cell: count}
        claim: count == 32
        say: >-
          atomicAdd loses no update, and the closing barrier holds everyone until count is final.
          All 64 threads now read {count}, and all go round again.
      - at: {phase: 5}
        key: true
        view: {pane: threads, cell: count}
        claim: count == 64 and threads(exited) == 0
        say: All 64 threads read count = {count} after the same barrier, so they leave together.
      - at: end
        view: {pane: memory, cell: "first[63]"}
        claim: all(i, 64, first[i] == 2 * i) and reads(price) == 128
        say: Every answer is right, and the third tile was never loaded.

  - name: fixed-optimized
    title: The fix, optimised
    source: ../kernels/divergent-barrier/fixed.cu
    optimize: true
    findings: []
    outcomes: one
    stops: *fixed
