// When asynchronous work is done, who waits for it, and how a stuck pipeline ends.
// test_programs.py holds the values that it moves to an H100's.
#include <stdlib.h>

#include "simulate.h"

static const char declarations[] = ".shared .align 16 .b8 tile[256]; .shared .align 8 .b64 bar;"
                                   ".global .align 16 .u32 source[8] = {1, 2, 3, 4, 5, 6, 7, 8};";

#define COPY "cp.async.ca.shared.global [tile], [source+4], 4;"
#define COMMIT "cp.async.commit_group;"
#define BULK "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
#define EXPECT(bytes) "mbarrier.arrive.expect_tx.shared.b64 _, [bar], " #bytes ";"
#define INIT(count)                                                                                \
    "mov.u32 %r7, %tid.x; setp.eq.u32 %p3, %r7, 0;"                                                \
    "@%p3 mbarrier.init.shared.b64 [bar], " #count "; bar.sync 0;"
#define POLL(parity) "mbarrier.try_wait.parity.shared.b64 %p0, [bar], " #parity ";"
#define WAIT(parity) "W:" POLL(parity) "@!%p0 bra W;"
#define READ "ld.shared.u32 %r0, [tile]; st.u32 [%own], %r0;"
#define CLUSTER_SYNC "barrier.cluster.arrive; barrier.cluster.wait;"

static simulated finished(simulation request)
{
    request.declarations = declarations;
    simulated result = simulate_ptx(request);
    if (result.ending || result.lanes[TS_EVENT_BAD_ACCESS])
        fail_msg("%s\n%s", request.body, result.message);
    return result;
}

static void late_work_is_done_only_by_the_wait_that_covers_it(void **state)
{
    (void)state;
    const struct {
        const char *body;
        uint32_t usual, late;
    } cases[] = {
        {COPY READ, 2, 0},
        {COPY "cp.async.wait_group 0;" READ, 2, 0},
        {COPY COMMIT "cp.async.wait_group 1;" READ, 2, 0},
        {COPY COMMIT "cp.async.bulk.wait_group 0;" READ, 2, 0},
        {COPY COMMIT COMMIT "cp.async.wait_group 1;" READ, 2, 2},
        {COPY "cp.async.wait_all;" READ, 2, 2},
        {INIT(1) COPY "cp.async.mbarrier.arrive.noinc.shared.b64 [bar];" WAIT(0) READ, 2, 2},
        {INIT(1) COPY "mbarrier.arrive.shared.b64 _, [bar];" WAIT(0) READ, 2, 0},
        {INIT(1) EXPECT(16) BULK "[tile], [source+16], 16, [bar];" WAIT(0) READ, 5, 5},
        {INIT(1) EXPECT(16) BULK "[tile], [source+16], 16, [bar];" WAIT(1) READ, 0, 0},
        {INIT(1) EXPECT(16) BULK "[tile], [source+16], 16, [bar];" POLL(0) READ, 5, 0},
        // The source is overwritten while the store may still read it.
        {"st.shared.u32 [tile], 3; fence.proxy.async;"
         "cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 16;"
         "st.shared.u32 [tile], 4;",
         3, 4},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        simulation request = {cases[i].body, .sim.order = TS_SIM_LATE};
        assert_int_equal(finished(request).data[0], cases[i].late);
        request.sim.order = TS_SIM_GPU_LIKE;
        if (!cases[i].usual)
            continue; // a wait for the wrong parity is then stuck
        assert_int_equal(finished(request).data[0], cases[i].usual);
        uint32_t seen = 0;
        for (request.sim = (ts_sim_options){TS_SIM_RANDOM}; request.sim.seed < 20;
             request.sim.seed++)
            seen |= 1U << finished(request).data[0];
        assert_int_equal(seen, 1U << cases[i].usual | 1U << cases[i].late);
    }
}

static void late_work_ends_a_loop_that_counts_its_polls(void **state)
{
    (void)state;
    const char *body = COPY "L: add.u32 %r2, %r2, 1; ld.volatile.shared.u32 %r0, [tile];"
                            "setp.eq.u32 %p0, %r0, 0; @%p0 bra L;" READ;
    assert_int_equal(finished((simulation){body, .sim.order = TS_SIM_LATE}).data[0], 2);
}

#define ONES_TIMES_ONES                                                                            \
    ".reg .f32 %f<4>; mov.u32 %r0, 0x3c003c00; mov.u32 %r1, tile; shl.b32 %r2, %t, 2;"             \
    "add.u32 %r2, %r2, %r1; setp.lt.u32 %p0, %t, 64; @%p0 st.shared.u32 [%r2], %r0;"               \
    "fence.proxy.async; bar.sync 0;"                                                               \
    "shr.u32 %r1, %r1, 4; or.b32 %r1, %r1, 0x80000; cvt.u64.u32 %d0, %r1;"
#define MULTIPLY                                                                                   \
    "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"                  \
    "{%f0, %f1, %f2, %f3}, {%r0, %r0, %r0, %r0}, %d0, 1, 1, 1, 0; "                                \
    "wgmma.commit_group.sync.aligned;"
#define WAIT_FOR_PRODUCT "wgmma.wait_group.sync.aligned 0;"
#define CLEAR_TILE "@%p0 st.shared.u32 [%r2], 0;"
#define WRITE_SUM "cvt.rzi.u32.f32 %r3, %f0; st.u32 [%own], %r3;"

static void a_wgmma_reads_its_operands_until_the_warpgroups_wait(void **state)
{
    (void)state;
    simulation right = {ONES_TIMES_ONES MULTIPLY MULTIPLY WAIT_FOR_PRODUCT CLEAR_TILE WRITE_SUM,
                        .threads = 128};
    for (uint64_t run = 0; run < 12; run++) {
        right.sim = (ts_sim_options){run <= TS_SIM_LATE ? run : TS_SIM_RANDOM, run / 4 * run};
        simulated result = finished(right);
        for (uint32_t thread = 0; thread < 128; thread++)
            assert_int_equal(result.data[thread], 32);
    }
    simulation wrong = {ONES_TIMES_ONES MULTIPLY
                        "bar.sync 0;" CLEAR_TILE WAIT_FOR_PRODUCT WRITE_SUM,
                        .threads = 128};
    assert_int_equal(finished(wrong).data[0], 16);
    wrong.sim.order = TS_SIM_LATE;
    assert_int_equal(finished(wrong).data[0], 0);
}

static void a_clusters_blocks_run_together_in_every_order(void **state)
{
    (void)state;
    // Each block takes its neighbour's number, though half of its threads have left.
    const char *body = "and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 1; @%p0 exit;"
                       "mov.u32 %r0, %ctaid.x; st.shared.u32 [tile], %r0;" CLUSTER_SYNC
                       "mov.u32 %r1, %cluster_ctarank; xor.b32 %r1, %r1, 1;"
                       "mapa.shared::cluster.u32 %r2, tile, %r1; ld.shared::cluster.u32 %r0, [%r2];"
                       "st.u32 [%own], %r0;" CLUSTER_SYNC;
    for (ts_sim_order order = 0; order <= TS_SIM_LATE; order++) {
        simulated result = finished((simulation){body, .blocks = 128, 2, 4, .sim.order = order});
        for (uint32_t block = 0; block < 128; block++)
            assert_int_equal(result.data[2 * block], block ^ 1);
    }
    simulated some = finished((simulation){body, .blocks = 12, 2, 4, .first_traced = 5,
                                           .traced_count = 1, .sim.skips_untraced = true});
    for (uint32_t block = 0; block < 12; block++)
        assert_int_equal(some.data[2 * block], block / 4 == 1 ? block ^ 1 : 0);
}

static void a_loop_that_gives_up_goes_on_and_reports_one_failure(void **state)
{
    (void)state;
    simulated result = finished((simulation){
        INIT(2) "L:" POLL(0) "add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 5000; @%p1 bra L;"
                             "st.u32 [%own], %r2;"});
    assert_int_equal(result.data[0], 5000);
    assert_int_equal(result.lanes[TS_EVENT_SYNC], 2);
}

static void a_stuck_pipeline_says_who_waits_for_what(void **state)
{
    (void)state;
    const struct {
        const char *body, *message;
    } cases[] = {
        {INIT(65) "mbarrier.arrive.shared.b64 _, [bar];" WAIT(0),
         "64 are waiting on bar for parity 0, which has had 64 of 65 arrivals (thread 0 of block "
         "0"},
        {INIT(1) "@%p3 " EXPECT(32) "@%p3 " BULK "[tile], [source], 16, [bar];" WAIT(0),
         "1 of 1 arrivals and lacks 16 bytes"},
        {INIT(2) "@%p3 " EXPECT(16) "@%p3 " BULK "[tile], [source], 32, [bar];" WAIT(0),
         "1 of 2 arrivals and 16 bytes too many"},
        {INIT(64) "mbarrier.arrive.shared.b64 _, [bar];" WAIT(1),
         "for parity 1, which has had 0 of 64"},
        {INIT(1) "W: add.u32 %r2, %r2, 1;" POLL(0) "@!%p0 bra W;", "0 of 1 arrivals"},
        {"barrier.cluster.wait;", "waiting at the cluster's barrier"},
        {"setp.ge.u32 %p0, %t, 32; @%p0 bar.sync 0; "
         "wgmma.commit_group.sync.aligned;" WAIT_FOR_PRODUCT,
         "32 are waiting for a wgmma that other warps of the warpgroup have not committed"},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        simulated result =
            simulate_ptx((simulation){cases[i].body, declarations, .blocks = i < 5 ? 100000 : 1, 64,
                                      .session.detail = TS_DETAIL_CHECK});
        assert_contains(result.message, cases[i].message);
        assert_int_equal(result.ending, TS_END_DEADLOCK);
    }
}

static void a_bad_copy_moves_nothing_but_still_signals(void **state)
{
    (void)state;
    const char *bodies[] = {
        INIT(1) EXPECT(48) BULK "[tile], [source], 48, [bar];" WAIT(0) READ,
        INIT(1) EXPECT(16) BULK "[tile], [source+4], 16, [bar];" WAIT(0) READ,
        INIT(1) EXPECT(32) BULK "[tile+240], [source], 32, [bar];" WAIT(0) READ,
        "cp.async.ca.shared.global [tile], [source+32], 4; cp.async.wait_all;" READ,
        "mapa.shared::cluster.u32 %r2, tile, 2; st.shared::cluster.u32 [%r2], 1;" READ,
        "mbarrier.init.b64 [%data], 1;",
    };
    for (size_t i = 0; i < TS_COUNT(bodies); i++) {
        simulated result = simulate_ptx((simulation){bodies[i], declarations, 2, 1, 2});
        assert_string_equal(result.message, "");
        assert_int_equal(result.lanes[TS_EVENT_BAD_ACCESS], 2);
        assert_int_equal(result.data[0], 0);
    }
}

static void an_illegal_copy_ends_the_launch_with_its_cause(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {BULK "[tile], [source], 24, [bar];", "24 bytes, which is no multiple of 16"},
        {"cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
         " [tile], [source], 16, [bar], 3;",
         "the multicast mask 0x3 names blocks that a cluster of 1 lacks"},
        {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%data, {0}], [tile];",
         "its 128 bytes are no tensor map"},
        {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [tile, {0}], [tile];",
         "must be a __grid_constant__ parameter"},
        {"cp.async.bulk.tensor.3d.global.shared::cta.im2col_no_offs.bulk_group"
         " [%data, {0, 0, 0}], [tile];",
         "this form of it is not supported"},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        simulated result = simulate_ptx((simulation){cases[i][0], declarations});
        assert_contains(result.message, cases[i][1]);
        assert_int_equal(result.ending, TS_END_FAULT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_work_is_done_only_by_the_wait_that_covers_it),
        cmocka_unit_test(late_work_ends_a_loop_that_counts_its_polls),
        cmocka_unit_test(a_wgmma_reads_its_operands_until_the_warpgroups_wait),
        cmocka_unit_test(a_clusters_blocks_run_together_in_every_order),
        cmocka_unit_test(a_loop_that_gives_up_goes_on_and_reports_one_failure),
        cmocka_unit_test(a_stuck_pipeline_says_who_waits_for_what),
        cmocka_unit_test(a_bad_copy_moves_nothing_but_still_signals),
        cmocka_unit_test(an_illegal_copy_ends_the_launch_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
