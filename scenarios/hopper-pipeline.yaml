format: 1
title: A Hopper pipeline
summary: One thread orders copies, four warps multiply, and mbarriers pass the stages between them.
topic: Tensor cores
position: 200

source: ../kernels/hopper-pipeline/ring.cu
arch: sm_90a
block: 160
args: {a: "random:64x64", b: "random:8x64", c: "uninit:64x8"}
findings: {possible: [uncoalesced]}
outcomes: one

variants:
  - name: two-stages
    title: Two stages
    define: [STAGES=2]
    stops:
      - at: {phase: 1}
        view: {pane: pipeline}
        say: >-
          This was the only __syncthreads(). From here each stage has two mbarriers: full, on which
          the consumers wait, and empty, on which the producer does.
      - at: {before: "start_copy(as", thread: 128}
        view: {pane: pipeline}
        say: The producer has arrived at full[0], its only arrival, and announced 2304 bytes.
        ask: May the consumers go on?
        answer: No. A phase ends when no arrival is pending and no byte is due.
      - at: {before: "start_copy(as", thread: 128, pass: 3}
        key: true
        view: {pane: pipeline}
        say: >-
          Stage 0 is filled again only now that all 128 consumers have arrived at empty[0]. They do
          so after wgmma's wait, since it reads the tiles until then.
      - at: {before: "int row =", thread: 0}
        view: {pane: fragments}
        say: wgmma takes A and B from shared memory. Only the sums are in registers, 16 rows to a warp.
      - at: end
        view: {pane: why, cell: "c[0][0]"}
        claim: &right >-
          abs(c[0][0] - sum(k, 4, sum(h, 2, sum(j, 8, a[16 * k + h][j] * b[2 * k + h][j])))) < 0.001
        say: No thread loaded any of these inputs. They went from TMA to the tensor cores.

  - name: one-stage
    title: One stage, and no overlap
    define: [STAGES=1]
    stops:
      - at: end
        key: true
        view: {pane: pipeline}
        claim: *right
        say: >-
          With one stage, the producer waits while the consumers work, and they wait while it
          fills. The result is the same, but nothing overlaps.
