format: 1
title: What a fence is for
summary: >-
  One block writes and raises a flag, and another waits for it and reads. The
  right order is not enough.
topic: Races and barriers
position: 65

grid: 2
block: 1
args:
  data: [0]
  flag: [0]
  out: uninit:1

variants:
  - name: no-fence
    title: The flag is up, and the data may not be there
    source: ../kernels/fences/no-fence.cu
    findings: [data-race]
    outcomes: several
    stops:
      - at: start
        view: {line: "*out = *data"}
        ask: >-
          Block 1 reads the data only after it has seen the flag, which block 0 raises after
          writing 42. Can it read anything but 42?
        answer: Yes, 0. A block has a cache of its own, and two writes need not arrive in order.
      - at: {before: "*out = *data"}
        key: true
        view: {pane: memory, cell: "data[0]", block: 1, thread: 0}
        claim: data[0] == 42 and flag[0] == 1
        say: >-
          Memory holds 42 and the flag is up, yet block 1 may still read 0. Press E to see which
          values each thread may read, and why.
      - at: {before: "*out = *data"}
        view: {pane: memory, cell: "data[0]", block: 1, thread: 0}
        task: Make block 1 read the old value. Press o to choose the other one, and a to move.
        goal: out[0] == 0
      - at: end
        view: {pane: findings}
        say: >-
          Block 1 read {out[0]}. {if out[0] == 42}It usually does, which is how this bug survives
          testing.{else}That is the stale value.{end} The race check reports it either way.

  - name: writer-only
    title: Half a fix, since the reader needs a fence too
    source: ../kernels/fences/writer-only.cu
    findings: [data-race]
    outcomes: several
    stops:
      - at: {event: fence}
        view: {pane: memory, cell: "data[0]"}
        claim: data[0] == 42 and flag[0] == 0
        say: >-
          This fence is a release: it sends the 42 ahead of the flag. It does nothing to what
          block 1 has in its cache.
      - at: {before: "*out = *data"}
        key: true
        view: {pane: memory, cell: "data[0]", block: 1, thread: 0}
        claim: flag[0] == 1
        say: >-
          Block 1 has seen the flag, but nothing makes it drop its old copy of the data. E shows
          the missing acquire.
      - at: {before: "*out = *data"}
        view: {pane: memory, cell: "data[0]", block: 1, thread: 0}
        task: Make block 1 read 0 in spite of the writer's fence.
        goal: out[0] == 0

  - name: block-scope
    title: Both fence, with too small a scope
    source: ../kernels/fences/block-scope.cu
    findings: [data-race]
    outcomes: several
    stops:
      - at: {before: "*out = *data"}
        key: true
        view: {pane: findings, cell: "data[0]", block: 1, thread: 0}
        claim: flag[0] == 1
        say: >-
          __threadfence_block() orders accesses only as threads of the same block see them. Between
          two blocks it is as good as no fence.

  - name: fenced
    title: "Fix: a fence on each side"
    source: ../kernels/fences/fenced.cu
    findings: []
    outcomes: one
    stops:
      - at: {before: "the flag, then the data"}
        view: {pane: memory, cell: "data[0]", block: 1, thread: 0}
        claim: flag[0] == 1
        say: >-
          Block 1 has seen the flag and stands before its fence. E shows that it could still read
          0 here.
      - at: {before: "*out = *data"}
        key: true
        view: {pane: memory, cell: "data[0]", block: 1, thread: 0}
        claim: data[0] == 42
        say: >-
          The fence has taken the 0 away. Write, fence, flag; then flag, fence, read: with that
          chain whole, only 42 is left.
      - at: end
        view: {pane: memory, cell: "out[0]"}
        claim: out[0] == 42
        say: Block 1 reads 42 in every run. Press x to have all of them tried.

  - name: release-acquire
    title: "Fix: a release store and an acquire load"
    source: ../kernels/fences/release-acquire.cu
    findings: []
    outcomes: one
    stops:
      - at: {before: "*out = *data"}
        key: true
        view: {pane: memory, cell: "data[0]", block: 1, thread: 0}
        claim: data[0] == 42 and flag[0] == 1
        say: >-
          The store released the data, and the load that saw it acquired it. This is the same chain,
          with each fence built into the access that it belongs to.
      - at: end
        view: {pane: memory, cell: "out[0]"}
        claim: out[0] == 42
        say: Block 1 reads 42 in every run.
