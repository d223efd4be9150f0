// Runs a launch under its budget, and passes its events on.
#include <inttypes.h>
#include <stdlib.h>

#include "session/origins.h"
#include "session/session_state.h"

static const double tick_seconds = 0.1;

// On a GPU, following a block's stores is far slower than running it.
#define MAX_FOLLOWED_GPU_THREADS 65536
#define SEARCHED_BYTES (256 * TS_MIB)

typedef struct ts_running_launch {
    ts_session *session;
    ts_launch launch, followed;
    ts_arena arena;
    ts_reporter reporter;
    ts_suspension suspension;
    ts_origins origins;
    uint64_t event_count;
    double started, next_tick;
    ts_ending stopped; // TS_END_FINISHED unless the session has stopped it
    bool sees_all_writes;
} running_launch;

static bool keep_going(void *context)
{
    running_launch *running = context;
    ts_session *session = running->session;
    const ts_session_options *options = &session->options;
    double now = ts_seconds();
    bool cancelled = options->cancel && *options->cancel;
    if (running->stopped)
        return false;
    if (now >= running->next_tick && session->sink.tick) {
        running->next_tick = now + tick_seconds;
        cancelled |= !session->sink.tick(session->sink.context);
    }
    if (cancelled) {
        running->stopped = TS_END_CANCELLED;
        ts_error_set(&session->message, "The run was cancelled.");
    } else if (options->max_seconds > 0 && now - running->started > options->max_seconds) {
        running->stopped = TS_END_TIME_OUT;
        ts_error_set(&session->message,
                     "The kernel was stopped after %g s, its time limit; --timeout raises it.",
                     options->max_seconds);
    }
    return !running->stopped;
}

static void note_write(running_launch *running, const ts_event *event)
{
    const ts_launch *launch = &running->launch;
    if (event->region == TS_REGION_LOCAL || launch->regions[event->region].allocation == TS_NONE)
        return;
    ts_allocation *allocation =
        &running->session->allocations.items[launch->regions[event->region].allocation];
    allocation->is_dirty = true;
    if (!allocation->written.bits)
        return;
    TS_EACH_LANE (lane, event->mask)
        ts_mark_written(&allocation->written, (uint64_t)ts_lane_offset(&event->offsets, lane),
                        launch->module->sites[event->site].width);
}

static bool report(void *context, ts_event *event)
{
    running_launch *running = context;
    ts_session *session = running->session;
    if (running->stopped)
        return false;
    if (event->kind == TS_EVENT_STORE || event->kind == TS_EVENT_ATOMIC)
        note_write(running, event);
    if (!ts_block_is_traced(&running->launch, event->block) &&
        !((KIND(PRINT) | KIND(ABORT) | KIND(BAD_ACCESS)) >> event->kind & 1))
        return true;
    if (++running->event_count > session->options.max_events && session->options.max_events) {
        running->stopped = TS_END_BUDGET;
        ts_error_set(&session->message,
                     "The kernel was stopped after %" PRIu64
                     " events, its budget; --max-events raises it.",
                     session->options.max_events);
        return false;
    }
    uint32_t lanes = event->mask, others = lanes;
    do {
        event->mask = others;
        others = ts_origins_take(&running->origins, event);
        if (session->sink.event)
            session->sink.event(session->sink.context, event);
    } while (others);
    event->mask = lanes;
    return true;
}

static bool has_unwritten_bytes(ts_session *session, const ts_launch *launch)
{
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].space == TS_SPACE_GLOBAL &&
            !ts_is_all_written(&session->allocations.items[launch->regions[i].allocation].written))
            return true;
    return false;
}

// The launch as the back end is to run it. A check of later launches has to know which bytes the
// blocks that are left out have written, so the session follows those for itself.
static ts_launch as_followed(ts_session *session, const ts_launch *launch)
{
    ts_launch followed = *launch;
    uint64_t blocks = ts_volume(launch->grid);
    bool is_affordable = session->backend->info.backend == TS_BACKEND_SIM
                             ? blocks <= TS_MAX_TRACED_BLOCKS
                             : blocks * ts_volume(launch->block) <= MAX_FOLLOWED_GPU_THREADS;
    if (launch->detail == TS_DETAIL_CHECK && launch->traced_count < blocks && is_affordable &&
        has_unwritten_bytes(session, launch)) {
        followed.first_traced = 0;
        followed.traced_count = (uint32_t)blocks;
    }
    return followed;
}

static ts_status outcome(const running_launch *running, ts_status status)
{
    if (running->stopped)
        return (ts_status){running->stopped, running->session->message.message};
    return (ts_status){status.ending, status.message ? status.message : ""};
}

static ts_status run_spell(running_launch *running, ts_patience patience)
{
    ts_backend *backend = running->session->backend;
    return outcome(running, backend->run_spell(backend, &running->followed, &running->reporter,
                                               patience, &running->suspension));
}

static ts_status run(running_launch *running, bool may_filter)
{
    ts_session *session = running->session;
    running->started = ts_seconds();
    running->next_tick = running->started + tick_seconds;
    ts_status status = may_filter ? ts_session_filter(session, &running->launch, &running->reporter)
                                  : (ts_status){TS_END_REFUSED};
    if (status.ending != TS_END_REFUSED || running->stopped)
        return outcome(running, status);
    if (running->launch.may_wait)
        return run_spell(running, TS_MAY_WAIT);
    return outcome(running,
                   session->backend->run(session->backend, &running->followed, &running->reporter));
}

// Blocks that nobody followed may have written whatever they could reach.
static void assume_written(ts_session *session, const ts_launch *launch)
{
    if (launch->detail == TS_DETAIL_OUTPUT || !has_unwritten_bytes(session, launch))
        return;
    ts_allocation_list reached = ts_session_reach(session, launch, SEARCHED_BYTES);
    for (size_t i = 0; i < reached.count; i++) {
        ts_allocation *allocation = &session->allocations.items[reached.items[i]];
        ts_mark_written(&allocation->written, 0, allocation->region.size);
    }
    free(reached.items);
}

static void make_stale(ts_session *session, ts_allocation *allocation)
{
    if (!allocation->is_stale)
        TS_PUSH(session->stale, allocation->region.allocation);
    allocation->is_stale = true;
}

// After a launch with no traced block at all the contents are reported later, so that a long series
// of them adds nothing to a recording.
static void read_back(ts_session *session, const ts_launch *launch, bool saw_all_writes,
                      bool finished)
{
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        if (region->space != TS_SPACE_GLOBAL)
            continue;
        ts_allocation *allocation = &session->allocations.items[region->allocation];
        // A checker takes an untraced block to have written all, until it is told better.
        if (launch->detail == TS_DETAIL_CHECK && launch->traced_count < ts_volume(launch->grid) &&
            region->role == TS_ROLE_BUFFER && allocation->written.bits)
            make_stale(session, allocation);
        if (!allocation->is_dirty && (saw_all_writes || region->is_internal))
            continue;
        allocation->is_dirty = allocation->holds_no_pointers = false;
        if (allocation->has_unreported_stores && finished)
            ts_session_report_contents(session, TS_TRANSFER_WRITE, region->allocation);
        allocation->has_unreported_stores = false;
        if (launch->detail == TS_DETAIL_FULL && !launch->traced_count) {
            make_stale(session, allocation);
        } else if (finished) {
            ts_session_report_contents(session, TS_TRANSFER_READBACK, region->allocation);
        }
    }
}

// Other launches may have begun since this one did, and a readback would count as theirs.
static void report_writes_of_spell(const running_launch *running)
{
    ts_session *session = running->session;
    const ts_launch *launch = &running->launch;
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        if (region->space != TS_SPACE_GLOBAL)
            continue;
        ts_allocation *allocation = &session->allocations.items[region->allocation];
        if (!allocation->is_dirty && (running->sees_all_writes || region->is_internal))
            continue;
        allocation->is_dirty = allocation->holds_no_pointers = false;
        if (allocation->is_freed || region->role == TS_ROLE_HEAP)
            continue;
        if (session->options.keeps_contents || !running->sees_all_writes)
            ts_session_report_contents(session, TS_TRANSFER_WRITE, region->allocation);
    }
}

static ts_spell set_aside(running_launch *running)
{
    ts_session *session = running->session;
    if (session->sink.set_aside)
        session->sink.set_aside(session->sink.context, &running->launch);
    report_writes_of_spell(running);
    ts_session_remember_host_memory(session, &running->launch);
    TS_PUSH(session->waiting, running);
    return (ts_spell){{TS_END_FINISHED, ""},
                      running,
                      running->suspension.has_moved,
                      running->suspension.is_stuck};
}

static ts_spell end_spell(running_launch *running, ts_status status, bool was_resumed)
{
    if (running->suspension.state)
        return set_aside(running);
    ts_session *session = running->session;
    if (session->sink.launch_end)
        session->sink.launch_end(session->sink.context, &status);
    if (was_resumed)
        report_writes_of_spell(running);
    else
        read_back(session, &running->launch, running->sees_all_writes,
                  status.ending == TS_END_FINISHED);
    ts_session_remember_host_memory(session, &running->launch);
    if (!session->status.ending && status.ending)
        session->status =
            (ts_status){status.ending, ts_arena_format(&session->arena, "%s", status.message)};
    ts_origins_free(&running->origins);
    ts_arena_free(&running->arena);
    free(running);
    return (ts_spell){status, .has_moved = true};
}

static ts_spell start(ts_session *session, const ts_launch_request *request, bool may_wait)
{
    running_launch *running = ts_alloc(1, sizeof *running);
    ts_launch *launch = &running->launch;
    *running = (running_launch){session, .reporter = {running, report, keep_going},
                                .origins = {.launch = launch}};
    bool accepted =
        ts_session_prepare_launch(session, request, launch, &running->arena, &session->message);
    launch->may_wait = may_wait;
    if (launch->traced_count)
        ts_session_report_stale(session, TS_TRANSFER_WRITE);
    if (session->sink.launch_begin)
        session->sink.launch_begin(session->sink.context, launch);
    running->followed = as_followed(session, launch);
    running->sees_all_writes = launch->detail != TS_DETAIL_OUTPUT &&
                               running->followed.traced_count == ts_volume(launch->grid);
    if (!running->sees_all_writes)
        assume_written(session, launch);
    return end_spell(running,
                     accepted ? run(running, !request->is_never_filtered)
                              : (ts_status){TS_END_REFUSED, session->message.message},
                     false);
}

ts_status ts_session_launch(ts_session *session, const ts_launch_request *request)
{
    return start(session, request, false).status;
}

ts_spell ts_session_start(ts_session *session, const ts_launch_request *request)
{
    return start(session, request, session->backend->run_spell);
}

ts_spell ts_session_resume(ts_session *session, ts_running_launch *waiting, ts_patience patience)
{
    size_t kept = 0;
    for (size_t i = 0; i < session->waiting.count; i++)
        if (session->waiting.items[i] != waiting)
            session->waiting.items[kept++] = session->waiting.items[i];
    session->waiting.count = kept;
    ts_session_take_host_stores(session, &waiting->launch, &session->message); // all is mapped
    if (session->sink.resume)
        session->sink.resume(session->sink.context, &waiting->launch);
    if (patience == TS_ABANDON) {
        waiting->stopped = TS_END_CANCELLED;
        ts_error_set(&session->message, "It was still waiting when the run ended.");
    }
    return end_spell(waiting, run_spell(waiting, patience), true);
}
