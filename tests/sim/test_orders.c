// How threads are scheduled: the three orders, a caller's own, spinning and deadlock.
#include "simulate.h"

#define INCREMENT "ld.u32 %r0, [%data]; add.u32 %r0, %r0, 1; st.u32 [%data], %r0;"
#define TAKE_TICKET "atom.add.u32 %r0, [%data+1020], 1; st.u32 [%own], %r0;"
#define LOCK "L: atom.cas.b32 %r0, [%data+4], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra L;"
#define UNLOCK "membar.gl; atom.exch.b32 %r0, [%data+4], 0;"

static const ts_sim_options orders[] = {
    {TS_SIM_GPU_LIKE}, {TS_SIM_REVERSED}, {TS_SIM_RANDOM, 1}, {TS_SIM_RANDOM, 2}};

static simulated run_to(ts_ending ending, simulation request)
{
    request.session.max_seconds = request.session.max_seconds ? request.session.max_seconds : 120;
    simulated result = simulate_ptx(request);
    if (result.ending != ending)
        fail_msg("it ended as %s: %s", ts_ending_name(result.ending), result.message);
    return result;
}

static void expect_in_every_order(simulation request, uint32_t first_cell)
{
    for (size_t i = 0; i < TS_COUNT(orders); i++) {
        request.sim = orders[i];
        assert_int_equal(run_to(TS_END_FINISHED, request).data[0], first_cell);
    }
}

static void updates_are_lost_as_on_a_gpu(void **state)
{
    (void)state;
    simulation race = {INCREMENT, .blocks = 4, .threads = 128};
    assert_int_equal(run_to(TS_END_FINISHED, race).data[0], 1);
}

static void reversed_blocks_run_last_first(void **state)
{
    (void)state;
    simulated result = run_to(TS_END_FINISHED,
                              (simulation){TAKE_TICKET, .blocks = 5, .sim.order = TS_SIM_REVERSED});
    assert_memory_equal(result.data, ((uint32_t[]){4, 3, 2, 1, 0}), 5 * sizeof(uint32_t));
}

static void seeds_reach_every_order_of_three_lanes(void **state)
{
    (void)state;
    uint32_t seen = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        simulated result = run_to(
            TS_END_FINISHED, (simulation){TAKE_TICKET, .threads = 3, .sim = {TS_SIM_RANDOM, seed}});
        seen |= 1U << (3 * result.data[0] + result.data[1]);
    }
    assert_int_equal(__builtin_popcount(seen), 6);
}

static void a_seed_gives_one_run_at_every_detail(void **state)
{
    (void)state;
    simulation race = {LOCK TAKE_TICKET UNLOCK INCREMENT, .blocks = 3, .threads = 40};
    uint64_t previous = 0;
    for (size_t i = 0; i < TS_COUNT(orders); i++) {
        race.sim = orders[i];
        race.session.detail = TS_DETAIL_FULL;
        simulated first = run_to(TS_END_FINISHED, race);
        assert_true(first.history == run_to(TS_END_FINISHED, race).history);
        assert_true(first.history != previous);
        previous = first.history;
        while (race.session.detail++ < TS_DETAIL_OUTPUT)
            assert_memory_equal(first.data, run_to(TS_END_FINISHED, race).data, sizeof first.data);
    }
}

static void diverged_lanes_reconverge(void **state)
{
    (void)state;
    simulated result = run_to(
        TS_END_FINISHED,
        (simulation){"mov.u32 %r0, %t; L: setp.eq.u32 %p0, %r0, 0; @%p0 bra OUT; call count, ();"
                     "sub.u32 %r0, %r0, 1; bra L; OUT: activemask.b32 %r1; st.u32 [%own], %r1;",
                     ".global .u32 n; .func count() { red.global.add.u32 [n], 1; ret; }",
                     .threads = 32});
    for (int lane = 0; lane < 32; lane++)
        assert_int_equal(result.data[lane], UINT32_MAX);
}

static void lanes_of_one_warp_share_a_lock(void **state)
{
    (void)state;
    expect_in_every_order(
        (simulation){LOCK "membar.gl;" INCREMENT UNLOCK, .blocks = 3, .threads = 64}, 192);
}

// The count of tries makes each trip differ, so the loop cannot be proved idle.
static void a_lane_that_counts_its_tries_yields(void **state)
{
    (void)state;
    expect_in_every_order(
        (simulation){"setp.eq.u32 %p1, %t, 31; @%p1 bra SET; L: add.u32 %r1, %r1, 1;"
                     "ld.u32 %r0, [%data]; setp.eq.u32 %p0, %r0, 0; @%p0 bra L;"
                     "SET: st.u32 [%data], 7;",
                     .threads = 32},
        7);
}

static void blocks_can_wait_for_later_ones(void **state)
{
    (void)state;
    const char *bodies[] = {
        "red.add.u32 [%data], 1; L: ld.acquire.gpu.u32 %r0, [%data];"
        "setp.lt.u32 %p0, %r0, 100; @%p0 bra L;",
        "red.add.u32 [%data], 1; L: ld.acquire.gpu.u32 %r0, [%data]; add.u32 %r1, %r1, 1;"
        "setp.lt.u32 %p0, %r0, 100; @%p0 bra L;"};
    for (size_t i = 0; i < TS_COUNT(bodies); i++)
        expect_in_every_order((simulation){bodies[i], .blocks = 100}, 100);
}

static void deadlocks_say_who_waits_for_what(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {LOCK, "63 are in a loop that nothing will end"},
        {"L: bra L;", "64 are in a loop that nothing will end"},
        {"shr.u32 %r0, %t, 5; bar.sync %r0;", "64 are waiting at a barrier"},
        {"setp.eq.u32 %p0, %t, 0; @%p0 bar.warp.sync -1; bar.sync 0;",
         "1 is waiting for lanes of the same warp (thread 0 of block 0"},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++)
        for (size_t k = 0; k < TS_COUNT(orders); k++)
            assert_contains(
                run_to(TS_END_DEADLOCK, (simulation){cases[i][0], .threads = 64, .sim = orders[k]})
                    .message,
                cases[i][1]);
}

// Lane 0's own state never changes, yet the loop ends.
static void a_loop_that_others_end_is_no_deadlock(void **state)
{
    (void)state;
    expect_in_every_order((simulation){"mov.u32 %r1, 0; L: ld.volatile.u32 %r0, [%data];"
                                       "add.u32 %r1, %r1, %t; setp.gt.u32 %p0, %r1, 2000;"
                                       "vote.sync.any.pred %p0, %p0, 3; @!%p0 bra L;"
                                       "red.add.u32 [%data], 1;",
                                       .threads = 2},
                          2);
}

static void endless_work_ends_by_the_clock(void **state)
{
    (void)state;
    ts_session_options limit = {.detail = TS_DETAIL_OUTPUT, .max_seconds = 0.05};
    run_to(TS_END_TIME_OUT, (simulation){"L: add.u64 %d0, %d0, 1; bra L;", .session = limit});
    run_to(TS_END_TIME_OUT,
           (simulation){"call twice, (60);",
                        ".func twice(.reg .b32 %n) { .reg .pred %p; setp.eq.u32 %p, %n, 0; @%p ret;"
                        "sub.u32 %n, %n, 1; call twice, (%n); call twice, (%n); ret; }",
                        .session = limit});
}

// Goes through all schedules, depth first: `picks` says which of the ready threads goes next.
typedef struct search {
    uint32_t picks[16], options[16], depth;
} search;

static bool pick_one_thread(void *context, const ts_launch *launch,
                            const ts_sim_candidate *candidates, uint32_t count,
                            ts_sim_choice *choice)
{
    search *state = context;
    uint32_t option = 0;
    assert_true(state->depth < TS_COUNT(state->picks));
    for (uint32_t i = 0; i < count; i++) {
        TS_EACH_LANE (lane, candidates[i].mask) {
            assert_int_equal(ts_region_at(launch, candidates[i].addresses[lane]), 0);
            if (option++ == state->picks[state->depth])
                *choice = (ts_sim_choice){i, 1U << lane};
        }
    }
    state->options[state->depth++] = option;
    return true;
}

static void a_scheduler_can_enumerate_all_interleavings(void **state)
{
    (void)state;
    search walk = {0};
    simulation race = {INCREMENT, .blocks = 2, .threads = 2,
                       .sim.scheduler = {&walk, TS_SIM_STOP_AT_ACCESSES, pick_one_thread}};
    uint32_t runs_with_total[5] = {0}, runs = 0;
    do {
        walk.depth = 0;
        runs_with_total[run_to(TS_END_FINISHED, race).data[0]]++;
        runs++;
        while (walk.depth && ++walk.picks[walk.depth - 1] == walk.options[walk.depth - 1])
            walk.picks[--walk.depth] = 0;
    } while (walk.depth);
    assert_int_equal(runs, 2520);             // 8! / 2^4
    assert_int_equal(runs_with_total[4], 24); // one thread after another
    assert_true(runs_with_total[1] && runs_with_total[2] && runs_with_total[3]);
}

static bool pick_first(void *context, const ts_launch *launch, const ts_sim_candidate *candidates,
                       uint32_t count, ts_sim_choice *choice)
{
    (void)launch, (void)count;
    uint32_t *choices_left = context;
    *choice = (ts_sim_choice){0, candidates[0].mask};
    return (*choices_left)-- > 0;
}

static void a_scheduler_is_not_held_by_a_spinning_thread(void **state)
{
    (void)state;
    uint32_t choices_left = 20;
    simulation wait = {"setp.eq.u32 %p1, %t, 1; @%p1 bra SET; L: ld.u32 %r0, [%data];"
                       "setp.eq.u32 %p0, %r0, 0; @%p0 bra L; SET: st.u32 [%data], 7;",
                       .blocks = 2,
                       .sim.scheduler = {&choices_left, TS_SIM_STOP_AT_ACCESSES, pick_first}};
    assert_int_equal(run_to(TS_END_FINISHED, wait).data[0], 7);
    assert_in_range(choices_left, 10, 17);
    choices_left = 1; // and the usual order takes over
    assert_int_equal(run_to(TS_END_FINISHED, wait).data[0], 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_are_lost_as_on_a_gpu),
        cmocka_unit_test(reversed_blocks_run_last_first),
        cmocka_unit_test(seeds_reach_every_order_of_three_lanes),
        cmocka_unit_test(a_seed_gives_one_run_at_every_detail),
        cmocka_unit_test(diverged_lanes_reconverge),
        cmocka_unit_test(lanes_of_one_warp_share_a_lock),
        cmocka_unit_test(a_lane_that_counts_its_tries_yields),
        cmocka_unit_test(blocks_can_wait_for_later_ones),
        cmocka_unit_test(deadlocks_say_who_waits_for_what),
        cmocka_unit_test(a_loop_that_others_end_is_no_deadlock),
        cmocka_unit_test(endless_work_ends_by_the_clock),
        cmocka_unit_test(a_scheduler_can_enumerate_all_interleavings),
        cmocka_unit_test(a_scheduler_is_not_held_by_a_spinning_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
