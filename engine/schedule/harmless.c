#include "schedule/harmless.h"

#include <string.h>

#include "base/table.h"

enum { MOST_BYTES = 1 << 20 };

typedef struct byte_key {
    int64_t offset;
    uint32_t region, owner; // the block, for shared memory
} byte_key;

// A byte that the finding's lines write.
typedef struct written_byte {
    byte_key key;
    uint32_t block, thread; // of the first such write since its block's last barrier
    uint32_t phase;
    uint8_t value;
    bool is_known, is_contested;
} written_byte;

typedef struct write_survey {
    const ts_finding *finding;
    const ts_launch *launch; // NULL outside the finding's
    ts_table bytes, phases;
    bool looks_for_reads; // as it does on its second pass
    bool values_differ, is_read;
} write_survey;

static void begin_launch(void *context, const ts_launch *launch)
{
    write_survey *survey = context;
    survey->launch = launch->index == survey->finding->launch ? launch : NULL;
}

static uint32_t *phase_of(write_survey *survey, uint32_t block)
{
    return (uint32_t *)ts_table_entry(&survey->phases, &block, sizeof block, 2 * sizeof block) + 1;
}

static void note_write(write_survey *survey, written_byte write)
{
    written_byte *known =
        ts_table_entry(&survey->bytes, &write.key, sizeof write.key, sizeof write);
    const bool is_shared = survey->launch->regions[write.key.region].space == TS_SPACE_SHARED;
    if (!known->is_known || (is_shared && known->phase != write.phase)) {
        write.is_contested = known->is_contested;
        *known = write;
    }
    known->is_contested |= known->block != write.block || known->thread != write.thread;
    survey->values_differ |= known->value != write.value;
    survey->is_read |= !is_shared; // by the host
}

static bool is_at_finding(const ts_finding *finding, const ts_event *event)
{
    return event->origin == finding->parties[0].origin ||
           event->origin == finding->parties[1].origin;
}

static void take_event(void *context, const ts_event *event)
{
    write_survey *survey = context;
    const ts_launch *launch = survey->launch;
    if (launch && event->kind == TS_EVENT_RELEASE && !event->barrier_threads)
        ++*phase_of(survey, event->block);
    if (!launch || !(ACCESS_KINDS >> event->kind & 1) || event->region >= launch->region_count ||
        (event->kind == TS_EVENT_STORE) == survey->looks_for_reads ||
        (!survey->looks_for_reads && !is_at_finding(survey->finding, event)))
        return;
    if (survey->bytes.entries.count > MOST_BYTES || (!survey->looks_for_reads && !event->data)) {
        survey->values_differ = survey->is_read = true;
        return;
    }
    const size_t width = launch->module->sites[event->site].width;
    const bool is_shared = launch->regions[event->region].space == TS_SPACE_SHARED;
    TS_EACH_LANE (lane, event->mask) {
        for (size_t i = 0; i < width; i++) {
            byte_key key = {ts_lane_offset(&event->offsets, lane) + (int64_t)i, event->region,
                            is_shared ? ts_owning_block(event) : 0};
            const written_byte *known = ts_table_find(&survey->bytes, &key, sizeof key);
            if (survey->looks_for_reads)
                survey->is_read |= known && known->is_contested;
            else
                note_write(survey,
                           (written_byte){key, event->block, event->warp * TS_WARP_SIZE + lane,
                                          *phase_of(survey, event->block),
                                          event->data[lane * width + i], true});
        }
    }
}

static const char *plain_reason(ts_run_ref run, const ts_finding *finding)
{
    const ts_party *a = &finding->parties[0], *b = &finding->parties[1];
    const ts_site *sites =
        ts_recording_run(run.recording, run.index)->launches[finding->launch]->launch.module->sites;
    if (finding->kind == TS_FINDING_BENIGN_RACE && a->kind == TS_EVENT_LOAD &&
        a->block == b->block && a->thread == b->thread)
        return "it cannot change the result, since the thread has read the cell before it writes "
               "it";
    if (a->kind == TS_EVENT_ATOMIC && b->kind == TS_EVENT_ATOMIC && a->size != b->size &&
        (a->block == b->block ||
         TS_MIN(sites[a->site].scope, sites[b->site].scope) >= TS_SCOPE_GPU))
        return "no update can be lost, since PTX keeps atomics of different sizes indivisible too";
    return NULL;
}

// A finding with more lines than its example's stands for other races too.
bool ts_accesses_are_harmless(ts_run_ref run, const ts_finding *finding, ts_buffer *text)
{
    const char *reason = plain_reason(run, finding);
    if (reason) {
        ts_buffer_printf(text, "No witness: %s.\n", reason);
        return true;
    }
    if (finding->parties[0].kind != TS_EVENT_STORE || finding->parties[1].kind != TS_EVENT_STORE ||
        finding->location_count > finding->example_location_count)
        return false;
    write_survey survey = {finding};
    const ts_sink sink = {.context = &survey, .launch_begin = begin_launch, .event = take_event};
    ts_recording_play(run.recording, run.index, &sink);
    survey.looks_for_reads = true;
    if (survey.values_differ && !survey.is_read)
        ts_recording_play(run.recording, run.index, &sink);
    ts_table_free(&survey.bytes);
    ts_table_free(&survey.phases);
    if (survey.values_differ && survey.is_read)
        return false;
    ts_buffer_printf(text, "No witness: with these inputs it cannot change the result, since %s.\n",
                     survey.values_differ ? "no thread reads the cells that both write"
                                          : "both write the same value");
    return true;
}
