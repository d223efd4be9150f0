format: 1
title: Merging sorted lists
summary: A merge looks serial. A binary search tells each thread where its own part begins.
topic: Patterns
position: 132

args:
  a: [1, 3, 4, 8, 9, 12, 15, 16]
  b: [2, 5, 6, 7, 9, 13, 14, 20]
  out: "uninit:16"
  n: 8
outcomes: one

variants:
  - name: co-rank
    title: Each thread finds its start
    source: ../kernels/merge/co-rank.cu
    block: 4
    findings: {possible: [uncoalesced]}
    stops:
      - at: start
        view: {pane: memory, cell: "a[0]", line: "int i = co_rank"}
        say: Thread 1 makes outputs 4 to 7.
        ask: How many of the four outputs before those come from a?
        answer: "Three: 1, 3 and 4, with the 2 from b. That number is the co-rank."
      - at: {before: "if (j == n", thread: 2}
        key: true
        view: {pane: threads}
        claim: i == 4 and j == 4
        say: >-
          Thread 2 has searched, and starts at i = {i} and j = {j}. It read only the inputs, so it
          waits for no other thread.
      - at: end
        view: {pane: memory, cell: "out[8]"}
        claim: all(k, 15, out[k] <= out[k + 1]) and sum(out) == sum(a) + sum(b)
        say: >-
          Every thread made four outputs, however the values fall. On a tie the element of a goes
          first, in the search and in the loop alike.

  - name: ties
    title: One element a thread, and a tie
    source: ../kernels/merge/ties.cu
    block: [8, 2]
    findings: {required: [benign-race], possible: [uncoalesced]}
    stops:
      - at: start
        view: {pane: memory, cell: "a[4]", line: "out[i + rank_in"}
        say: An element's place is its own index plus its rank in the other list.
        ask: Both lists hold a 9. Where does each go?
        answer: Both go to place 8, since each has four smaller elements in the other list.
      - at: end
        key: true
        view: {pane: memory, cell: "out[9]"}
        claim: writes(out[8]) == 2 and not written(out[9])
        say: >-
          out[8] was written twice, and out[9] never. One list must count equal elements too:
          < for a's threads, and <= for b's.
