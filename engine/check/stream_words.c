// Says what races beyond one launch, and which wait is missing.
#include <inttypes.h>

#include "check/stream_race.h"

// cudaMemcpy has all but delivered so few bytes by the time that it returns.
enum { PROMPT_COPY_BYTES = 64 * 1024, MAX_LINES = 4 };

static bool is_host_code(const past_work *work)
{
    return work->kind == TS_WORK_HOST_CODE;
}

static const char *actor(const past_work *work)
{
    if (work->kind == TS_WORK_HOST_FUNCTION)
        return "a host function";
    return is_host_code(work) ? work->agent_name : work->name;
}

static const char *cell_words(finding_list *list, const stream_race *race)
{
    const buffer_naming *buffer = &race->buffer;
    if (race->party)
        return ts_cell_words(list, race->party);
    if (!buffer->name)
        return ts_words(list, "byte %" PRIu64 " of a buffer", race->offset);
    if (!buffer->element_size)
        return buffer->name;
    return ts_words(list, "%s[%" PRIu64 "]", buffer->name, race->offset / buffer->element_size);
}

static const char *message(finding_list *list, const stream_race *race, const char *cell)
{
    const past_work *earlier = race->earlier.work, *later = race->later.work;
    const char *deed = later->kind == TS_WORK_FREE ? "frees"
                       : race->later.writes        ? "writes"
                                                   : "reads";
    const char *rival_deed = earlier->kind == TS_WORK_ALLOCATE ? "allocating"
                             : race->earlier.writes            ? "writing"
                                                               : "reading";
    return ts_words(list, "%s %s %s while %s may still be %s it", actor(later), deed, cell,
                    actor(earlier), rival_deed);
}

// "line 12", with the file where that differs from the finding's.
static const char *line_words(finding_list *list, const past_work *work, const ts_finding *finding)
{
    if (!work->place.line)
        return "an unknown line";
    if (work->place.file == finding->locations[0].file)
        return ts_words(list, "line %u", work->place.line);
    return ts_words(list, "%s:%u", work->place.file, work->place.line);
}

static const char *side_words(finding_list *list, const past_work *work, const char *line)
{
    if (is_host_code(work))
        return ts_words(list, "%s at %s", work->agent_name, line);
    return ts_words(list, "%s at %s, in %s,", actor(work), line, work->agent_name);
}

static void explain(finding_list *list, ts_finding *finding, const stream_race *race)
{
    const past_work *earlier = race->earlier.work, *later = race->later.work;
    const char *first = line_words(list, earlier, finding);
    const char *second = line_words(list, later, finding);
    const char *more = "";
    if (later->idle_wait_line)
        more = ts_words(list,
                        " The wait at line %u does nothing, since its event has not been recorded.",
                        later->idle_wait_line);
    else if (earlier->kind == TS_WORK_STAGED_COPY)
        more = " A copy from pageable memory may return before its bytes arrive.";
    const char *awaited = side_words(list, earlier, first);
    finding->reason =
        ts_words(list, "Nothing makes %s wait for %.*s.%s", side_words(list, later, second),
                 (int)strlen(awaited) - !is_host_code(earlier), awaited, more);
    if (later->graph_launch && later->graph_launch == earlier->graph_launch)
        finding->remedy = ts_words(list,
                                   "Give the graph an edge from the node of %s to that of %s: by "
                                   "cudaGraphAddDependencies, or in a capture by an event that the "
                                   "second stream waits for.",
                                   first, second);
    else if (earlier->child_starts && !is_host_code(later))
        finding->remedy =
            "A child grid follows only what came before its launch, in its thread or "
            "behind a __syncthreads(). One in cudaStreamTailLaunch follows all of its "
            "parent.";
    else if (is_host_code(earlier))
        finding->remedy = ts_words(list, "Join %s, or hand over with a lock, before %s.",
                                   earlier->agent_name, second);
    else if (is_host_code(later))
        finding->remedy = ts_words(list,
                                   "Before %s, call cudaStreamSynchronize on that stream, or "
                                   "cudaEventSynchronize on an event recorded in it after %s.",
                                   second, first);
    else
        finding->remedy =
            ts_words(list,
                     "Record an event in the first stream after %s, and call "
                     "cudaStreamWaitEvent in the second before %s; or use one stream.",
                     first, second);
    bool is_with_host = is_host(earlier) || is_host(later);
    if (!earlier->has_met_flag && !later->has_met_flag && !earlier->has_waited &&
        !later->has_waited)
        return;
    // A wait for a kernel that is itself waiting would never end.
    finding->remedy = ts_words(
        list,
        "%s%sa flag must be set after the first access and seen before the second, with a barrier "
        "where other threads make those. A kernel needs "
        "%s before it sets the flag and after it has seen it, or a release and an acquire.",
        earlier->has_waited || later->has_waited ? "" : finding->remedy,
        earlier->has_waited || later->has_waited ? "To hand over, " : " To hand over instead, ",
        is_with_host ? "__threadfence_system()" : "__threadfence()");
}

static void add_location(ts_finding *finding, const ts_place *place)
{
    for (uint32_t i = 0; i < finding->location_count; i++)
        if (finding->locations[i].file == place->file && finding->locations[i].line == place->line)
            return;
    if (place->line)
        finding->locations[finding->location_count++] = *place;
}

static ts_finding *count_new_cause(finding_list *list, const stream_race *race)
{
    const past_work *earlier = race->earlier.work, *later = race->later.work;
    bool is_remote = earlier->kind == TS_WORK_STAGED_COPY && earlier->bytes <= PROMPT_COPY_BYTES;
    ts_finding *finding = ts_count_finding_at(list, TS_FINDING_DATA_RACE,
                                              is_remote ? TS_SEVERITY_NOTE : TS_SEVERITY_ERROR,
                                              (ts_place[]){later->place, earlier->place}, 1);
    if (!finding)
        return NULL;
    finding->locations = ts_arena_alloc(&list->arena, MAX_LINES, sizeof *finding->locations);
    finding->locations[0] = later->place;
    finding->location_count = 0;
    const ts_place *places[MAX_LINES] = {race->later.place, race->earlier.place, &later->place,
                                         &earlier->place};
    for (size_t i = 0; i < MAX_LINES; i++)
        add_location(finding, places[i]);
    return finding;
}

void ts_report_stream_race(finding_list *list, const stream_race *race)
{
    ts_finding *finding = count_new_cause(list, race);
    if (!finding)
        return;
    if (race->party)
        ts_add_party(list, finding, *race->party, NULL);
    finding->cell = cell_words(list, race);
    finding->message = message(list, race, finding->cell);
    if (!race->is_early) {
        explain(list, finding, race);
        return;
    }
    finding->reason = "With programmatic stream serialization, a kernel runs beside the one before "
                      "it up to its cudaGridDependencySynchronize().";
    finding->remedy = "Call cudaGridDependencySynchronize() before this access.";
}
