// Uninstrumented, forced and held runs, and a device fault.
#include <stdlib.h>
#include <string.h>

#include "contract.h"

enum { BLOCKS = 4, THREADS = 40 };

static contract_result result, native;

static void probes_do_not_change_results(void **state)
{
    (void)state;
    const contract_launch launches[] = {
        {"variables", .threads = 32},
        {"phases", 3, 1024, .dynamic_shared = 4096},
        {"shuffles", .threads = 32},
        {"prints", .threads = 2},
        {"vectors", .threads = 32},
        {"heap_and_recursion", .threads = 11},
        {"grid_sync", 4, 64, .cooperative = true},
    };
    for (size_t i = 0; i < TS_COUNT(launches); i++) {
        contract_launch launch = launches[i];
        run_contract_kernel(open_test_gpu(&(ts_gpu_options){0}), &launch, &result);
        launch.options.detail = TS_DETAIL_OUTPUT;
        run_contract_kernel(open_test_gpu(&(ts_gpu_options){.uninstrumented = true}), &launch,
                            &native);
        assert_int_equal(native.ending, TS_END_FINISHED);
        assert_memory_equal(result.data, native.data, sizeof result.data);
        assert_string_equal(result.printed, native.printed);
        run_contract_kernel(open_test_gpu(&(ts_gpu_options){0}), &launch, &result);
        assert_memory_equal(result.data, native.data, sizeof result.data);
        assert_string_equal(result.printed, native.printed);
    }
}

static void find_sites(void *context, const ts_launch *launch, const ts_event *event)
{
    (void)launch;
    if (event->kind == TS_EVENT_LOAD || event->kind == TS_EVENT_STORE)
        ((uint32_t *)context)[event->kind == TS_EVENT_STORE] = event->site;
}

// Threads take turns in groups, last first. A group loads and then stores, so it adds just 1.
static void force_groups(const uint32_t sites[2], uint32_t blocks, uint32_t group)
{
    TS_VECTOR(ts_turn) turns = {0};
    for (uint32_t end = blocks * THREADS; end; end -= group)
        for (uint32_t step = 0; step < 2 * group; step++) {
            uint32_t global = end - 1 - step % group, thread = global % THREADS;
            TS_PUSH(turns, (ts_turn){0, sites[step / group], global / THREADS,
                                     thread / TS_WARP_SIZE, 1U << thread % TS_WARP_SIZE});
        }
    ts_gpu_options options = {.turns = turns.items, .turn_count = turns.count};
    run_contract_kernel(open_test_gpu(&options),
                        &(contract_launch){"lost_update", blocks, .threads = THREADS}, &result);
    free(turns.items);
}

static void a_forced_schedule_gives_the_predicted_value(void **state)
{
    (void)state;
    uint32_t sites[2];
    run_contract_kernel(
        open_test_gpu(&(ts_gpu_options){0}),
        &(contract_launch){"lost_update", .threads = 1, .observe = find_sites, .context = sites},
        &result);
    for (uint32_t group = 1; group <= 32; group *= 2) {
        force_groups(sites, BLOCKS, group);
        assert_string_equal(result.message, "");
        assert_int_equal(result.data[0], BLOCKS * THREADS / group);
    }
    force_groups(sites, 20000, 1);
    assert_contains(result.message, "may not all fit");
    force_groups((uint32_t[]){sites[1], sites[0]}, BLOCKS, 1);
    assert_contains(result.message, "left the schedule");
}

typedef struct usher {
    uint32_t running; // the one block that may go on; the last goes first
    bool others_moved;
} usher;

static bool may_begin_phase(void *context, uint32_t block, uint32_t phase)
{
    (void)phase;
    return block == ((usher *)context)->running;
}

static void follow_held_blocks(void *context, const ts_launch *launch, const ts_event *event)
{
    (void)launch;
    usher *usher = context;
    usher->others_moved |= event->kind != TS_EVENT_ENTER && event->block != usher->running;
    usher->running -= event->kind == TS_EVENT_BLOCK_END;
}

static void held_blocks_go_in_the_chosen_order(void **state)
{
    (void)state;
    usher usher = {.running = BLOCKS - 1};
    ts_gpu_options options = {.may_begin_phase = may_begin_phase, .context = &usher};
    run_contract_kernel(open_test_gpu(&options),
                        &(contract_launch){"phases", BLOCKS, 64, 256, .observe = follow_held_blocks,
                                           .context = &usher},
                        &result);
    assert_string_equal(result.message, "");
    assert_int_equal(result.events[TS_EVENT_RELEASE], 2 * BLOCKS);
    assert_false(usher.others_moved);
}

static void a_device_fault_keeps_the_trace(void **state)
{
    (void)state;
    run_contract_kernel(open_test_gpu(&(ts_gpu_options){0}),
                        &(contract_launch){"overflows_stack", .threads = 1}, &result);
    assert_int_equal(result.ending, TS_END_FAULT);
    assert_int_equal(result.events[TS_EVENT_CALL], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probes_do_not_change_results),
        cmocka_unit_test(a_forced_schedule_gives_the_predicted_value),
        cmocka_unit_test(held_blocks_go_in_the_chosen_order),
        cmocka_unit_test(a_device_fault_keeps_the_trace), // last: it poisons the process
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
