// The timeline, sought in random order, against a plain replay of one thread at a time.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runs.h"
#include "trace/timeline.h"

enum { MOMENTS = 60, MAX_DEPTH = 8, MAX_VARIABLES = 64, MAX_BYTES = 128, MAX_REGION = 4096 };
enum { BLOCKS = 3, THREADS = 64, REGIONS = 16 };

typedef struct small_memory {
    uint8_t bytes[MAX_BYTES];
    bool written[MAX_BYTES];
} small_memory;

typedef struct memory {
    uint8_t bytes[MAX_REGION];
    bool written[MAX_REGION];
} memory;

typedef struct call {
    uint32_t function, site;
    int64_t frame_address;
    small_memory frame, variables[MAX_VARIABLES];
} call;

typedef struct thread {
    ts_thread_status status;
    uint64_t step;
    uint32_t site, depth, open_calls, depth_at_call[2 * MAX_DEPTH];
    call calls[MAX_DEPTH];
} thread;

typedef struct model {
    const ts_launch *launch;
    uint64_t step, moments[MOMENTS];
    ts_buffer expected[MOMENTS];
    memory allocations[REGIONS], shared[BLOCKS][REGIONS];
    thread threads[BLOCKS][THREADS];
} model;

#define STORE(to, offset, values, size)                                                            \
    (assert_true((uint64_t)(offset) + (size) <= sizeof(to)->bytes),                                \
     memcpy((to)->bytes + (offset), values, size), memset((to)->written + (offset), true, size))

static memory *memory_of(model *plain, uint32_t region, uint32_t block)
{
    uint32_t allocation = plain->launch->regions[region].allocation;
    return allocation == TS_NONE ? &plain->shared[block][region] : &plain->allocations[allocation];
}

static void enter(const ts_launch *launch, thread *one, uint32_t function, int64_t frame_address)
{
    const ts_module *module = launch->module;
    if (one->depth)
        one->calls[one->depth - 1].site = one->site;
    call *added = &one->calls[one->depth++];
    *added = (call){.function = function, .frame_address = frame_address};
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const ts_variable *variable = &module->variables[i];
        const uint8_t *first = variable->constant;
        if (variable->function == function && variable->kernel_parameter != TS_NONE)
            first = launch->parameters + module->symbols[variable->kernel_parameter].offset;
        if (first)
            STORE(&added->variables[i], 0, first, variable->type->size);
    }
}

static void store_on_stack(const ts_module *module, thread *one, int64_t address,
                           const uint8_t *value, uint32_t width)
{
    for (uint32_t depth = 0; depth < one->depth; depth++) {
        uint32_t frame = module->functions[one->calls[depth].function].frame;
        uint64_t offset = (uint64_t)(address - one->calls[depth].frame_address);
        if (frame != TS_NONE && offset < module->symbols[frame].size)
            STORE(&one->calls[depth].frame, offset, value, width);
    }
}

static void apply_to_thread(model *plain, const ts_event *event, uint32_t lane)
{
    const ts_module *module = plain->launch->module;
    const ts_site *site = &module->sites[event->site];
    thread *one = &plain->threads[event->block][event->warp * TS_WARP_SIZE + lane];
    int64_t offset = ts_lane_offset(&event->offsets, lane);
    const uint8_t *values = event->kind == TS_EVENT_ATOMIC ? event->after : event->data;
    size_t at = lane * site->width;
    one->status = event->kind == TS_EVENT_ARRIVE ? TS_THREAD_AT_BARRIER
                  : event->kind == TS_EVENT_EXIT ? TS_THREAD_EXITED
                                                 : TS_THREAD_RUNNING;
    if (event->kind == TS_EVENT_ENTER)
        enter(plain->launch, one, site->function, offset);
    else if (event->kind == TS_EVENT_CALL)
        one->depth_at_call[one->open_calls++] = one->depth;
    else if (event->kind == TS_EVENT_RETURN)
        one->depth = one->depth_at_call[--one->open_calls];
    else if (event->kind == TS_EVENT_VARIABLE)
        STORE(&one->calls[one->depth - 1].variables[site->variable], site->variable_offset,
              values + at, site->width);
    else if (event->kind == TS_EVENT_STORE && event->region == TS_REGION_LOCAL)
        store_on_stack(module, one, offset, values + at, site->width);
    else if ((event->kind == TS_EVENT_STORE && !event->lag) || event->kind == TS_EVENT_ATOMIC)
        STORE(memory_of(plain, event->region, event->block), offset, values + at, site->width);
    if (module->sites[event->origin].location.line)
        one->site = event->origin;
    else if (!one->step)
        one->site = TS_NONE;
    one->step = plain->step;
}

static void spell_bytes(ts_buffer *text, const uint8_t *bytes, const bool *written, size_t size)
{
    char *next = ts_buffer_extend(text, 2 * size + 1);
    for (size_t i = 0; i < size; i++) {
        *next++ = written[i] ? "0123456789abcdef"[bytes[i] / 16] : '.';
        *next++ = written[i] ? "0123456789abcdef"[bytes[i] % 16] : '.';
    }
    *next = '\n';
}

static void spell_model_variable(const ts_module *module, const thread *one, uint32_t index,
                                 ts_buffer *text)
{
    static const small_memory nothing;
    const ts_variable *variable = &module->variables[index];
    const small_memory *home = &nothing;
    uint32_t offset = variable->frame_offset == TS_NONE ? 0 : variable->frame_offset;
    for (uint32_t depth = 0; depth < one->depth; depth++)
        if (one->calls[depth].function == variable->function)
            home = variable->frame_offset == TS_NONE ? &one->calls[depth].variables[index]
                                                     : &one->calls[depth].frame;
    spell_bytes(text, home->bytes + offset, home->written + offset, variable->type->size);
}

static void spell_model(model *plain, ts_buffer *text)
{
    const ts_launch *launch = plain->launch;
    for (uint32_t block = 0; block < BLOCKS; block++) {
        for (uint32_t index = 0; index < launch->block.x; index++) {
            const thread *one = &plain->threads[block][index];
            ts_buffer_printf(text, "b%u t%u: %d %" PRIu64 " at %u", block, index, one->status,
                             one->step, one->step ? one->site : TS_NONE);
            for (uint32_t level = 1; level < one->depth; level++)
                ts_buffer_printf(text, " from %u", one->calls[one->depth - 1 - level].site);
            for (uint32_t variable = 0; variable < launch->module->variable_count; variable++)
                spell_model_variable(launch->module, one, variable, text);
        }
        for (uint32_t region = 0; region < launch->region_count; region++) {
            const memory *cells = memory_of(plain, region, block);
            spell_bytes(text, cells->bytes, cells->written, launch->regions[region].size);
        }
    }
}

static void spell_timeline(ts_timeline *timeline, ts_buffer *text)
{
    const ts_launch *launch = &ts_timeline_launch(timeline)->launch;
    memory read;
    for (uint32_t block = 0; block < BLOCKS; block++) {
        for (uint32_t index = 0; index < launch->block.x; index++) {
            ts_thread one = ts_timeline_thread(timeline, block, index);
            if (one.status == TS_THREAD_AT_WARP_SYNC)
                one.status = TS_THREAD_RUNNING;
            ts_buffer_printf(text, "b%u t%u: %d %" PRIu64 " at %u", block, index, one.status,
                             one.step, one.site);
            for (uint32_t level = 1; level < one.depth; level++)
                ts_buffer_printf(text, " from %u",
                                 ts_timeline_frame_site(timeline, block, index, level));
            for (uint32_t variable = 0; variable < launch->module->variable_count; variable++) {
                ts_timeline_variable(timeline, block, index, variable, read.bytes, read.written);
                spell_bytes(text, read.bytes, read.written,
                            launch->module->variables[variable].type->size);
            }
        }
        for (uint32_t region = 0; region < launch->region_count; region++) {
            uint64_t size = launch->regions[region].size;
            ts_timeline_read(timeline, region, block, 0, size, read.bytes, read.written);
            spell_bytes(text, read.bytes, read.written, size);
        }
    }
}

static void note_moments(model *plain)
{
    for (size_t i = 0; i < MOMENTS; i++)
        if (plain->moments[i] == plain->step)
            spell_model(plain, &plain->expected[i]);
}

static void on_transfer(void *context, const ts_transfer *transfer)
{
    model *plain = context;
    for (uint64_t i = 0; transfer->kind == TS_TRANSFER_WRITE && i < transfer->size; i++)
        if (!transfer->written || transfer->written[i / 8] >> i % 8 & 1)
            STORE(&plain->allocations[transfer->allocation], transfer->offset + i,
                  transfer->bytes + i, 1);
}

static void on_launch_begin(void *context, const ts_launch *launch)
{
    model *plain = context;
    assert_true(launch->module->variable_count <= MAX_VARIABLES);
    assert_true(launch->region_count <= REGIONS);
    plain->launch = launch;
    note_moments(plain);
}

static void on_event(void *context, const ts_event *event)
{
    model *plain = context;
    plain->step++;
    TS_EACH_LANE (lane, event->mask) {
        apply_to_thread(plain, event, lane);
    }
    for (uint32_t i = 0; event->kind == TS_EVENT_RELEASE && i < THREADS; i++)
        if (plain->threads[event->block][i].status == TS_THREAD_AT_BARRIER)
            plain->threads[event->block][i].status = TS_THREAD_RUNNING;
    note_moments(plain);
}

static void assert_same_text(const char *actual, const char *expected, uint64_t step)
{
    size_t at = 0;
    while (expected[at] && actual[at] == expected[at])
        at++;
    size_t start = at - TS_MIN(at, 200);
    if (actual[at] != expected[at])
        fail_msg("at step %" PRIu64 ", found\n%.260s\nin place of\n%.260s", step, actual + start,
                 expected + start);
}

// The model takes its events from the simulator, not from the recording.
static void assert_timeline_agrees(ts_target_options options)
{
    ts_recording *recording = simulate(KERNELS, options);
    ts_timeline *timeline = ts_timeline_open(recording, 0, 0);
    model *plain = ts_alloc(1, sizeof *plain);
    uint64_t random = options.seed, last = ts_timeline_last_step(timeline);
    plain->moments[0] = last;
    for (size_t i = 2; i < MOMENTS; i++)
        plain->moments[i] = i % 3 || !plain->moments[i - 1] ? next_random(&random) % last
                                                            : plain->moments[i - 1] - 1;
    simulate_into(KERNELS, options,
                  &(ts_sink){.context = plain,
                             .transfer = on_transfer,
                             .launch_begin = on_launch_begin,
                             .event = on_event});
    for (size_t i = 0; i < MOMENTS; i++) {
        ts_buffer actual = {0};
        ts_timeline_seek(timeline, plain->moments[i]);
        spell_timeline(timeline, &actual);
        assert_same_text(actual.data, plain->expected[i].data, plain->moments[i]);
        free(actual.data);
        free(plain->expected[i].data);
    }
    assert_null(ts_recording_damage(recording));
    free(plain);
    ts_timeline_close(timeline);
    ts_recording_close(recording);
}

static void with_calls_recursion_and_stack_variables(void **state)
{
    (void)state;
    assert_timeline_agrees((ts_target_options){EVERYTHING});
    assert_timeline_agrees((ts_target_options){EVERYTHING, .optimize = true});
    for (uint64_t seed = 1; seed <= 3; seed++)
        assert_timeline_agrees((ts_target_options){EVERYTHING, SEED(seed)});
}

static void across_segments_and_checkpoints(void **state)
{
    (void)state;
    assert_timeline_agrees((ts_target_options){ROUNDS(900)});
    assert_timeline_agrees((ts_target_options){ROUNDS(60), SEED(4)});
}

int main(void)
{
    require_nvcc();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_calls_recursion_and_stack_variables),
        cmocka_unit_test(across_segments_and_checkpoints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
