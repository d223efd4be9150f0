format: 1
title: Warp divergence
summary: A warp's 32 threads share one instruction at a time. What does a branch cost them?
topic: Threads and warps
position: 20

block: 64
args:
  out: uninit:64
findings: []
outcomes: one

variants:
  - name: by-parity
    title: "Slow: neighbours take different branches"
    source: ../kernels/divergence/by-parity.cu
    findings: [uncoalesced]
    shows: turns("out[t]") == 4
    stops:
      - at: {after: "int side"}
        view: {pane: threads, variable: side, line: "out[t]"}
        say: Two warps of 32 threads. In each, every other thread will take the else branch.
        ask: How many turns will the two warps need for the stores?
        answer: '{end(turns("out[t]"))}. A warp runs one branch at a time.'
      - at: {write: out}
        key: true
        view: {pane: threads}
        say: >-
          {plural(writes(out), "lane stores", "lanes store")} while the rest of the warp sits
          idle. The other branch needs a turn of its own.
        claim: writes(out) <= 16
      - at: end
        view: {pane: memory}
        claim: turns("out[t]") >= 4
        say: >-
          The answer is right, but 64 stores took {turns("out[t]")} turns, with
          {round(64 / turns("out[t]"))} of 32 lanes at work. Divergence costs time only.

  - name: by-warp
    title: "Fast: whole warps take different branches"
    source: ../kernels/divergence/by-warp.cu
    shows: turns("out[t]") == 2
    stops:
      - at: {after: "int side"}
        view: {pane: threads, variable: side}
        claim: all(k, 32, thread(k, side) == 0 and thread(k + 32, side) == 1)
        say: The same two branches, but now all the threads of a warp agree.
      - at: {write: out}
        key: true
        view: {pane: threads}
        say: >-
          {if writes(out) == 32}All 32 lanes store in one turn.{else}This schedule splits the
          warp, but the branch does not force it to.{end} A branch is free when it falls between
          warps.
      - at: end
        view: {pane: memory}
        say: 64 stores took {turns("out[t]")} turns. Branching by parity takes at least 4.

  - name: uneven-loop
    title: "Slow: one lane loops longer"
    source: ../kernels/divergence/uneven-loop.cu
    stops:
      - at: {after: "total += 10", thread: 0, pass: 4}
        key: true
        view: {pane: threads, variable: rounds}
        say: Thread 0 is in round 4 of 8. The other 31 lanes of its warp needed only one.
        claim: r == 3 and rounds == 8
      - at: end
        view: {pane: threads, variable: rounds}
        say: >-
          {lanes("total += 10")} additions took {turns("total += 10")} turns. A warp is as slow as
          its slowest lane.
