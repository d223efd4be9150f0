// Stands between the session and the recording, for what a launch means to the program itself:
// its printf output, its faults, its progress and its limits.
#include "standin/observer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/child_grids.h"
#include "standin/device.h"
#include "standin/pools.h"
#include "standin/process.h"
#include "standin/watcher.h"

#define MAX_HELD_OUTPUT (8 * TS_MIB)
#define BYTES_PER_EVENT 64
#define PROGRESS_SECONDS 1.0
#define CLEAR_LINE "\r\033[K"
#define FORWARD(function, ...)                                                                     \
    (runtime.recording.function                                                                    \
         ? runtime.recording.function(runtime.recording.context, __VA_ARGS__)                      \
         : (void)0)

typedef struct launch_watch {
    const ts_launch *launch;
    cudaError_t fault;
    double began, progress_shown, block_ended, set_aside_at;
    uint64_t blocks_done;
    bool is_traced, is_cut, has_timed_out, stray_told;
} launch_watch;

static launch_watch current;
static TS_VECTOR(launch_watch) waiting;
static ts_buffer held_output, held_errors; // from kernels, until the host waits for the device
static uint64_t recorded_events;
static const ts_status *final_status;

// A recording has device output as events, so it must not come back as the host's.
static void release_output(ts_buffer *held, FILE *stream)
{
    if (!held->size)
        return;
    if (runtime.spec.descriptor < 0)
        fwrite(held->data, 1, held->size, stream);
    else
        watcher_echo(fileno(stream), held->data, held->size);
    ts_buffer_clear(held);
}

cudaError_t reveal_device_results(void)
{
    release_output(&held_output, stdout);
    release_output(&held_errors, stderr);
    if (runtime.pending_error)
        runtime.sticky_error = runtime.pending_error;
    return runtime.sticky_error;
}

void warn_of_lost_output(void)
{
    if (held_output.size)
        runtime_notice("the program ended without waiting for its kernels, so CUDA drops what they "
                       "printed; call cudaDeviceSynchronize()");
}

static void add_place(const ts_event *event, ts_buffer *text)
{
    const ts_module *module = current.launch->module;
    ts_location place = module->sites[event->origin].location;
    if (place.line)
        ts_buffer_printf(text, "%s:%u: ", module->sources[place.source].path, place.line);
}

// A GPU lets an access just outside an allocation pass, and faults on one far from any.
static void take_bad_access(const ts_event *event)
{
    if (!current.fault && event->fault == TS_FAULT_MISALIGNED)
        current.fault = cudaErrorMisalignedAddress;
    else if (!current.fault && event->region == TS_NONE)
        current.fault = cudaErrorIllegalAddress;
    if (current.stray_told || runtime.spec.descriptor >= 0)
        return;
    ts_buffer place = {0};
    add_place(event, &place);
    runtime_notice("%sa bad memory access was skipped; `tilestep check` explains it",
                   ts_buffer_text(&place));
    free(place.data);
    current.stray_told = true;
}

static void check_peer_access(const ts_event *event)
{
    const ts_region *region = &current.launch->regions[event->region];
    const allocation *memory =
        region->space == TS_SPACE_GLOBAL ? allocation_at(as_pointer(region->address)) : NULL;
    if (current.fault || !memory || !is_on_device(memory) ||
        (memory->open_to ? memory->open_to >> current_device & 1
         : memory->pool  ? pool_is_open_to(memory->pool, current_device)
                         : has_peer_access(current_device, memory->device)))
        return;
    ts_buffer place = {0};
    add_place(event, &place);
    current.fault =
        refuse(cudaErrorIllegalAddress,
               "%sa kernel on device %d touches %s, which is on device %d, with no peer access",
               ts_buffer_text(&place), current_device, region->name, memory->device);
    free(place.data);
}

static void add_index(const char *name, uint32_t index, ts_dim3 size, ts_buffer *text)
{
    ts_buffer_printf(text, "%s: [%u,%u,%u]", name, index % size.x, index / size.x % size.y,
                     index / size.x / size.y);
}

static void take_abort(const ts_event *event)
{
    const ts_launch *launch = current.launch;
    bool is_assert = !strcmp(launch->module->sites[event->site].operation, "assert");
    if (!current.fault)
        current.fault = is_assert ? cudaErrorAssert : cudaErrorLaunchFailure;
    TS_EACH_LANE (lane, is_assert ? event->mask : 0) {
        add_place(event, &held_errors);
        ts_buffer_printf(&held_errors,
                         "%s: ", launch->module->functions[launch->kernel].source_name);
        add_index("block", event->block, launch->grid, &held_errors);
        add_index(", thread", event->warp * TS_WARP_SIZE + lane, launch->block, &held_errors);
        ts_buffer_printf(&held_errors, " Assertion `%.*s` failed.\n", (int)event->size,
                         (const char *)event->data);
    }
}

bool observer_budget_spent(void)
{
    return runtime.spec.max_events && recorded_events >= runtime.spec.max_events;
}

static void on_event(void *context, const ts_event *event)
{
    (void)context;
    if (event->kind == TS_EVENT_PRINT) {
        ts_buffer_add(&held_output, event->data, event->size);
        if (held_output.size > MAX_HELD_OUTPUT)
            release_output(&held_output, stdout);
    } else if (event->kind == TS_EVENT_BAD_ACCESS) {
        take_bad_access(event);
    } else if (event->kind == TS_EVENT_ABORT) {
        take_abort(event);
    }
    if (ACCESS_KINDS >> event->kind & 1 && event->region != TS_REGION_LOCAL && device_count() > 1)
        check_peer_access(event);
    note_child_call(current.launch, event);
    if (ts_block_is_traced(current.launch, event->block)) {
        current.is_cut = observer_budget_spent();
        recorded_events++;
    }
    if (!current.is_cut)
        FORWARD(event, event);
}

// Readbacks count towards the budget. Once it is spent, no launch is traced that would need more.
static void on_transfer(void *context, const ts_transfer *transfer)
{
    (void)context;
    if (!transfer->bytes || !observer_budget_spent() ||
        (transfer->kind == TS_TRANSFER_READBACK && current.is_traced))
        FORWARD(transfer, transfer);
    if (transfer->bytes && transfer->kind == TS_TRANSFER_READBACK)
        recorded_events += transfer->size / BYTES_PER_EVENT;
}

static void on_launch_begin(void *context, const ts_launch *launch)
{
    (void)context;
    double now = ts_seconds();
    current = (launch_watch){
        .launch = launch, .is_traced = launch->traced_count, .began = now, .block_ended = now};
    runtime.launches++;
    FORWARD(launch_begin, launch);
}

static void on_set_aside(void *context, const ts_launch *launch)
{
    (void)context;
    current.set_aside_at = ts_seconds();
    TS_PUSH(waiting, current);
    FORWARD(set_aside, launch);
}

// Its clocks stand still while it is set aside.
static void on_resume(void *context, const ts_launch *launch)
{
    (void)context;
    launch_watch *found = waiting.items;
    while (found->launch != launch)
        found++;
    current = *found;
    *found = waiting.items[--waiting.count];
    double away = ts_seconds() - current.set_aside_at;
    current.began += away;
    current.block_ended += away;
    current.progress_shown += current.progress_shown ? away : 0;
    FORWARD(resume, launch);
}

bool observer_has_waiting_launch(void)
{
    return waiting.count;
}

static void show_progress(double now)
{
    const ts_launch *launch = current.launch;
    double blocks = (double)ts_volume(launch->grid), done = (double)current.blocks_done;
    ts_buffer text = {0};
    ts_buffer_printf(&text, "%.40s: %.0f s", launch->module->functions[launch->kernel].source_name,
                     now - current.began);
    if (current.blocks_done)
        ts_buffer_printf(&text, ", %.0f of %.0f blocks, about %.0f s left", done, blocks,
                         (now - current.began) * (blocks - done) / done);
    runtime_record(TS_HOST_PROGRESS, text.data, text.size);
    if (runtime.spec.progress >= 0)
        dprintf(runtime.spec.progress, CLEAR_LINE "%s", text.data);
    free(text.data);
    current.progress_shown = now;
}

// The time limit is for kernels that never end, so a block that ends starts it anew.
static bool on_tick(void *context)
{
    (void)context;
    double now = ts_seconds(), limit = runtime.spec.max_seconds;
    if (runtime.live.backend->blocks_done != current.blocks_done)
        current.block_ended = now;
    current.blocks_done = runtime.live.backend->blocks_done;
    if (now - TS_MAX(current.began, current.progress_shown) >= PROGRESS_SECONDS)
        show_progress(now);
    current.has_timed_out = limit && now - current.block_ended > limit;
    return (!runtime.recording.tick || runtime.recording.tick(runtime.recording.context)) &&
           !current.has_timed_out;
}

ts_status observer_status(ts_status status)
{
    static char message[256];
    if (!current.has_timed_out)
        return status;
    snprintf(message, sizeof message, "no block ended within the time limit of %g s (--timeout)%s",
             runtime.spec.max_seconds,
             runtime.live.backend->run_spell
                 ? ""
                 : "; a kernel that waits for the host or for a later kernel needs --on sim");
    return (ts_status){TS_END_TIME_OUT, message};
}

static const ts_status trace_cut = {
    TS_END_BUDGET, "the trace is full (--max-events), and the rest of the program ran untraced"};
static bool was_any_cut;

static void on_launch_end(void *context, const ts_status *reported)
{
    (void)context;
    ts_status status = observer_status(*reported);
    if (current.progress_shown && runtime.spec.progress >= 0)
        dprintf(runtime.spec.progress, CLEAR_LINE);
    was_any_cut |= current.is_cut;
    FORWARD(launch_end, current.is_cut && status.ending == TS_END_FINISHED ? &trace_cut : &status);
}

static void on_run_end(void *context, const ts_status *status)
{
    (void)context;
    if (was_any_cut && status->ending == TS_END_FINISHED)
        status = &trace_cut;
    FORWARD(run_end, final_status ? final_status : status);
}

void observer_end_run_with(const ts_status *status)
{
    final_status = status;
}

cudaError_t observer_fault(void)
{
    return current.fault;
}

ts_sink observer_sink(void)
{
    ts_sink sink = runtime.recording;
    sink.launch_begin = on_launch_begin;
    sink.transfer = on_transfer;
    sink.event = on_event;
    sink.launch_end = on_launch_end;
    sink.run_end = on_run_end;
    sink.tick = on_tick;
    sink.set_aside = on_set_aside;
    sink.resume = on_resume;
    return sink;
}
