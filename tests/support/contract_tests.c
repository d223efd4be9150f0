// What both back ends promise, against values worked out by hand.
#include <stdlib.h>
#include <string.h>

#include "contract.h"

static ts_backend *(*open_backend)(void);
static contract_result result;

static void run(contract_launch launch, ts_ending ending)
{
    run_contract_kernel(open_backend(), &launch, &result);
    if (result.ending != ending)
        fail_msg("%s ended as %s: %s", launch.kernel, ts_ending_name(result.ending),
                 result.message);
}

static const char *const variable_names[] = {"chosen", "kept", "restored", "sum",
                                             "odd",    "half", "doubled"};
typedef double variable_table[TS_COUNT(variable_names)][TS_WARP_SIZE];

static void keep_variables(void *context, const ts_launch *launch, const ts_event *event)
{
    if (event->kind != TS_EVENT_VARIABLE)
        return;
    const ts_site *site = &launch->module->sites[event->site];
    const ts_variable *variable = &launch->module->variables[site->variable];
    for (size_t i = 0; i < TS_COUNT(variable_names); i++)
        if (!strcmp(variable->name, variable_names[i]))
            TS_EACH_LANE (lane, event->mask)
                (*(variable_table *)context)[i][lane] =
                    ts_value_number(variable->type, event->data + lane * site->width);
}

static void variables_follow_branches_and_loops(void **state)
{
    (void)state;
    variable_table last = {0};
    run((contract_launch){"variables", .threads = 32, .observe = keep_variables, .context = last},
        TS_END_FINISHED);
    for (int t = 0; t < 32; t++) {
        int chosen = t % 2 ? t + 100 : t % 4 ? 2 * t : 5;
        double expected[] = {chosen + t,
                             chosen,
                             chosen,
                             0x1p40 + t * (t - 1) * 0.5,
                             t % 2,
                             t / 2.0,
                             t % 4 == 2 ? 2 * t : 0};
        for (size_t i = 0; i < TS_COUNT(expected); i++)
            if (last[i][t] != expected[i])
                fail_msg("%s of thread %d is %g, not %g", variable_names[i], t, last[i][t],
                         expected[i]);
    }
}

static void count_last_stores(void *context, const ts_launch *launch, const ts_event *event)
{
    (void)launch;
    *(int *)context += event->kind == TS_EVENT_STORE && event->mask == UINT32_MAX;
}

static void a_warp_comes_together_after_branches_and_loops(void **state)
{
    (void)state;
    for (int optimize = 0; optimize < 2; optimize++) {
        int whole_stores = 0;
        run((contract_launch){"variables", 4, 64, .optimize = optimize,
                              .observe = count_last_stores, .context = &whole_stores},
            TS_END_FINISHED);
        assert_int_equal(whole_stores, 8);
    }
}

static void check_image(void *context, const ts_launch *launch, const ts_event *event)
{
    if (event->kind != TS_EVENT_RELEASE && event->kind != TS_EVENT_BLOCK_END)
        return;
    static const uint8_t bytes[] = {10, 20, 30, 40, 50};
    static const int cells[] = {6, 7, 8}, last = 1023;
    for (uint32_t i = 0; event->data && launch->regions[i].space == TS_SPACE_SHARED; i++) {
        const ts_region *region = &launch->regions[i];
        const uint8_t *found = event->data + region->shared_offset;
        *(int *)context +=
            (!strcmp(region->name, "bytes") && !memcmp(found, bytes, sizeof bytes)) ||
            (!strcmp(region->name, "cells") && !memcmp(found, cells, sizeof cells)) ||
            (!strcmp(region->name, "ring") &&
             !memcmp(found + last * sizeof last, &last, sizeof last));
    }
}

static void full_blocks_are_read_back_after_thread_0_has_left(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        int right_images = 0;
        ts_detail detail = variant % 3;
        run((contract_launch){"phases", 3, 1024, 4096, .optimize = variant == 3,
                              .options.detail = detail, .observe = check_image,
                              .context = &right_images},
            TS_END_FINISHED);
        assert_int_equal(result.data[2048 + 1023], 1 + 1 + 8);
        assert_int_equal(result.events[TS_EVENT_RELEASE], detail == TS_DETAIL_OUTPUT ? 0 : 6);
        assert_int_equal(result.events[TS_EVENT_BLOCK_END], detail == TS_DETAIL_OUTPUT ? 0 : 3);
        assert_int_equal(right_images, detail == TS_DETAIL_FULL ? 9 * 3 : 0);
    }
}

static void untraced_blocks_still_run(void **state)
{
    (void)state;
    run((contract_launch){"phases", 3, 1024, 4096, .traces_first_block_only = true},
        TS_END_FINISHED);
    assert_int_equal(result.data[2048 + 1], 2 + 1 + 8);
    assert_int_equal(result.lanes[TS_EVENT_EXIT], 1024);
}

static void lanes_meet_at_different_barriers(void **state)
{
    (void)state;
    run((contract_launch){"split_barrier", .threads = 64}, TS_END_FINISHED);
    assert_int_equal(result.data[62], 63);
    assert_int_equal(result.data[63], -62);
    assert_int_equal(result.events[TS_EVENT_RELEASE], 1);
}

static void a_named_barrier_opens_by_count(void **state)
{
    (void)state;
    run((contract_launch){"named_barrier", .threads = 96}, TS_END_FINISHED);
    assert_int_equal(result.data[63], 93);
    assert_int_equal(result.events[TS_EVENT_RELEASE], 1);
}

static void check_atomic_order(void *context, const ts_launch *launch, const ts_event *event)
{
    if (event->kind != TS_EVENT_ATOMIC)
        return;
    int *total = context, lanes = __builtin_popcount(event->mask), found, after;
    TS_EACH_LANE (lane, event->mask) {
        memcpy(&found, event->data + lane * sizeof found, sizeof found);
        memcpy(&after, event->after + lane * sizeof after, sizeof after);
        assert_in_range(found, *total, *total + lanes - 1);
        assert_int_equal(after, *total + lanes);
    }
    assert_string_equal(launch->regions[event->region].name, "total");
    assert_int_not_equal(launch->module->sites[event->origin].location.line, 0);
    *total += lanes;
}

static void atomics_are_logged_in_their_real_order(void **state)
{
    (void)state;
    int total = 3;
    run((contract_launch){"atomics", 40, 100, .observe = check_atomic_order, .context = &total},
        TS_END_FINISHED);
    assert_int_equal(total, 4003);
}

static void a_spin_lock_makes_progress(void **state)
{
    (void)state;
    run((contract_launch){"spin_lock", 2, 40}, TS_END_FINISHED);
    assert_int_equal(result.data[1], 81);
}

static void check_shuffle_source(void *context, const ts_launch *launch, const ts_event *event)
{
    if (event->kind == TS_EVENT_WARP && event->mask & 1 &&
        !strcmp(launch->module->sites[event->site].operation, "down"))
        *(int64_t *)context += ts_lane_offset(&event->offsets, 0);
}

static void shuffles_name_their_source(void **state)
{
    (void)state;
    int64_t sources = 0;
    run((contract_launch){"shuffles", .threads = 32, .observe = check_shuffle_source,
                          .context = &sources},
        TS_END_FINISHED);
    assert_int_equal(result.data[0], 496 + 5);
    assert_int_equal(sources, 16 + 8 + 4 + 2 + 1);
}

static void printf_is_formatted_in_lane_order(void **state)
{
    (void)state;
    run((contract_launch){"prints", .threads = 2}, TS_END_FINISHED);
    assert_string_equal(result.printed, "0  1.50 ab 1099511627776 z|ff |end%\n"
                                        "1  1.50 ac 1099511627776 z|ff |end%\n");
}

static void name_bad_access(void *context, const ts_launch *launch, const ts_event *event)
{
    if (event->kind != TS_EVENT_BAD_ACCESS)
        return;
    if (event->region < launch->region_count)
        ts_region_cell_name(&launch->regions[event->region], ts_lane_offset(&event->offsets, 0),
                            sizeof(int), context);
    else
        ts_buffer_printf(context, event->region == TS_REGION_LOCAL ? "stack" : "nowhere");
    ts_buffer_printf(context, event->fault == TS_FAULT_MISALIGNED ? " askew " : " ");
}

static void bad_accesses_are_named_and_skipped(void **state)
{
    (void)state;
    ts_buffer names = {0};
    run((contract_launch){"strays", .threads = 1, .observe = name_bad_access, .context = &names},
        TS_END_FINISHED);
    assert_string_equal(ts_buffer_text(&names),
                        "first[8] first[9] stack data[4104] data[0] askew nowhere ");
    assert_memory_equal(result.data, ((int[]){42, 0, 0}), 3 * sizeof(int));
    free(names.data);
}

static void check_loaded_cells(void *context, const ts_launch *launch, const ts_event *event)
{
    if (event->kind != TS_EVENT_LOAD)
        return;
    uint32_t width = launch->module->sites[event->site].width;
    TS_EACH_LANE (lane, event->mask) {
        int last;
        memcpy(&last, event->data + (lane + 1) * width - sizeof last, sizeof last);
        assert_int_equal(last, (ts_lane_offset(&event->offsets, lane) + width) / sizeof last - 1);
        ++*(int *)context;
    }
}

static void scattered_vectors_carry_their_values(void **state)
{
    (void)state;
    int checked = 0;
    run((contract_launch){"vectors", .threads = 32, .observe = check_loaded_cells,
                          .context = &checked},
        TS_END_FINISHED);
    assert_int_equal(checked, 32);
    assert_int_equal(result.data[512], 3 | (28 + 31) << 16);
}

static void a_long_log_loses_nothing(void **state)
{
    (void)state;
    int checked = 0;
    run((contract_launch){"many_events", 300, 256, .observe = check_loaded_cells,
                          .context = &checked},
        TS_END_FINISHED);
    assert_int_equal(checked, 300 * 256 * 100);
    assert_int_equal(result.data[1024], 4950);
}

static void the_heap_and_recursion_work(void **state)
{
    (void)state;
    run((contract_launch){"heap_and_recursion", .threads = 11}, TS_END_FINISHED);
    assert_int_equal(result.data[10], 55);
    assert_int_equal(result.events[TS_EVENT_BAD_ACCESS], 0);
    assert_int_equal(result.lanes[TS_EVENT_CALL], result.lanes[TS_EVENT_RETURN]);
}

static void grid_sync_finds_its_workspace(void **state)
{
    (void)state;
    run((contract_launch){"grid_sync", 4, 64, .cooperative = true}, TS_END_FINISHED);
    assert_int_equal(result.data[256], -255);
    assert_int_equal(result.events[TS_EVENT_BAD_ACCESS], 0);
}

static void a_warp_keeps_meeting_a_lane_that_falls_behind(void **state)
{
    (void)state;
    for (uint32_t variant = 0; variant < 8; variant++) {
        uint32_t threads = variant & 4 ? 96 : 32;
        run((contract_launch){"straggler", 8, threads, .cooperative = true, .optimize = variant & 2,
                              .options.detail = variant & 1},
            TS_END_FINISHED);
        assert_int_equal(result.data[0], 8 * threads / 32 * 24);
        assert_int_equal(result.data[1], 1 + 8 * threads * 24);
    }
}

static void a_parameter_can_be_read_through_its_address(void **state)
{
    (void)state;
    run((contract_launch){"grid_constant", .threads = 1}, TS_END_FINISHED);
    assert_int_equal(result.data[0], 7);
    assert_int_equal(result.events[TS_EVENT_LOAD], 1);
}

static void an_assertion_ends_the_launch(void **state)
{
    (void)state;
    run((contract_launch){"asserts", .threads = 4}, TS_END_ABORTED);
    assert_contains(result.message, "data[threadIdx.x] < 3");
    assert_int_equal(result.lanes[TS_EVENT_ABORT], 1);
}

static void an_endless_loop_ends_by_budget_or_time(void **state)
{
    (void)state;
    run((contract_launch){"endless", 2, 64, .options.max_events = 5000}, TS_END_BUDGET);
    assert_true(result.events[TS_EVENT_LINE] > 1000);
    run((contract_launch){"endless", 2, 64,
                          .options = {.detail = TS_DETAIL_CHECK, .max_seconds = 0.3}},
        TS_END_TIME_OUT);
}

static void too_large_a_block_is_refused(void **state)
{
    (void)state;
    run((contract_launch){"variables", .threads = 1025}, TS_END_REFUSED);
    assert_contains(result.message, "limit of 1024");
}

static void a_deadlock_keeps_its_arrivals(void **state)
{
    (void)state;
    run((contract_launch){"deadlock", .threads = 64}, TS_END_DEADLOCK);
    assert_int_equal(result.lanes[TS_EVENT_ARRIVE], 64);
}

int run_contract_tests(ts_backend *(*open)(void))
{
    open_backend = open;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_follow_branches_and_loops),
        cmocka_unit_test(a_warp_comes_together_after_branches_and_loops),
        cmocka_unit_test(full_blocks_are_read_back_after_thread_0_has_left),
        cmocka_unit_test(untraced_blocks_still_run),
        cmocka_unit_test(lanes_meet_at_different_barriers),
        cmocka_unit_test(a_named_barrier_opens_by_count),
        cmocka_unit_test(atomics_are_logged_in_their_real_order),
        cmocka_unit_test(a_spin_lock_makes_progress),
        cmocka_unit_test(shuffles_name_their_source),
        cmocka_unit_test(printf_is_formatted_in_lane_order),
        cmocka_unit_test(bad_accesses_are_named_and_skipped),
        cmocka_unit_test(scattered_vectors_carry_their_values),
        cmocka_unit_test(a_long_log_loses_nothing),
        cmocka_unit_test(the_heap_and_recursion_work),
        cmocka_unit_test(grid_sync_finds_its_workspace),
        cmocka_unit_test(a_warp_keeps_meeting_a_lane_that_falls_behind),
        cmocka_unit_test(a_parameter_can_be_read_through_its_address),
        cmocka_unit_test(an_assertion_ends_the_launch),
        cmocka_unit_test(an_endless_loop_ends_by_budget_or_time),
        cmocka_unit_test(too_large_a_block_is_refused),
        cmocka_unit_test(a_deadlock_keeps_its_arrivals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
