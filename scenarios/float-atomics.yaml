format: 1
title: An average that changes from run to run
summary: >-
  500 threads add floats to one sum. Even with no race, the last digits depend
  on the order.
topic: Atomics
position: 110

grid: 4
block: 128
args:
  x: random:500
  n: 500
  mean: [0]
outcomes: several

variants:
  - name: clear-inside
    title: The sum is cleared inside the kernel
    source: ../kernels/float-atomics/clear-inside.cu
    args:
      mean: [99]
    findings: [data-race, order-dependent-sum]
    stops:
      - at: start
        view: {pane: memory, cell: "mean[0]"}
        say: >-
          mean holds {mean[0]} from earlier work, so thread 0 clears it. Then four blocks add 500
          shares, which should come to {sum(x) / 500}.
      - at: {after: "*mean = 0"}
        key: true
        view: {pane: memory, cell: "mean[0]"}
        say: >-
          Block 0 clears mean. The barrier does not hold back the other blocks: {if
          atomics()}{atomics()} of their adds came first, and are wiped out.{else}none has added
          yet, but only by luck. Make one come first in the challenge.{end}
      - at: end
        view: {pane: memory, cell: "mean[0]"}
        say: >-
          The result is {mean[0]}, which is {if abs(mean[0] - sum(x) / 500) < 0.00001}right this
          time{else}too small{end}. Clear the sum before the launch, with cudaMemset.
      - at: start
        task: Find an order that loses a tenth of the sum. Let another block add before the clear.
        goal: mean[0] < 0.9 * sum(x) / 500

  - name: compare-and-swap
    title: A float add made of compare-and-swap
    source: ../kernels/float-atomics/compare-and-swap.cu
    findings: [order-dependent-sum]
    stops:
      - at: {after: atomicCAS, pass: 1, block: 0, thread: 1}
        view: {pane: threads, variable: seen}
        say: >-
          A thread swaps in its sum only if mean still holds what it guessed. Otherwise it learns
          the new value and tries again, so no update is lost.
      - at: end
        key: true
        view: {pane: memory, cell: "mean[0]"}
        claim: abs(mean[0] - sum(x) / 500) < 0.00001
        say: >-
          {mean[0]}, after {atomics()} attempts at 500 adds. There is no race, but each add
          rounds, so the last digits depend on who won when.

  - name: atomic-add
    title: Native atomicAdd
    source: ../kernels/float-atomics/atomic-add.cu
    findings: [order-dependent-sum]
    stops:
      - at: start
        view: {pane: memory, cell: "mean[0]"}
        ask: 500 atomic adds, and no race. Will the result be the exact average?
        answer: >-
          {if end(mean[0]) == sum(x) / 500}Yes, by chance.{else}No: it is off by
          {abs(end(mean[0]) - sum(x) / 500)}.{end}
      - at: end
        key: true
        view: {pane: memory, cell: "mean[0]"}
        claim: abs(mean[0] - sum(x) / 500) < 0.00001
        say: >-
          {mean[0]} in this order. Floats round, so (a + b) + c need not equal a + (b + c): another
          order can give other last digits.

  - name: double
    title: In double precision
    source: ../kernels/float-atomics/double.cu
    findings: [order-dependent-sum]
    stops:
      - at: end
        key: true
        view: {pane: memory, cell: "mean[0]"}
        claim: abs(mean[0] - sum(x) / 500) < 1e-13
        say: >-
          {mean[0]}. The order still matters, but now only beyond the 13th digit. The error is
          smaller, and no more repeatable.

  - name: tree
    title: "Fix: a tree gives the same bits every run"
    source: ../kernels/float-atomics/tree.cu
    grid: 1
    block: 512
    findings: []
    outcomes: one
    stops:
      - at: {phase: 2}
        view: {pane: memory, cell: "part[0]"}
        claim: abs(part[0] - x[0] - x[256]) < 0.000001
        say: >-
          part[0] is now the first input plus the 257th. The code decides who adds what, and the
          schedule cannot.
      - at: end
        key: true
        view: {pane: memory, cell: "mean[0]"}
        claim: abs(mean[0] - sum(x) / 500) < 0.000001
        say: >-
          {mean[0]}, after {barriers() - 1} rounds of pairs. It still rounds, but in the same way
          every time: every run gives these bits.
