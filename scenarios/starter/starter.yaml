# A tilestep lesson. `tilestep FILE` opens it, and `tilestep narrate FILE` tests its stops.
format: 1
title: Counting with four threads
summary: Four threads add 1 to a counter. Does it reach 4?

# What stands here holds for every variant that does not say otherwise.
source: starter.cu
block: 4
args:
  count: [0]

variants:
  - name: racy
    title: Read, add, write
    findings: [data-race]
    stops:
      - at: start
        ask: Four threads each add 1. What will the count be?
        answer: "{end(count[0])}"
      - at: {after: "seen + 1"}
        key: true
        view: {pane: memory, cell: "count[0]"}
        say: >-
          The count is {count[0]}.
          {if count[0] < 4}Threads read the same old value.{else}This order was lucky.{end}
      - at: start
        task: Find an order that ends with a count of 2.
        goal: count[0] == 2

  - name: atomic
    title: "Fix: atomicAdd"
    define: [ATOMIC]
    findings: []
    stops:
      - at: end
        key: true
        claim: count[0] == 4
        say: atomicAdd reads and writes in one step, so the count is 4 in every order.
