format: 1
title: The last block finishes the job
summary: >-
  Blocks cannot wait for each other, but the last one to finish can add up what all have left.
topic: Patterns
position: 140

grid: 4
block: 1
args:
  in: iota:8:1
  part: zeros:4
  total: uninit:1

variants:
  - name: highest-index
    title: The highest block is taken to be the last
    source: ../kernels/last-block/highest-index.cu
    findings: [data-race]
    outcomes: several
    stops:
      - at: start
        ask: Four blocks each leave a part, and block 3 adds them up. Will it get {sum(in)}?
        answer: "{if end(total[0]) == sum(in)}Yes, this time.{else}No: {end(total[0])}.{end}"
      - at: {read: "part[0]"}
        key: true
        view: {pane: memory, cell: "part[0]"}
        say: >-
          Block 3 starts adding. {if end(total[0]) == sum(in)}The other parts happen to be
          ready{else}Not all the parts are ready{end}: blocks run in any order, whatever their
          numbers.
      - at: start
        task: Get a total below 36. Run block 3 before one of the others.
        goal: total[0] < 36

  - name: no-fence
    title: Tickets, but no fence
    source: ../kernels/last-block/no-fence.cu
    findings: [data-race]
    stops:
      - at: {write: tickets}
        view: {pane: memory, cell: tickets}
        say: Each block draws a ticket when its part is done. Block {bid} is the first here.
      - at: {read: "part[0]"}
        key: true
        view: {pane: findings, cell: "part[0]"}
        say: >-
          Block {bid} drew the last ticket. But with no fence, a GPU may show it another block's
          ticket before that block's part.
      - at: end
        view: {pane: memory, cell: "total[0]"}
        say: >-
          The total is {total[0]}. This bug rarely shows, and never on the simulator, whose stores
          are seen at once. The race check finds it anyway.

  - name: fenced
    title: "Fix: a fence on each side of the ticket"
    source: ../kernels/last-block/fenced.cu
    findings: []
    outcomes: one
    stops:
      - at: {event: fence}
        view: {pane: source}
        say: >-
          A fence waits for nobody. It only makes sure that whoever sees this block's ticket can
          see its part too.
      - at: {after: "*total ="}
        key: true
        view: {pane: memory, cell: "total[0]"}
        claim: total[0] == sum(in) and tickets == 4
        say: Block {bid} drew the last ticket, so all the parts are there. The total is {total[0]}.
