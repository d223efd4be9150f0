// Simulates the GPU's recordings again, in every order, and compares each thread's events and
// values, and all outputs. record_kernels.py makes the recordings.
#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/job.h"
#include "sim/sim.h"
#include "testing.h"

enum { THREADS = 128, RANDOM_ORDERS = 2, STACK_REACH = 1 << 20 };

// A run as text: a line for each event of each thread.
typedef struct story {
    const ts_launch *launch;
    ts_buffer threads[THREADS], output;
    uint32_t output_allocation;
    uint64_t stack; // an address in it
} story;

// Addresses differ between machines, so a pointer is told by what it points into.
static void tell_word(const story *run, uint64_t word, ts_buffer *text)
{
    const ts_launch *launch = run->launch;
    uint32_t region = ts_region_at(launch, word);
    if (region == TS_NONE)
        region = ts_region_at(launch, word - 1);
    if (region != TS_NONE)
        ts_buffer_printf(text, " &%s+%" PRIu64, launch->regions[region].name,
                         word - launch->regions[region].address);
    else if (run->stack && word - run->stack + STACK_REACH < 2ULL * STACK_REACH)
        ts_buffer_printf(text, " &stack");
    else
        ts_buffer_printf(text, " %" PRIx64, word);
}

static void tell_value(const story *run, const uint8_t *bytes, uint32_t size, ts_buffer *text)
{
    for (uint32_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, TS_MIN(size - at, sizeof word));
        tell_word(run, word, text);
    }
}

static bool holds_functions(const ts_region *region)
{
    return strcmp(region->name, "steps") == 0;
}

static void tell_event(const story *run, const ts_event *event, unsigned lane, ts_buffer *text)
{
    const ts_site *site = &run->launch->module->sites[event->site];
    const ts_region *region =
        event->region < TS_REGION_LOCAL ? &run->launch->regions[event->region] : NULL;
    ts_buffer_printf(text, "%s at site %u, line %u", ts_event_kind_name(event->kind), event->site,
                     run->launch->module->sites[event->origin].location.line);
    if (region)
        ts_buffer_printf(text, " %s", region->name);
    if (region || event->kind == TS_EVENT_WARP)
        ts_buffer_printf(text, "[%" PRId64 "]", ts_lane_offset(&event->offsets, lane));
    if (event->kind == TS_EVENT_ARRIVE)
        ts_buffer_printf(text, " %u of %u", event->barrier, event->barrier_threads);
    if (event->kind == TS_EVENT_PRINT)
        ts_buffer_add(text, event->data, event->size);
    else if (event->data && !(region && holds_functions(region)))
        tell_value(run, event->data + (size_t)lane * site->width, site->width, text);
    if (event->after)
        tell_value(run, event->after + (size_t)lane * site->width, site->width, text);
    ts_buffer_printf(text, "\n");
}

static bool is_on_line(const ts_module *module, const ts_event *event, const char *code)
{
    ts_location at = module->sites[event->origin].location;
    size_t length;
    const char *line = ts_source_line(&module->sources[at.source], at.line, &length);
    const char *found = length ? strstr(line, code) : NULL;
    return found && found < line + length;
}

// Chance decides how often a block polls in a grid sync, and which warp of a wide tile comes last
// and does the work. What follows from these lines still has to agree.
static bool depends_on_timing(const ts_module *module, const ts_event *event)
{
    return is_on_line(module, event, "grid.sync()") ||
           is_on_line(module, event, "reduce(both_warps");
}

static void take_event(void *context, const ts_event *event)
{
    story *run = context;
    if (event->site == TS_NONE || depends_on_timing(run->launch->module, event))
        return;
    if (!run->stack && (event->kind == TS_EVENT_ENTER || event->region == TS_REGION_LOCAL))
        run->stack = (uint64_t)ts_lane_offset(&event->offsets, __builtin_ctz(event->mask));
    uint32_t first = event->block * run->launch->block.x + event->warp * TS_WARP_SIZE;
    TS_EACH_LANE (lane, event->mask)
        tell_event(run, event, lane, &run->threads[first + lane]);
}

static void begin_launch(void *context, const ts_launch *launch)
{
    story *run = context;
    run->launch = launch;
    assert_int_equal(ts_volume(launch->grid) * ts_volume(launch->block), THREADS);
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (strcmp(launch->regions[i].name, "out") == 0)
            run->output_allocation = launch->regions[i].allocation;
}

static void take_transfer(void *context, const ts_transfer *transfer)
{
    story *run = context;
    if (transfer->kind == TS_TRANSFER_READBACK && transfer->allocation == run->output_allocation)
        ts_buffer_add(&run->output, transfer->bytes, transfer->size);
}

static void end_launch(void *context, const ts_status *status)
{
    (void)context;
    if (status->ending != TS_END_FINISHED)
        fail_msg("%s: %s", ts_ending_name(status->ending), status->message);
}

static ts_sink listen(story *run)
{
    return (ts_sink){.context = run,
                     .launch_begin = begin_launch,
                     .event = take_event,
                     .transfer = take_transfer,
                     .launch_end = end_launch};
}

static void forget(story *run)
{
    for (size_t i = 0; i < THREADS; i++)
        free(run->threads[i].data);
    free(run->output.data);
}

static void compare_exactly(const story *real, const story *simulated)
{
    for (size_t thread = 0; thread < THREADS; thread++) {
        const char *a = real->threads[thread].data, *b = simulated->threads[thread].data;
        assert_true(a && b);
        for (size_t step = 0; *a || *b; step++) {
            int a_length = (int)strcspn(a, "\n"), b_length = (int)strcspn(b, "\n");
            if (a_length != b_length || memcmp(a, b, (size_t)a_length) != 0)
                fail_msg("thread %zu, event %zu:\n      GPU: %.*s\nsimulator: %.*s", thread, step,
                         a_length, a, b_length, b);
            a += a_length + 1, b += b_length + 1;
        }
    }
    assert_memory_equal(real->output.data, simulated->output.data, real->output.size);
}

static void compare_roughly(const story *real, const story *simulated)
{
    const float *a = (const float *)real->output.data, *b = (const float *)simulated->output.data;
    for (size_t i = 0; i < real->output.size / sizeof(float); i++)
        if (!(fabsf(a[i] - b[i]) <= fabsf(a[i]) * 0x1p-21F))
            fail_msg("out[%zu] is %a, not %a", i, b[i], a[i]);
}

static void simulate(const ts_job *job, ts_sim_options options, story *run)
{
    ts_error error = {0};
    ts_sink sink = listen(run);
    ts_backend *backend = ts_sim_open(&options);
    ts_session *session = ts_session_open(backend, &(ts_session_options){0}, &sink);
    assert_succeeded(ts_job_run(job, NULL, session, &error), &error);
    ts_session_close(session);
    backend->close(backend);
}

static void matches_the_gpu(void **state)
{
    const char *path = *state;
    ts_error error = {0};
    ts_recording *recording = ts_recording_open(path, &error);
    assert_succeeded(recording, &error);
    assert_int_equal(ts_recording_run(recording, 0)->info.backend, TS_BACKEND_GPU);
    story real = {0};
    ts_sink sink = listen(&real);
    ts_recording_play(recording, 0, &sink);
    assert_true(real.output.size > 0);

    ts_job *job = ts_job_from_recording(recording, 0, NULL, &error);
    assert_succeeded(job, &error);
    for (uint64_t i = 0; i < TS_SIM_RANDOM + RANDOM_ORDERS; i++) {
        story simulated = {0};
        simulate(job, (ts_sim_options){.order = TS_MIN(i, TS_SIM_RANDOM), .seed = i}, &simulated);
        assert_int_equal(simulated.output.size, real.output.size);
        (strstr(path, "approximate") ? compare_roughly : compare_exactly)(&real, &simulated);
        forget(&simulated);
    }
    forget(&real);
    ts_job_free(job);
    ts_recording_close(recording);
}

int main(void)
{
    glob_t found;
    assert_int_equal(glob("tests/sim/recorded/*.tstep", 0, NULL, &found), 0);
    int failures = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const struct CMUnitTest tests[] = {{.name = found.gl_pathv[i],
                                            .test_func = matches_the_gpu,
                                            .initial_state = found.gl_pathv[i]}};
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    globfree(&found);
    return failures;
}
