// The timeline against known values, and against runs that are made to differ from their events.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runs.h"
#include "trace/timeline.h"

#define UNWRITTEN (-999)
#define KIND(name) (1U << TS_EVENT_##name)

typedef struct opened {
    ts_recording *recording;
    ts_timeline *timeline;
    const ts_launch *launch;
} opened;

static opened open_run(ts_recording *recording)
{
    ts_timeline *timeline = ts_timeline_open(recording, 0, 0);
    return (opened){recording, timeline, &ts_timeline_launch(timeline)->launch};
}

static void close_run(opened run)
{
    assert_null(ts_recording_damage(run.recording));
    ts_timeline_close(run.timeline);
    ts_recording_close(run.recording);
}

static uint32_t region_named(opened run, const char *name)
{
    uint32_t region = 0;
    while (strcmp(run.launch->regions[region].name, name) != 0)
        assert_true(++region < run.launch->region_count);
    return region;
}

static int cell(opened run, const char *name, uint32_t block, uint64_t index)
{
    int value;
    bool written[sizeof value];
    ts_timeline_read(run.timeline, region_named(run, name), block, index * sizeof value,
                     sizeof value, (uint8_t *)&value, written);
    return written[0] ? value : UNWRITTEN;
}

static int variable(opened run, uint32_t thread, const char *name, size_t element)
{
    uint32_t index = 0;
    while (strcmp(run.launch->module->variables[index].name, name) != 0)
        assert_true(++index < run.launch->module->variable_count);
    int values[8];
    bool written[sizeof values];
    ts_timeline_variable(run.timeline, 0, thread, index, (uint8_t *)values, written);
    return written[element * sizeof(int)] ? values[element] : UNWRITTEN;
}

// Goes on to a thread's next event of some kinds, in block 0.
static uint64_t go_to_next(opened run, uint32_t thread, uint32_t kinds)
{
    uint64_t step = ts_timeline_find(run.timeline, ts_timeline_step(run.timeline),
                                     &(ts_search){.thread = thread, .kinds = kinds});
    assert_true(step != TS_NO_STEP);
    ts_timeline_seek(run.timeline, step);
    return step;
}

static void variables_hold_what_the_source_says(void **state)
{
    (void)state;
    opened run = open_run(simulate(KERNELS, (ts_target_options){EVERYTHING}));
    while (ts_timeline_thread(run.timeline, 0, 3).depth < 5)
        go_to_next(run, 3, KIND(ENTER));
    assert_int_equal(variable(run, 3, "product", 0), UNWRITTEN);
    const int factorials[] = {1, 2, 6};
    for (size_t i = 0; i < TS_COUNT(factorials); i++) {
        go_to_next(run, 3, KIND(RETURN));
        assert_int_equal(variable(run, 3, "n", 0), i + 2);
        assert_int_equal(variable(run, 3, "product", 0), UNWRITTEN);
        while (variable(run, 3, "below", 0) != factorials[i])
            go_to_next(run, 3, KIND(VARIABLE));
    }
    ts_timeline_seek(run.timeline, UINT64_MAX);
    assert_int_equal(ts_timeline_thread(run.timeline, 0, 3).status, TS_THREAD_EXITED);
    assert_int_equal(variable(run, 3, "own", 2), 5);
    assert_int_equal(variable(run, 3, "own", 3), UNWRITTEN);
    assert_int_equal(variable(run, 3, "neighbour", 0), 1 + 2);
    assert_int_equal(variable(run, 3, "n", 0), UNWRITTEN);
    assert_int_equal(cell(run, "tile", 1, 3), 24);
    assert_int_equal(cell(run, "tile", 1, 40), UNWRITTEN);
    assert_int_equal(cell(run, "data", 0, 120), UNWRITTEN);
    assert_int_equal(cell(run, "total", 0, 0), 120);
    close_run(run);
}

static void threads_diverge_and_wait_for_their_warp(void **state)
{
    (void)state;
    opened run = open_run(simulate(KERNELS, (ts_target_options){EVERYTHING}));
    go_to_next(run, 1, KIND(PRINT));
    assert_true(ts_timeline_thread(run.timeline, 0, 1).diverged);
    assert_false(ts_timeline_thread(run.timeline, 0, 0).diverged);
    close_run(run);

    run = open_run(simulate(KERNELS, (ts_target_options){EVERYTHING, SEED(2)}));
    uint32_t arrived = 0;
    while (arrived != UINT32_MAX) {
        ts_event event;
        assert_true(ts_timeline_event(run.timeline, go_to_next(run, TS_NONE, KIND(WARP)), &event));
        arrived |= event.mask;
        TS_EACH_LANE (lane, arrived) {
            assert_int_equal(ts_timeline_thread(run.timeline, 0, lane).status,
                             arrived == UINT32_MAX ? TS_THREAD_RUNNING : TS_THREAD_AT_WARP_SYNC);
        }
    }
    close_run(run);
}

static uint64_t find_slowly(ts_timeline *timeline, uint64_t from, const ts_search *search)
{
    ts_event event;
    int64_t way = search->backwards ? -1 : 1;
    for (uint64_t step = from + way; ts_timeline_event(timeline, step, &event); step += way) {
        bool has_thread = search->thread == TS_NONE || event.site == TS_NONE ||
                          (event.warp == search->thread / TS_WARP_SIZE &&
                           event.mask >> search->thread % TS_WARP_SIZE & 1);
        if ((search->block == TS_NONE || search->block == event.block) && has_thread &&
            (!search->kinds || search->kinds >> event.kind & 1))
            return step;
    }
    return TS_NO_STEP;
}

static void searches_agree_with_looking_at_every_step(void **state)
{
    (void)state;
    opened run = open_run(simulate(KERNELS, (ts_target_options){EVERYTHING, SEED(3)}));
    uint64_t random = 3, last = ts_timeline_last_step(run.timeline);
    for (int i = 0; i < 1000; i++) {
        ts_search search = {.backwards = next_random(&random) % 2};
        search.block = next_random(&random) % 5 - 1;
        search.thread = next_random(&random) % 2 ? TS_NONE : next_random(&random) % 40;
        search.kinds = (1U << next_random(&random) % (TS_EVENT_KIND_COUNT + 1)) / 2;
        uint64_t from = next_random(&random) % (last + 2);
        assert_int_equal(ts_timeline_find(run.timeline, from, &search),
                         find_slowly(run.timeline, from, &search));
    }
    close_run(run);
}

static void phases_printf_and_history_are_listed(void **state)
{
    (void)state;
    opened run = open_run(simulate(KERNELS, (ts_target_options){EVERYTHING}));
    ts_block_span span = ts_timeline_block(run.timeline, 0);
    assert_true(span.ended);
    assert_int_equal(span.phase_count, 2);
    assert_int_equal(span.phase_ends[0], go_to_next(run, TS_NONE, KIND(RELEASE)));
    assert_int_equal(span.phase_ends[1], span.last_step);
    assert_int_equal(ts_timeline_block(run.timeline, 3).last_step, 0);

    size_t count;
    const ts_printed *printed = ts_timeline_printed(run.timeline, &count);
    assert_int_equal(count, 9);
    for (size_t i = 0; i < count; i++) {
        char *text = ts_format("block %u thread %u\n", printed[i].block, printed[i].thread);
        assert_string_equal(printed[i].text, text);
        free(text);
    }

    ts_touch *touches =
        ts_timeline_history(run.timeline, region_named(run, "total"), 0, 0, 4, true, &count);
    assert_int_equal(count, 120);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(touches[i].value[0], i + 1);
    free(touches);
    touches = ts_timeline_history(run.timeline, region_named(run, "tile"), 2, 12, 4, false, &count);
    assert_int_equal(count, 2);
    assert_true(touches[0].kind == TS_EVENT_STORE && touches[0].thread == 3);
    assert_true(touches[1].kind == TS_EVENT_LOAD && touches[1].thread == 2);
    assert_int_equal(touches[1].value[0], 24);
    free(touches);
    close_run(run);
}

// Stands in for hardware that disagrees with its own log: every byte that is read back is 7.
static struct {
    ts_sink writer;
    uint8_t sevens[256];
} contrary;

static void contrary_begin(void *context, const ts_run_info *info)
{
    ts_run_info changed = *info;
    changed.backend = TS_BACKEND_GPU;
    contrary.writer.run_begin(context, &changed);
}

static void contrary_event(void *context, const ts_event *event)
{
    ts_event changed = *event;
    if (event->kind == TS_EVENT_RELEASE)
        changed.data = contrary.sevens;
    contrary.writer.event(context, &changed);
}

static void contrary_transfer(void *context, const ts_transfer *transfer)
{
    ts_transfer changed = *transfer;
    if (transfer->kind == TS_TRANSFER_READBACK)
        changed.bytes = contrary.sevens;
    contrary.writer.transfer(context, &changed);
}

static opened open_contrary_run(ts_target_options options)
{
    int descriptor = scratch_file();
    ts_writer *writer = ts_writer_open(descriptor);
    ts_sink sink = contrary.writer = ts_writer_sink(writer);
    memset(contrary.sevens, 7, sizeof contrary.sevens);
    sink.run_begin = contrary_begin;
    sink.event = contrary_event;
    sink.transfer = contrary_transfer;
    simulate_into(KERNELS, options, &sink);
    assert_true(ts_writer_close(writer, &(ts_error){0}));
    return open_run(ts_recording_follow(descriptor));
}

#define CONFLICT(data)                                                                             \
    .launch = {                                                                                    \
        .kernel = "conflict", .grid = {1, 1, 1}, .block = {64, 1, 1}, .arguments = TEXTS(data)}

static void readbacks_win_over_events(void **state)
{
    (void)state;
    opened run = open_contrary_run((ts_target_options){CONFLICT("data=uninit:4")});
    uint64_t release = go_to_next(run, TS_NONE, KIND(RELEASE));
    assert_int_equal(cell(run, "cell", 0, 0), 0x07070707);
    ts_timeline_seek(run.timeline, release - 1);
    assert_int_equal(cell(run, "cell", 0, 0), 1);
    ts_timeline_seek(run.timeline, ts_timeline_last_step(run.timeline) - 1);
    assert_int_equal(cell(run, "data", 0, 1), 1);
    ts_timeline_seek(run.timeline, ts_timeline_last_step(run.timeline));
    assert_int_equal(cell(run, "data", 0, 1), 0x07070707);
    assert_int_equal(cell(run, "data", 0, 2), UNWRITTEN);
    close_run(run);
}

static void a_gpu_log_proves_no_order_between_warps_without_a_barrier(void **state)
{
    (void)state;
    ts_target_options options = {CONFLICT("data=uninit:4")};
    opened run = open_contrary_run(options);
    uint64_t store = go_to_next(run, 0, KIND(STORE));
    ts_timeline_seek(run.timeline, 0);
    uint64_t racing_load = go_to_next(run, 32, KIND(LOAD));
    uint64_t later_load = go_to_next(run, 33, KIND(LOAD));
    assert_int_equal(ts_timeline_unordered_with(run.timeline, store), racing_load);
    assert_int_equal(ts_timeline_unordered_with(run.timeline, racing_load), store);
    assert_int_equal(ts_timeline_unordered_with(run.timeline, later_load), TS_NO_STEP);
    close_run(run);

    run = open_run(simulate(KERNELS, options));
    assert_int_equal(ts_timeline_unordered_with(run.timeline, store), TS_NO_STEP);
    close_run(run);
}

static void a_buffer_of_several_parts_reads_across_them(void **state)
{
    (void)state;
    enum { COUNT = 700000 };
    opened run = open_run(simulate(KERNELS, (ts_target_options){CONFLICT("data=iota:700000")}));
    int *values = ts_alloc(COUNT, sizeof *values);
    bool *written = ts_alloc(COUNT, sizeof *values);
    for (int at_end = 0; at_end < 2; at_end++) {
        ts_timeline_seek(run.timeline, at_end ? UINT64_MAX : 0);
        ts_timeline_read(run.timeline, region_named(run, "data"), 0, 0, COUNT * sizeof *values,
                         (uint8_t *)values, written);
        assert_null(memchr(written, false, COUNT * sizeof *values));
        for (int i = 2; i < COUNT; i++)
            assert_int_equal(values[i], i);
    }
    free(values);
    free(written);
    close_run(run);
}

static void blocks_that_were_dropped_from_memory_are_worked_out_again(void **state)
{
    (void)state;
    ts_target_options options = {ROUNDS(2)};
    options.launch.grid.x = 1100;
    opened run = open_run(simulate(KERNELS, options));
    ts_timeline_seek(run.timeline, UINT64_MAX);
    for (uint32_t visit = 0; visit < 2 * options.launch.grid.x; visit++) {
        uint32_t block = visit % options.launch.grid.x;
        assert_int_equal(cell(run, "tile", block, 2), 2 * 5 * 3 + block);
    }
    close_run(run);
}

static void a_timeline_follows_a_growing_file(void **state)
{
    (void)state;
    ts_buffer bytes = simulate_to_bytes(KERNELS, (ts_target_options){ROUNDS(100)});
    opened whole = open_run(simulate(KERNELS, (ts_target_options){ROUNDS(100)})), growing = {0};
    int descriptor = scratch_file(), times_compared = 0;
    ts_recording *recording = ts_recording_follow(dup(descriptor));
    for (size_t done = 0, size; done < bytes.size; done += size) {
        size = TS_MIN(done < 40 ? 1 : 700, bytes.size - done);
        assert_true(ts_write_all(descriptor, bytes.data + done, size));
        if (!ts_recording_refresh(recording) || !ts_recording_run(recording, 0)->launch_count)
            continue;
        growing = growing.timeline ? growing : open_run(recording);
        ts_timeline_seek(growing.timeline, UINT64_MAX);
        ts_timeline_seek(whole.timeline, ts_timeline_step(growing.timeline));
        assert_int_equal(cell(growing, "tile", 1, 9), cell(whole, "tile", 1, 9));
        assert_int_equal(cell(growing, "data", 0, 70), cell(whole, "data", 0, 70));
        assert_true(ts_timeline_block(growing.timeline, 2).phase_count <= 201);
        times_compared++;
    }
    assert_true(times_compared > 3);
    assert_int_equal(ts_timeline_block(growing.timeline, 2).phase_count, 201);
    assert_int_equal(ts_timeline_launch(growing.timeline)->status.ending, TS_END_FINISHED);
    close(descriptor);
    free(bytes.data);
    close_run(growing);
    close_run(whole);
}

int main(void)
{
    require_nvcc();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_hold_what_the_source_says),
        cmocka_unit_test(threads_diverge_and_wait_for_their_warp),
        cmocka_unit_test(searches_agree_with_looking_at_every_step),
        cmocka_unit_test(phases_printf_and_history_are_listed),
        cmocka_unit_test(readbacks_win_over_events),
        cmocka_unit_test(a_gpu_log_proves_no_order_between_warps_without_a_barrier),
        cmocka_unit_test(a_buffer_of_several_parts_reads_across_them),
        cmocka_unit_test(blocks_that_were_dropped_from_memory_are_worked_out_again),
        cmocka_unit_test(a_timeline_follows_a_growing_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
