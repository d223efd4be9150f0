format: 1
title: Flash attention
summary: Attention scores every query against every key. This kernel never stores those scores.
topic: Tensor cores
position: 210

grid: 2
block: [8, 8]
args: {q: "random:16x8", k: "random:24x8", v: "random:24x8", o: "uninit:16x8"}
findings: {possible: [bank-conflict]}
outcomes: one

variants:
  - name: online
    title: An online softmax
    source: ../kernels/flash-attention/online.cu
    stops:
      - at: {phase: 1, block: 0}
        view: {pane: tiles}
        say: The block keeps its 8 queries, and walks down k and v one tile at a time.
      - at: {before: "most = fmaxf", block: 0, thread: 0}
        view: {pane: tiles, cell: "s[0][0]", line: "most = fmaxf"}
        say: s has 8 of each query's 24 scores. A softmax subtracts the row's maximum.
        ask: What if a larger score comes later?
        answer: All that is summed so far is too large by one factor, and can be scaled down.
      - at: {before: "total *= shrink", block: 0, thread: 16, pass: 2}
        key: true
        view: {pane: tiles, cell: "s[2][0]"}
        claim: most > before and abs(shrink - exp(before - most)) < 0.0001
        say: >-
          Row 2's maximum has risen from {round(before, 2)} to {round(most, 2)}, so both running
          sums shrink by {round(shrink, 2)}. That is the online softmax.
      - at: end
        view: {pane: why, block: 0, cell: "o[0][3]"}
        claim: >-
          abs(o[0][3] * sum(j, 24, exp(sum(i, 8, q[0][i] * k[j][i])))
          - sum(j, 24, v[j][3] * exp(sum(i, 8, q[0][i] * k[j][i])))) < 0.01
        say: >-
          The result is the exact softmax: one query, every key and a column of v. Shared memory
          held 64 scores at a time, however long the sequence.

  - name: no-maximum
    title: Without the maximum
    source: ../kernels/flash-attention/no-maximum.cu
    args: {q: "random:16x8:8", k: "random:24x8:8"}
    stops:
      - at: {before: "float weight", block: 0, thread: 0}
        view: {pane: tiles, cell: "s[0][0]", line: "float weight"}
        say: The maximum cancels in the division, so this kernel leaves it out.
        ask: These scores reach {round(max(s), 0)}. What is exp of that, as a float?
        answer: Infinity. A float ends near exp(88.7).
      - at: end
        key: true
        view: {pane: why, block: 0, cell: "o[0][0]"}
        claim: o[0][0] != o[0][0]
        say: Infinity over infinity is NaN. On any such cell, w leads to the operation that began it.
