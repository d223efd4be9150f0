// Has a back end check a launch by itself, and traces only what that leaves in doubt.
#include <stdlib.h>

#include "check/check.h"
#include "session/origins.h"
#include "session/session_state.h"

// Tracing so many threads, or so many requests, takes a few tenths of a second.
enum { FEW_THREADS = 8192, FEW_SIMULATED_THREADS = 2048, FEW_REQUESTS = 1 << 20 };

// Some blocks by themselves may wait for others, which do not run.
static const double trial_seconds = 5;

typedef struct trial {
    ts_sink sink;
    ts_origins origins;
    const ts_reporter *reporter;
    double deadline;
} trial;

static bool is_wanted(const ts_session *session, const ts_launch *launch)
{
    uint64_t blocks = ts_volume(launch->grid);
    ts_filter_choice choice = session->options.filter;
    bool has_fence_flags = launch->module->dialect == TS_DIALECT_OPENCL; // which a GPU's lacks
    bool is_large = blocks * ts_volume(launch->block) >=
                    (session->backend->filter ? FEW_THREADS : FEW_SIMULATED_THREADS);
    return ((session->backend->filter && !has_fence_flags) || session->backend->begin_parts) &&
           launch->detail == TS_DETAIL_CHECK && !launch->first_traced &&
           launch->traced_count == blocks && choice != TS_FILTER_NEVER &&
           (choice == TS_FILTER_ALWAYS || is_large);
}

static bool report_to_trial(void *context, ts_event *event)
{
    trial *made = context;
    uint32_t lanes = event->mask, others = lanes;
    do {
        event->mask = others;
        others = ts_origins_take(&made->origins, event);
        made->sink.event(made->sink.context, event);
    } while (others);
    event->mask = lanes;
    return true;
}

static bool keep_trial_going(void *context)
{
    const trial *made = context;
    return made->reporter->keep_going(made->reporter->context) && ts_seconds() < made->deadline;
}

static void tell_of_memory(ts_session *session, const ts_launch *launch, const ts_sink *sink)
{
    for (uint32_t i = 0; i < session->allocations.count; i++) {
        const ts_region *region = &session->allocations.items[i].region;
        sink->transfer(sink->context, &(ts_transfer){TS_TRANSFER_ALLOCATE, i, region->address,
                                                     .size = region->size});
    }
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        if (region->space == TS_SPACE_GLOBAL)
            sink->transfer(
                sink->context,
                &(ts_transfer){TS_TRANSFER_WRITE, region->allocation, .size = region->size,
                               .written =
                                   session->allocations.items[region->allocation].written.bits});
    }
}

// Whether a checker finds an error in these blocks by themselves.
static bool shows_an_error(ts_session *session, const ts_launch *launch, const bool *blocks,
                           const ts_reporter *reporter)
{
    ts_checker *checker = ts_checker_open();
    trial made = {
        ts_checker_sink(checker), {.launch = launch}, reporter, ts_seconds() + trial_seconds};
    made.sink.run_begin(checker,
                        &(ts_run_info){session->backend->info.backend, "", "", "", 0, "", "", ""});
    tell_of_memory(session, launch, &made.sink);
    made.sink.launch_begin(checker, launch);
    ts_status status = session->backend->retrace(
        session->backend, launch, blocks, &(ts_reporter){&made, report_to_trial, keep_trial_going});
    made.sink.run_end(checker, &status);
    const ts_report *report = ts_checker_report(checker);
    bool has_error = status.ending == TS_END_FINISHED && report->finding_count &&
                     report->findings[0].severity == TS_SEVERITY_ERROR;
    ts_origins_free(&made.origins);
    ts_checker_close(checker);
    return has_error;
}

// What they return depends on the other blocks, so a block by itself may take another path.
static bool has_global_atomics(const ts_launch *launch, const ts_summary *summary)
{
    for (uint32_t i = 0; i < summary->request_count; i++) {
        const ts_requests *requests = &summary->requests[i];
        if (launch->module->sites[requests->site].kind == TS_EVENT_ATOMIC &&
            launch->regions[requests->region].space == TS_SPACE_GLOBAL)
            return true;
    }
    return false;
}

// Leaves the blocks to trace in `examples`. Returns false if that must be all of them.
static bool choose_blocks(ts_session *session, const ts_launch *launch, ts_filter_result *result,
                          const ts_reporter *reporter)
{
    uint64_t blocks = launch->traced_count, requests = 0, doubted = 0, left_out = 0;
    for (uint32_t i = 0; i < result->summary.request_count; i++)
        requests += result->summary.requests[i].count;
    for (uint32_t block = 0; block < blocks; block++) {
        doubted += result->doubted[block];
        left_out += result->doubted[block] && !result->examples[block];
    }
    result->needs_all_blocks |= doubted && has_global_atomics(launch, &result->summary);
    bool is_forced = session->options.filter == TS_FILTER_ALWAYS;
    if (requests <= FEW_REQUESTS && (result->needs_all_blocks || !is_forced))
        return false;
    if (!result->needs_all_blocks && requests / TS_MAX(blocks, 1U) * doubted <= FEW_REQUESTS) {
        for (uint32_t block = 0; block < blocks; block++)
            result->examples[block] |= result->doubted[block];
        return true;
    }
    result->summary.blocks_left_out = (uint32_t)TS_MAX(left_out, 1U);
    return shows_an_error(session, launch, result->examples, reporter);
}

static void note_stores(ts_session *session, const ts_summary *summary)
{
    for (uint32_t i = 0; i < summary->touched_count; i++) {
        const ts_extent *extent = &summary->touched[i].extent;
        ts_allocation *allocation = &session->allocations.items[extent->allocation];
        allocation->is_dirty |= extent->writes;
        allocation->has_unreported_stores |= extent->writes && allocation->written.bits;
        for (uint64_t row = 0; extent->writes && allocation->written.bits && row < extent->rows;
             row++)
            ts_mark_written(&allocation->written, extent->offset + row * extent->pitch,
                            extent->size);
    }
}

ts_status ts_session_filter(ts_session *session, const ts_launch *launch,
                            const ts_reporter *reporter)
{
    ts_backend *backend = session->backend;
    ts_status status = {TS_END_REFUSED, ""};
    if (!is_wanted(session, launch))
        return status;
    ts_arena arena = {0};
    const uint8_t **written = ts_arena_alloc(&arena, launch->region_count, sizeof *written);
    for (uint32_t i = 0; i < launch->region_count; i++) {
        if (launch->regions[i].space != TS_SPACE_GLOBAL)
            continue;
        ts_written *known = &session->allocations.items[launch->regions[i].allocation].written;
        written[i] = ts_is_all_written(known) ? NULL : known->bits;
    }
    ts_filter_result result;
    status = (backend->filter ? backend->filter : ts_filter_on_all_cores)(
        backend, launch, &(ts_filter_request){written, reporter, &arena}, &result);
    if (status.ending == TS_END_FINISHED) {
        bool stands = !result.has_doubts || choose_blocks(session, launch, &result, reporter);
        if (stands) {
            session->sink.summary(session->sink.context, &result.summary);
            if (result.has_doubts)
                status = backend->retrace(backend, launch, result.examples, reporter);
            note_stores(session, &result.summary);
        } else {
            status.ending = TS_END_REFUSED;
        }
        backend->end_filter(backend, launch, stands);
    }
    ts_arena_free(&arena);
    return status;
}
