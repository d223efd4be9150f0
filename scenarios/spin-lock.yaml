format: 1
title: A spin lock
summary: Three blocks take turns at a counter. A lock needs an atomic to take it, and two fences.
topic: Patterns
position: 150

grid: 3
block: 1
args:
  lock: [0]
  count: [0]

variants:
  - name: test-then-set
    title: Testing and taking are two steps
    source: ../kernels/spin-lock/test-then-set.cu
    findings: {required: [data-race], possible: [benign-race]}
    outcomes: several
    shows: count[0] < 3
    stops:
      - at: start
        ask: Three blocks each add 1 while they hold the lock. What will the count be?
        answer: "{end(count[0])}."
      - at: {after: "*lock = 1"}
        key: true
        view: {pane: memory, cell: "lock[0]"}
        say: >-
          {if writes(lock) == 3}All three blocks saw the lock free before any had taken it, so all
          three are inside.{else}Block {bid} takes the lock a step after testing it. Any block that
          tests it in between goes in too.{end}
      - at: start
        task: Find an order that ends with a count of exactly 2.
        goal: count[0] == 2

  - name: no-fence
    title: atomicCAS, but no fences
    source: ../kernels/spin-lock/no-fence.cu
    findings: {required: [data-race], possible: [benign-race]}
    outcomes: several
    stops:
      - at: {write: lock}
        view: {pane: memory, cell: "lock[0]"}
        claim: lock[0] == 1
        say: atomicCAS tests and takes in one step. Block {bid} gets in, and nobody else can.
      - at: {read: count, pass: 2}
        key: true
        view: {pane: findings, cell: "count[0]"}
        say: >-
          Block {bid} holds the lock and reads count. The atomics order only the lock itself, so
          a GPU may still hand it a stale count.
      - at: end
        view: {pane: memory, cell: "count[0]"}
        say: >-
          The count is {count[0]}. {if count[0] == 3}That is right, and proves nothing: the race
          check shows what is missing.{else}An update was lost inside the lock.{end}
      - at: start
        view: {pane: memory, cell: "count[0]"}
        task: Lose an update inside the lock. When the second holder is to read count, press o.
        goal: count[0] < 3

  - name: fenced
    title: "Fix: atomicCAS between fences"
    source: ../kernels/spin-lock/fenced.cu
    findings: []
    outcomes: one
    stops:
      - at: {write: count, pass: 2}
        key: true
        view: {pane: memory, cell: "count[0]"}
        claim: count[0] == 2 and lock[0] == 1
        say: >-
          Block {bid} holds the lock. The last holder's fence and its own guarantee that it saw
          1, so it writes 2. E shows that the blocks still waiting have no such guarantee yet.
      - at: end
        view: {pane: memory, cell: "count[0]"}
        claim: count[0] == 3
        say: >-
          The count is 3 in every order. It took {atomics("atomicCAS")} tries at the lock: where
          one atomicAdd will do, use that.
