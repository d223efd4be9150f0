format: 1
title: Many threads, one flag
summary: >-
  256 threads store to ten shared bytes at once. When is that fine, and when is
  it a race?
topic: Races and barriers
position: 30

block: 256
args:
  out: uninit:10

variants:
  - name: same-value
    title: Everyone stores 255, and it is fine
    source: ../kernels/race-flag/same-value.cu
    findings: [benign-race]
    outcomes: one
    stops:
      - at: start
        say: >-
          256 threads share ten flags. Each picks flag k = t / 29, so up to 29 threads pick the
          same one.
        claim: block_size == 256
      - at: {phase: 1}
        view: {pane: memory, cell: "flag[0]", variable: k, line: "flag[k]"}
        claim: max(flag) == 0
        ask: The flags are cleared. 29 threads now store 255 in flag[0] at once. What will it hold?
        answer: "{end(flag[0])}. Whichever store lands last, it stores the same value."
      - at: {phase: 2}
        key: true
        view: {pane: memory, cell: "flag[0]"}
        claim: flag[0] == 255 and flag[9] == 0
        say: >-
          {writes(flag[0]) - 1} threads stored 255 in flag[0], and nobody read it meanwhile, so
          their order cannot matter. Nobody picked flag[9]: it stays {flag[9]}.
      - at: end
        view: {pane: memory, cell: "out[9]"}
        claim: all(i, 9, out[i] == 255) and out[9] == 0
        say: >-
          The second barrier makes the readers wait for every store. The next three variants
          each change one line, and break it.

  - name: different-values
    title: Each stores its own number, and one wins
    source: ../kernels/race-flag/different-values.cu
    findings: [data-race]
    outcomes: several
    stops:
      - at: {phase: 1}
        view: {pane: memory, cell: "flag[1]", variable: k, line: "flag[k]"}
        claim: threads(k == 1) == 29
        ask: Threads 29 to 57 each store their own number in flag[1]. What will it hold?
        answer: "{end(flag[1])} in this run. Any of 29 to 57 would have been allowed."
      - at: {phase: 2}
        key: true
        view: {pane: memory, cell: "flag[1]", thread: "flag[1]"}
        claim: flag[1] >= 29 and flag[1] <= 57
        say: >-
          Thread {flag[1]} won flag[1], and the other 28 stores vanished. CUDA does not say which
          writer wins.

  - name: counter
    title: Each adds 1, and updates are lost
    source: ../kernels/race-flag/counter.cu
    findings: [data-race]
    outcomes: several
    shows: out[0] < 29
    stops:
      - at: {phase: 1}
        view: {pane: memory, cell: "flag[0]", line: "flag[k]"}
        claim: threads(k == 0) == 29
        ask: 29 threads each add 1 to flag[0]. What will it hold?
        answer: "{end(flag[0])}{if end(flag[0]) < 29}, not 29{end}."
      - at: {read: "flag[0]"}
        view: {pane: memory, cell: "flag[0]"}
        say: >-
          flag[k]++ is a read, an add and a write. {plural(reads(flag[0]), "thread has",
          "threads have")} read {flag[0]} here, and nobody has written yet.
      - at: {phase: 2}
        key: true
        view: {pane: memory, cell: "flag[0]"}
        say: >-
          After 29 increments it holds {flag[0]}. {if flag[0] < 29}Threads that read the same old
          value all wrote back the same new one: {29 - flag[0]} updates are lost.{else}This
          order lost
          none, by luck.{end}
      - at: {phase: 1}
        view: {pane: memory, cell: "flag[0]"}
        task: Find an order in which flag[0] ends above 1. Let one thread write before others read.
        goal: out[0] > 1

  - name: no-barrier
    title: No second barrier, so readers come early
    source: ../kernels/race-flag/no-barrier.cu
    findings: {required: [data-race], possible: [benign-race]}
    outcomes: several
    stops:
      - at: {phase: 1}
        view: {pane: memory, cell: "flag[8]"}
        say: >-
          Thread 8, in the first warp, will read flag[8]. Its writers are threads 232 to 255, in
          the last warp. Nothing makes it wait for them.
        claim: first(k == 8) == 232
      - at: {read: "flag[8]"}
        key: true
        view: {pane: memory, cell: "flag[8]", thread: 8}
        say: >-
          Thread 8 reads flag[8] and gets {end(out[8])}. {if end(out[8]) == 0}It came before the
          writers.{else}A writer happened to come first. The answer is right, and it is still a
          race.{end}
      - at: {phase: 1}
        view: {pane: memory, cell: "flag[8]"}
        task: Find an order in which out[8] ends as 0. Run the first warp ahead of the last.
        goal: out[8] == 0
      - at: {write: "flag[8]", pass: last}
        if: flag[8] == 255 and reads(flag[8]) == 0
        view: {pane: memory, cell: "flag[8]"}
        say: >-
          Even coming second is not enough. With no barrier after this write, thread 8 may still
          read the old 0, as E shows.

  - name: atomic-or
    title: "Fix: atomicOr on the bits of a word"
    source: ../kernels/race-flag/atomic-or.cu
    findings: []
    outcomes: one
    stops:
      - at: {phase: 1}
        view: {pane: memory, cell: bits, line: "atomicOr"}
        ask: All 256 threads OR one of the bits 0 to 8 into one word. What will it hold?
        answer: "{end(bits)}, which is {hex(end(bits))}: nine bits set."
        claim: end(bits) == 511
      - at: {phase: 2}
        key: true
        view: {pane: memory, cell: bits}
        claim: bits == 511
        say: >-
          {atomics()} atomics each read and wrote the word in one indivisible step, so no bit was
          lost in any order.

  - name: syncthreads-or
    title: "Fix: __syncthreads_or, with no memory at all"
    source: ../kernels/race-flag/syncthreads-or.cu
    findings: []
    outcomes: one
    stops:
      - at: {after: __syncthreads_or, pass: 1}
        key: true
        view: {pane: threads, variable: any}
        claim: threads(k == 0) == 29
        say: >-
          29 threads brought a true condition to the barrier, and all 256 leave it with any = 1.
          There is no shared byte to race on.
      - at: end
        view: {pane: memory, cell: "out[9]"}
        claim: all(i, 9, out[i] == 255) and out[9] == 0
        say: The same flags as before, at the price of {barriers()} barriers, one for each flag.
