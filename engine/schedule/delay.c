#include "schedule/delay.h"

static const ts_site *site_of(const ts_launch *launch, const ts_party *party)
{
    return &launch->module->sites[party->site];
}

bool ts_needs_delay(const ts_launch *launch, const ts_finding *finding)
{
    bool needs = false;
    for (int side = 0; side < 2; side++) {
        const ts_site *site = site_of(launch, &finding->parties[side]);
        needs |= site->agent || site->is_matrix || site->kind == TS_EVENT_SYNC;
    }
    return needs;
}

static void describe(const ts_launch *launch, const ts_party *late, ts_buffer *text)
{
    const ts_site *site = site_of(launch, late);
    const uint32_t line = launch->module->sites[late->origin].location.line;
    if (site->agent)
        ts_buffer_printf(text, "Witness: the %s of line %u is as slow as the kernel's waits allow",
                         site->is_matrix ? "wgmma" : "copy", line);
    else
        ts_buffer_printf(text, "Witness: the %s of line %u waits until no other thread can move",
                         site->kind == TS_EVENT_LOAD ? "read" : "write", line);
    ts_buffer_printf(text, ". Then:\n");
}

typedef struct step_search {
    const ts_finding *finding;
    uint64_t step, found;
    bool is_in_launch;
} step_search;

static void begin_launch(void *context, const ts_launch *launch)
{
    step_search *search = context;
    search->is_in_launch = launch->index == search->finding->launch;
}

// Finds the first step at which the second party makes its access.
static void take_event(void *context, const ts_event *event)
{
    step_search *search = context;
    const ts_party *party = &search->finding->parties[1];
    const unsigned lane = party->thread % TS_WARP_SIZE;
    search->step += search->is_in_launch;
    if (search->is_in_launch && !search->found && event->site == party->site &&
        event->block == party->block && event->warp == party->thread / TS_WARP_SIZE &&
        event->mask >> lane & 1 &&
        (uint64_t)(party->offset - ts_lane_offset(&event->offsets, lane)) < TS_MAX(party->size, 1))
        search->found = search->step;
}

static bool record(ts_run_spec spec, const ts_finding *finding, ts_witness *witness,
                   ts_error *error)
{
    step_search search = {finding};
    ts_run run;
    spec.keeps_recording = true;
    if (!ts_make_run(&spec, &run, error))
        return false;
    witness->recording = run.recording;
    ts_recording_play(
        run.recording, 0,
        &(ts_sink){.context = &search, .launch_begin = begin_launch, .event = take_event});
    witness->step = search.found;
    return true;
}

static bool is_whole(const ts_result *result)
{
    return result->status.ending != TS_END_CANCELLED && result->status.ending != TS_END_TIME_OUT;
}

bool ts_find_delay(const ts_run_spec *spec, const ts_launch *launch, const ts_finding *finding,
                   const ts_result *usual, ts_witness *witness, ts_error *error)
{
    ts_run_spec unrecorded = *spec;
    unrecorded.detail = TS_DETAIL_OUTPUT;
    ts_result *prompt = ts_make_result(unrecorded, error);
    bool succeeded = prompt;
    for (int side = 0; side < 2 && succeeded && is_whole(prompt) && !witness->recording; side++) {
        ts_run_spec late = *spec;
        late.order = unrecorded.order = ts_sim_order_name(TS_SIM_LATE);
        late.seed = unrecorded.seed = site_of(launch, &finding->parties[side])->instruction + 1ULL;
        ts_result *result = ts_make_result(unrecorded, error);
        witness->tried++;
        succeeded = result;
        if (result && is_whole(result) && result->digest != prompt->digest &&
            result->digest != usual->digest) {
            describe(launch, &finding->parties[side], &witness->description);
            ts_result_contrast(result, usual, TS_WITNESS_DIFFERENCES, &witness->description);
            succeeded = record(late, finding, witness, error);
        }
        ts_result_free(result);
    }
    ts_result_free(prompt);
    if (!witness->recording)
        ts_buffer_printf(&witness->description, "No witness: delaying either side changed nothing. "
                                                "That does not prove the race harmless.\n");
    return succeeded;
}
