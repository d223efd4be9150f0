format: 1
title: A prefix sum
summary: Eight running totals in three rounds. One barrier a round looks like enough, and is not.
topic: Patterns
position: 130

block: 8
args:
  in: [3, 1, 4, 1, 5, 9, 2, 6]
  out: uninit:8
findings: []
outcomes: one

variants:
  - name: in-place
    title: Reads and writes in one phase
    source: ../kernels/scan/in-place.cu
    findings: [data-race]
    outcomes: several
    stops:
      - at: {phase: 1}
        view: {pane: memory, cell: "s[2]", line: "+="}
        ask: In the first round each thread adds its left neighbour. What should s[2] become?
        answer: "{s[1]} + {s[2]} = {s[1] + s[2]}, if it reads s[1] before thread 1 changes it."
      - at: {read: "s[1]", thread: 2}
        key: true
        view: {pane: memory, cell: "s[1]"}
        say: >-
          Thread 2 reads s[1] in the same phase in which thread 1 rewrites it. {if s[1] ==
          in[1]}It got the old value, but only by being first.{else}It came second, and counts
          in[0] too soon.{end}
      - at: end
        view: {pane: memory, cell: "out[7]"}
        say: >-
          {if all(i, 8, out[i] == sum(j, i + 1, in[j]))}The totals are right, because every read
          came before its write. With more than one warp that luck runs out.{else}Some totals are
          too large: values were counted twice.{end}
      - at: {phase: 1}
        task: Make out[2] come out above 8. Let thread 1 write before thread 2 reads.
        goal: out[2] > 8

  - name: two-barriers
    title: "Fix: a barrier between reading and writing"
    source: ../kernels/scan/two-barriers.cu
    stops:
      - at: {phase: 2}
        key: true
        view: {pane: threads, variable: left}
        claim: all(i, 8, s[i] == in[i])
        say: >-
          Every thread holds its neighbour's old value in left, and s is untouched. Now they may
          write.
      - &totals
        at: end
        view: {pane: memory, cell: "out[7]"}
        claim: all(i, 8, out[i] == sum(j, i + 1, in[j]))
        say: "{out}: right in every order, with {barriers()} barriers."

  - name: double-buffer
    title: "Fix: two buffers, and fewer barriers"
    source: ../kernels/scan/double-buffer.cu
    stops:
      - at: {phase: 2}
        key: true
        view: {pane: memory, cell: "s[1][2]"}
        claim: all(i, 8, s[0][i] == in[i])
        say: >-
          This round read row 0 and wrote row 1, so no cell was both read and written. The next
          round goes the other way.
      - *totals
