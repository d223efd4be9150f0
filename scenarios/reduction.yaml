format: 1
title: A reduction, five ways
summary: Add up 128 ones, and compare the turns, bank conflicts and barriers that each way takes.
topic: Patterns
position: 120

block: 128
args:
  in: fill:128:1
  total: uninit:1
findings: []
outcomes: one

# A variant's `shows` pins the figures that the others quote.
variants:
  - name: divergent
    title: "Slow: every warp diverges"
    source: ../kernels/reduction/divergent.cu
    shows: turns("+=") == 23 and conflicts() == 0
    stops:
      - at: {after: "+=", pass: 2}
        key: true
        view: {pane: threads, cell: "s[0]"}
        claim: s[0] == 4 and s[124] == 4
        say: >-
          Round two: every fourth thread adds. All four warps take a turn, with at most 8 of their
          32 lanes at work.
      - at: end
        view: {pane: memory, cell: "total[0]"}
        claim: total[0] == 128
        say: >-
          The total is {total[0]}. Cost: {turns("+=")} warp turns for {lanes("+=")} additions,
          {conflicts()} bank conflicts and {barriers()} barriers.

  - name: conflicted
    title: "Slow: bank conflicts"
    source: ../kernels/reduction/conflicted.cu
    findings: [bank-conflict]
    shows: turns("+=") == 8 and conflicts() == 45
    stops:
      - at: {after: "+=", pass: 2}
        key: true
        view: {pane: cost}
        claim: s[0] == 4
        say: >-
          Now the first threads do the adding, so few warps diverge. But their cells are 4 words
          apart, and lanes 0, 8, 16 and 24 share a bank.
      - at: end
        view: {pane: memory, cell: "total[0]"}
        claim: total[0] == 128
        say: >-
          Cost: {turns("+=")} warp turns, {conflicts()} bank conflicts and {barriers()} barriers.
          On a GPU the divergent kernel takes 23, 0 and 8.

  - name: sequential
    title: "Fast: neighbours add neighbours"
    source: ../kernels/reduction/sequential.cu
    shows: turns("+=") == 8
    stops:
      - at: {after: "+=", pass: 2}
        key: true
        view: {pane: cost}
        claim: conflicts() == 0 and s[31] == 4
        say: The first threads add, and their cells lie side by side, one to a bank.
      - at: end
        view: {pane: memory, cell: "total[0]"}
        claim: total[0] == 128
        say: >-
          Cost: {turns("+=")} warp turns, {conflicts()} bank conflicts and {barriers()} barriers.
          On a GPU the conflicted kernel takes 8, 45 and 8.

  - name: volatile-warp
    title: "Broken: the volatile warp trick"
    source: ../kernels/reduction/volatile-warp.cu
    findings: [data-race]
    outcomes: several
    stops:
      - at: {after: no barrier, pass: 2, thread: 0}
        key: true
        view: {pane: memory, cell: "s[16]"}
        say: >-
          Thread 0 just read s[16], which thread 16 keeps rewriting, with no barrier between them.
          Since sm_70, lanes need not move in step.
      - at: end
        view: {pane: memory, cell: "total[0]"}
        say: >-
          Only {barriers()} barriers, and a total of {total[0]}{if total[0] == 128}: right while
          the lanes stay in step, which volatile does not promise{else}, not 128: the lanes fell
          out of step{end}.
      - at: {phase: 2}
        task: Get a total other than 128. Run thread 0 ahead of its warp.
        goal: total[0] != 128

  - name: shuffle
    title: "Fastest: shuffles"
    source: ../kernels/reduction/shuffle.cu
    stops:
      - at: {after: __shfl_down_sync, pass: 2, thread: 0}
        key: true
        view: {pane: threads, variable: v}
        say: >-
          Lanes read each other's registers, and each shuffle waits for all 32. After two rounds
          thread 0 has v = {v}.
        claim: v == 4
      - at: end
        view: {pane: memory, cell: "total[0]"}
        claim: total[0] == 128 and barriers() == 1
        say: >-
          Cost: {conflicts()} bank conflicts, one barrier in place of 8, and {writes(s)} stores to
          shared memory in place of 255.
