// A checker's report as one JSON object. docs/checking.md lists the fields.
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cli/check_output.h"

// Source text need not be valid UTF-8.
static json_t *text_of(const char *text)
{
    ts_buffer json = {0};
    ts_buffer_add_json_string(&json, text, strlen(text));
    json_t *value = json_loadb(json.data, json.size, JSON_DECODE_ANY, NULL);
    free(json.data);
    return value;
}

static json_t *place_of(const ts_place *place)
{
    return json_pack("{s:o, s:I}", "file", text_of(place->file), "line", (json_int_t)place->line);
}

static json_t *party_of(const ts_party *party)
{
    json_t *object =
        json_pack("{s:I, s:s, s:I, s:I, s:o}", "step", (json_int_t)party->step, "event",
                  ts_event_kind_name(party->kind), "block", (json_int_t)party->block, "thread",
                  (json_int_t)party->thread, "text", text_of(party->label));
    json_object_update_new(object, place_of(&party->place));
    return object;
}

static json_t *example_of(const ts_finding *finding)
{
    if (finding->launch == TS_NONE)
        return json_null();
    json_t *threads = json_array();
    for (uint32_t i = 0; i < finding->party_count; i++)
        json_array_append_new(threads, party_of(&finding->parties[i]));
    return json_pack("{s:I, s:o, s:o, s:o}", "launch", (json_int_t)finding->launch, "kernel",
                     text_of(finding->kernel), "cell", text_of(finding->cell), "threads", threads);
}

static json_t *witness_of(const ts_witness *witness)
{
    return json_pack("{s:b, s:I, s:I, s:o}", "found", witness->recording != NULL, "tried",
                     (json_int_t)witness->tried, "switches", (json_int_t)witness->switches,
                     "description", text_of(witness->description.data));
}

static json_t *finding_of(const ts_finding *finding)
{
    json_t *locations = json_array();
    for (uint32_t i = 0; i < finding->location_count; i++)
        json_array_append_new(locations, place_of(&finding->locations[i]));
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:I, s:o}", "kind",
                     ts_finding_kind_name(finding->kind), "severity",
                     ts_severity_name(finding->severity), "message", text_of(finding->message),
                     "locations", locations, "reason", text_of(finding->reason), "remedy",
                     text_of(finding->remedy), "count", (json_int_t)finding->count, "example",
                     example_of(finding));
}

static json_t *cost_of(const ts_line_cost *line)
{
    const ts_cost *cost = &line->cost;
    const struct {
        const char *name;
        uint64_t value;
    } fields[] = {
        {"requests", cost->requests},
        {"lanes", cost->lanes},
        {"shared_requests", cost->shared_requests},
        {"passes", cost->passes},
        {"conflicts", cost->conflicts},
        {"global_requests", cost->global_requests},
        {"sectors", cost->sectors},
        {"ideal_sectors", cost->ideal_sectors},
        {"atomic_lanes", cost->atomic_lanes},
        {"contended_lanes", cost->contended_lanes},
    };
    json_t *object = place_of(&line->place);
    for (size_t i = 0; i < TS_COUNT(fields); i++)
        json_object_set_new(object, fields[i].name, json_integer((json_int_t)fields[i].value));
    return object;
}

void check_print_json(const check_output *output, FILE *stream)
{
    const ts_report *report = output->report;
    json_t *findings = json_array(), *accepted = json_array(), *costs = json_array();
    for (size_t i = 0; i < report->finding_count; i++) {
        json_t *finding = finding_of(&report->findings[i]);
        if (output->witnesses && output->witnesses[i].description.size)
            json_object_set_new(finding, "witness", witness_of(&output->witnesses[i]));
        json_array_append_new(report->findings[i].accepted ? accepted : findings, finding);
    }
    for (size_t i = 0; i < report->cost_count; i++)
        json_array_append_new(costs, cost_of(&report->costs[i]));

    json_t *object = json_pack("{s:b, s:o, s:o, s:o, s:s, s:o, s:b, s:I, s:I, s:o}", "complete",
                               report->complete, "findings", findings, "accepted", accepted,
                               "shortfall", text_of(report->shortfall), "backend",
                               report->run.backend == TS_BACKEND_GPU ? "gpu" : "sim", "device",
                               text_of(report->run.device), "live", output->is_live, "launches",
                               (json_int_t)report->launch_count, "events",
                               (json_int_t)report->event_count, "costs", costs);
    json_dumpf(object, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fputc('\n', stream);
    json_decref(object);
}
