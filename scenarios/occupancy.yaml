format: 1
title: Occupancy
summary: An SM hides one warp's waiting behind the work of others. How many can it hold at once?
topic: Fast matrix products
position: 165

source: ../kernels/occupancy/count.cu
grid: 528
block: 32
args: {present: "zeros:256", most: [0]}
findings: []

variants:
  - name: light
    title: Blocks that need little
    shows: most[0] >= 4
    stops:
      - at: start
        view: {line: "atomicMax"}
        say: An H100 has 132 SMs. Each holds up to 32 blocks, 64 warps and 228 KB of shared memory.
        ask: Can all 528 of these one-warp blocks be there at once?
        answer: Yes. Four to an SM is far below every limit.
      - at: end
        key: true
        view: {pane: memory, cell: "most[0]"}
        claim: all(i, 256, present[i] == 0)
        say: >-
          {if on_gpu}An SM held up to {most[0]} blocks at once.{else}The simulator has no such
          limits, so its count says nothing; the recording has a GPU's.{end} Occupancy is an SM's
          warps over its limit: 4 of 64 would be 6%.

  - name: much-shared
    title: Blocks that reserve 100 KB of shared memory
    shared: 102400
    shows: most[0] == 2
    stops:
      - at: start
        view: {line: "atomicMax"}
        say: The kernel is the same, but the launch reserves 100 KB of shared memory for each block.
        ask: How many blocks fit into an H100's 228 KB?
        answer: Two. The other 264 blocks wait until one of those ends.
      - at: end
        key: true
        view: {pane: memory, cell: "most[0]"}
        say: >-
          {if on_gpu}An SM held at most {most[0]}.{else}The simulator ignores this limit.{end}
          Larger tiles save loads, but leave fewer warps to run during one.
      - at: end
        view: {line: "atomicMax"}
        say: Registers set a limit too. An SM has 65536.
        ask: How many blocks of 256 threads fit, at 128 registers a thread?
        answer: Two, which is 16 warps of 64, or 25%. Fast matrix products often run so.
