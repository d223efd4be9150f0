#include "run/live.h"

#include <stdlib.h>
#include <string.h>

#include "run/reused_gpu.h"
#include "run/target_kind.h"

ts_gpu_options ts_gpu_options_of(const ts_run_spec *spec)
{
    ts_gpu_options options = spec->gpu;
    if (spec->schedule) {
        options.turns = spec->schedule->items;
        options.turn_count = spec->schedule->count;
    }
    return options;
}

static bool tries_gpu(const ts_run_spec *spec)
{
    const ts_target_kind *kind = spec->target->kind;
    return spec->on == TS_ON_ANY ? !kind->avoids_gpu || !kind->avoids_gpu() : spec->on == TS_ON_GPU;
}

static ts_backend *open_gpu(const ts_run_spec *spec, ts_error *error)
{
    ts_gpu_options options = ts_gpu_options_of(spec);
    return spec->reused_gpu
               ? ts_reused_gpu_lend(spec->reused_gpu, ts_target_job(spec->target), error)
               : ts_gpu_open_with(&options, error);
}

static ts_backend *open_simulator(ts_live *live, const ts_run_spec *spec)
{
    ts_sim_options options = {.seed = spec->seed,
                              .scheduler = spec->scheduler,
                              .skips_untraced = spec->skips_others,
                              .is_forceable = spec->is_forceable};
    if (spec->order)
        ts_sim_order_named(spec->order, &options.order);
    if (spec->schedule) {
        live->follower = (ts_follower){spec->schedule->items, spec->schedule->count};
        options.scheduler = (ts_sim_scheduler){&live->follower, TS_OBSERVABLE_STOPS, ts_follow};
    }
    return ts_sim_open(&options);
}

bool ts_live_open(ts_live *live, const ts_run_spec *spec, ts_error *why_no_gpu)
{
    *live = (ts_live){.backend = tries_gpu(spec) ? open_gpu(spec, why_no_gpu) : NULL};
    if (!live->backend && spec->on != TS_ON_GPU)
        live->backend = open_simulator(live, spec);
    if (live->backend && spec->order)
        live->backend->info.order = spec->order;
    return live->backend;
}

void ts_live_begin(ts_live *live, const ts_run_spec *spec, const ts_sink *sink)
{
    const ts_target *target = spec->target;
    size_t length = strlen(target->title);
    if (ts_has_suffix(target->title, TS_SKIPPED_OTHERS)) // of a recording that is run again
        length -= strlen(TS_SKIPPED_OTHERS);
    char *title = ts_format("%.*s%s", (int)length, target->title,
                            spec->skips_others ? TS_SKIPPED_OTHERS : "");
    ts_session_options options = {.title = title,
                                  .scenario = target->state->scenario_text,
                                  .variant = target->state->variant_name,
                                  .detail = spec->detail,
                                  .filter = spec->filter,
                                  .keeps_contents = spec->keeps_contents,
                                  .cancel = spec->cancel,
                                  .arch = target->options.arch};
    if (ts_target_job(target)) { // otherwise the stand-in keeps the limits, and the program goes on
        options.max_events = spec->max_events;
        options.max_seconds = spec->max_seconds;
    }
    live->session = ts_session_open(live->backend, &options, sink);
    free(title);
}

void ts_live_close(ts_live *live)
{
    if (live->session)
        ts_session_close(live->session);
    live->backend->close(live->backend);
    *live = (ts_live){0};
}
