format: 1
title: Convolution with halos
summary: A 3x3 filter over an image. A block's input is larger than its output. By how much?
topic: Shared memory
position: 95

grid: [3, 3]
block: [8, 8]
args:
  in: "random:24x24:10"
  out: "uninit:24x24"
  n: 24
  weights: [1, 2, 1, 2, 4, 2, 1, 2, 1]
findings: {possible: [bank-conflict, uncoalesced]}
outcomes: one

variants:
  - name: halo
    title: A tile with a halo
    source: ../kernels/convolution/halo.cu
    stops:
      - at: {before: "int r =", block: 4}
        view: {pane: tiles, line: "int r ="}
        say: Block (1,1) makes 8x8 pixels, each from its 3x3 neighbours.
        ask: How many pixels must its 64 threads load?
        answer: 100, a 10x10 square. So some threads load two.
      - at: {phase: 1, block: 4}
        key: true
        view: {pane: tiles, cell: "tile[0][0]"}
        claim: tile[0][0] == in[7][7]
        say: >-
          The tile reaches one pixel into each neighbour's patch. That ring is the halo, and
          tile[0][0] is its corner.
      - at: {phase: 1, block: 0}
        view: {pane: tiles, cell: "tile[0][0]"}
        claim: all(i, 10, tile[0][i] == 0 and tile[i][0] == 0)
        say: At the image's edge the halo has no pixels to come from, and holds zeros.
      - at: end
        view: {pane: why, block: 4, cell: "out[8][8]"}
        claim: &right out[8][8] == sum(i, 3, sum(j, 3, weights[i][j] * in[7 + i][7 + j]))
        say: >-
          Five of this pixel's nine inputs lay in the halo. The launch read the image
          {reads(in)} times for 576 pixels; larger tiles come nearer to once each.

  - name: naive
    title: No tile, and nine reads a pixel
    source: ../kernels/convolution/naive.cu
    stops:
      - at: {read: weights, block: 4}
        view: {pane: tiles}
        say: >-
          All lanes want the same weight. Constant memory serves that in one go, which is why the
          filter lives there.
      - at: end
        key: true
        view: {pane: tiles, block: 4}
        claim: [*right, "reads(in[8][8]) == 9"]
        say: An inner pixel is fetched by nine threads, which makes {reads(in)} reads in all.
