format: 1
title: Thread indexing and the bounds guard
summary: Twelve threads double ten numbers. Which thread takes which, and what do the spare two do?
topic: Threads and warps
position: 10

grid: 3
block: 4
args:
  in: iota:10:1
  out: uninit:10
  n: 10
findings: []
outcomes: one

variants:
  - name: no-guard
    title: Two threads too many
    source: ../kernels/indexing/no-guard.cu
    findings: [out-of-bounds]
    stops:
      - at: start
        say: >-
          {grid_size} blocks of {block_size} threads all run the same code. Only blockIdx and
          threadIdx tell them apart.
        ask: What will i be in thread 3 of block 2?
        answer: "2 * 4 + 3 = {end(block(2, thread(3, i)))}."
        claim: block_size == 4
      - at: {after: "int i", block: 2}
        view: {pane: threads, variable: i}
        say: Block 2 has i = {list(k, 4, thread(k, i))}, but the arrays end at element {n - 1}.
      - at: {after: "out[i]", block: 2}
        key: true
        view: {pane: memory, cell: "out[9]", thread: 2}
        claim: skipped() == 4
        say: >-
          Threads with i = 10 and 11 read and write past the end. tilestep skips those accesses;
          a GPU would silently touch whatever lies there.

  - name: guarded
    title: "Fix: if (i < n)"
    source: ../kernels/indexing/guarded.cu
    stops:
      - at: {after: "out[i]", block: 2}
        key: true
        view: {pane: threads, cell: "out[9]", variable: i}
        claim: writes(out[8]) == 1 and writes(out[9]) == 1 and skipped() == 0
        say: In block 2 only i = 8 and 9 pass the guard. The two spare threads do nothing.
      - at: end
        view: {pane: memory, cell: "out[9]"}
        claim: all(k, 10, out[k] == 2 * in[k] and writes(out[k]) == 1)
        say: Round the number of blocks up, and guard. Each element then has exactly one thread.

  - name: no-block-index
    title: blockIdx is forgotten
    source: ../kernels/indexing/no-block-index.cu
    findings: [benign-race]
    stops:
      - at: start
        ask: Here i is threadIdx.x alone. How many of the ten elements will be written?
        answer: "{end(count(k, 10, written(out[k])))}."
      - at: end
        key: true
        view: {pane: memory, cell: "out[0]"}
        claim: not written(out[4])
        say: >-
          threadIdx.x starts from 0 in every block. So out[0] was written {writes(out[0])} times,
          and out[4] onwards never.

  - name: grid-stride
    title: A grid-stride loop, for any size
    source: ../kernels/indexing/grid-stride.cu
    grid: 1
    stops:
      - at: {after: "out[i]", pass: 2}
        key: true
        view: {pane: memory, cell: "out[4]", thread: 0}
        claim: writer(out[4]) == 0 and stride == 4
        say: >-
          Only four threads this time. Each jumps by the size of the grid, so thread 0 takes 0,
          4, 8.
      - at: end
        view: {pane: memory, cell: "out[9]"}
        claim: all(k, 10, out[k] == 2 * in[k])
        say: The loop's test is also the bounds guard, and the launch size no longer depends on n.
