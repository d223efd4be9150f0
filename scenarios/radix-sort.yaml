format: 1
title: Radix sort
summary: Each pass splits the keys by one bit. A scan tells every key where it goes.
topic: Patterns
position: 134

block: 16
args: {in: [5, 2, 7, 0, 3, 6, 1, 4, 7, 2, 5, 0, 6, 3, 4, 1], out: "uninit:16"}
findings: []
outcomes: one

variants:
  - name: stable
    title: Stable splits
    source: ../kernels/radix-sort/stable.cu
    stops:
      - at: {before: "int place", thread: 4}
        view: {pane: threads, line: "int place"}
        say: The ballot scans the bits. Thread 4's key is odd, as are {before} before it; {zeros} are even.
        ask: Where does its key go?
        answer: To place {zeros + before}, after all the even keys and the odd ones before it.
      - at: {phase: 1}
        view: {pane: memory, cell: "keys[10]"}
        claim: all(i, 16, keys[i] % 2 == (i >= 8))
        say: The even keys come first. Within each half, the keys have kept their order.
      - at: {phase: 3}
        key: true
        view: {pane: memory, cell: "keys[0]"}
        claim: all(i, 15, keys[i] % 4 <= keys[i + 1] % 4)
        say: >-
          After the second split they are sorted by their two low bits. That holds only because
          this split kept the order that the first one made.
      - at: end
        view: {pane: memory, cell: "out[0]"}
        claim: all(i, 16, out[i] == floor(i / 2))
        say: Three bits took three passes, and no two keys were ever compared.

  - name: unstable
    title: Splits that reverse the ones
    source: ../kernels/radix-sort/unstable.cu
    stops:
      - at: {phase: 1}
        view: {pane: memory, cell: "keys[15]"}
        claim: all(i, 16, keys[i] % 2 == (i >= 8))
        say: Filling from both ends saves counting the zeros, and the split is still right.
      - at: end
        key: true
        view: {pane: memory, cell: "out[8]"}
        claim: not all(i, 15, out[i] <= out[i + 1])
        say: >-
          But each pass reverses the keys that have a 1, and undoes the passes before it. There is
          no race here: it is wrong in the same way every time.
