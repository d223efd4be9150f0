#include "schedule/delay.h"

#include <stdlib.h>
#include <string.h>

#include "schedule/flip.h"

typedef struct delay {
    ts_sim_order order;
    uint64_t seed;
    int side;
    bool is_of_one_thread;
} delay;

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

// The first access of the witness that shows the delay.
typedef struct step_search {
    const ts_finding *finding;
    delay delay;
    const ts_launch *launch; // NULL outside the finding's
    uint64_t step;
    ts_racing_access found;
    uint8_t value[TS_MAX_ACCESS_BYTES];
} step_search;

static void begin_launch(void *context, const ts_launch *launch)
{
    step_search *search = context;
    search->launch = launch->index == search->finding->launch ? launch : NULL;
}

static bool is_of_party(const ts_event *event, const ts_party *party)
{
    const unsigned lane = party->thread % TS_WARP_SIZE;
    return event->site == party->site && event->block == party->block &&
           event->warp == party->thread / TS_WARP_SIZE && event->mask >> lane & 1 &&
           (uint64_t)(party->offset - ts_lane_offset(&event->offsets, lane)) <
               TS_MAX(party->size, 1);
}

static void take_event(void *context, const ts_event *event)
{
    step_search *search = context;
    search->step += search->launch != NULL;
    if (!search->launch || search->found.step ||
        !(search->delay.order == TS_SIM_STALE ? event->lag
                                              : is_of_party(event, &search->finding->parties[1])))
        return;
    const size_t lane = first_lane(event->mask);
    const uint32_t width = search->launch->module->sites[event->site].width;
    search->found = (ts_racing_access){
        search->step,  event->block,  event->warp * TS_WARP_SIZE + (uint32_t)lane, event->site,
        event->origin, event->region, ts_lane_offset(&event->offsets, lane)};
    if (event->data)
        memcpy(search->value, event->data + lane * width, width);
}

static void describe_late(const ts_launch *launch, const ts_party *late, ts_buffer *text)
{
    const ts_site *site = site_of(launch, late);
    const uint32_t line = launch->module->sites[late->origin].location.line;
    if (site->agent)
        ts_buffer_printf(text,
                         "the %s of line %u is as slow as the kernel's waits and fences allow",
                         site->is_matrix ? "wgmma" : "copy", line);
    else
        ts_buffer_printf(text, "the %s of line %u waits until no other thread can move",
                         site->kind == TS_EVENT_LOAD ? "read" : "write", line);
}

static void describe_stale(const ts_launch *launch, const step_search *search, ts_buffer *text)
{
    const ts_racing_access *access = &search->found;
    const ts_site *site = &launch->module->sites[access->site];
    const ts_party *other = &search->finding->parties[!search->delay.side];
    const ts_leaf cell = ts_cell_at(&launch->regions[access->region], (uint64_t)access->offset);
    ts_describe_racing_access(launch, access, text);
    ts_buffer_printf(text,
                     site->kind == TS_EVENT_STORE ? ", and the earlier write of line %u lands later"
                                                  : " before the write of line %u has reached it",
                     launch->module->sites[other->origin].location.line);
    if (site->kind != TS_EVENT_STORE && cell.type->size == site->width) {
        ts_buffer_printf(text, ", and finds ");
        ts_value_text(cell.type, search->value, false, text);
    }
    if (!search->delay.is_of_one_thread)
        ts_buffer_printf(text, "; so do others there");
}

static bool record(ts_run_spec spec, const ts_launch *launch, step_search search,
                   ts_witness *witness, ts_error *error)
{
    ts_run run;
    spec.keeps_recording = true;
    if (!ts_make_run(&spec, &run, error))
        return false;
    ts_recording_play(
        run.recording, 0,
        &(ts_sink){.context = &search, .launch_begin = begin_launch, .event = take_event});
    if (search.delay.order == TS_SIM_STALE && !search.found.step) { // in another launch, then
        ts_recording_close(run.recording);
        return true;
    }
    witness->recording = run.recording;
    witness->step = search.found.step;
    ts_buffer_printf(&witness->description, "Witness: ");
    if (search.delay.order == TS_SIM_STALE)
        describe_stale(launch, &search, &witness->description);
    else
        describe_late(launch, &search.finding->parties[search.delay.side], &witness->description);
    ts_buffer_printf(&witness->description, ". Then:\n");
    return true;
}

static bool is_whole(const ts_result *result)
{
    return result->status.ending != TS_END_CANCELLED && result->status.ending != TS_END_TIME_OUT;
}

// The least intrusive come first.
static size_t list_delays(const ts_launch *launch, const ts_finding *finding, delay *delays)
{
    size_t count = 0;
    for (int side = 0; side < 2 && ts_needs_delay(launch, finding); side++)
        delays[count++] = (delay){
            TS_SIM_LATE, site_of(launch, &finding->parties[side])->instruction + 1ULL, side};
    for (int is_of_one = 1; is_of_one >= 0; is_of_one--) {
        for (int side = 1; side >= 0; side--) {
            const ts_party *party = &finding->parties[side];
            const uint32_t thread =
                is_of_one ? party->block * (uint32_t)ts_volume(launch->block) + party->thread
                          : TS_NONE;
            if (!site_of(launch, party)->agent && ACCESS_KINDS >> party->kind & 1 &&
                finding->parties[!side].kind != TS_EVENT_LOAD)
                delays[count++] = (delay){TS_SIM_STALE, ts_sim_stale_seed(party->origin, thread),
                                          side, is_of_one};
        }
    }
    return count;
}

bool ts_find_delay(const ts_run_spec *spec, const ts_launch *launch, const ts_finding *finding,
                   const ts_result *usual, ts_witness *witness, ts_error *error)
{
    delay delays[6];
    const size_t count = list_delays(launch, finding, delays);
    ts_run_spec unrecorded = *spec;
    unrecorded.detail = TS_DETAIL_OUTPUT;
    ts_result *prompt = ts_make_result(unrecorded, error);
    bool succeeded = prompt;
    for (size_t i = 0; i < count && succeeded && is_whole(prompt) && !witness->recording; i++) {
        ts_run_spec delayed = *spec;
        delayed.order = unrecorded.order = ts_sim_order_name(delays[i].order);
        delayed.seed = unrecorded.seed = delays[i].seed;
        ts_result *result = ts_make_result(unrecorded, error);
        witness->tried++;
        succeeded = result;
        if (result && is_whole(result) && result->digest != prompt->digest &&
            result->digest != usual->digest)
            succeeded = record(delayed, launch, (step_search){finding, delays[i]}, witness, error);
        if (witness->recording)
            ts_result_contrast(result, usual, TS_WITNESS_DIFFERENCES, &witness->description);
        ts_result_free(result);
    }
    ts_result_free(prompt);
    return succeeded;
}
