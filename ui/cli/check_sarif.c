// A checker's report as SARIF 2.1.0, which code hosts show beside the source.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cli/check_output.h"

static void add_message(ts_buffer *json, const char *name, const char *text)
{
    ts_json_open(json, name, '{');
    ts_json_text(json, "text", text);
    ts_json_close(json, '}');
}

static void add_location(ts_buffer *json, const ts_place *place)
{
    ts_buffer uri = {0};
    for (const unsigned char *at = (const unsigned char *)place->file; *at; at++)
        ts_buffer_printf(
            &uri, (isascii(*at) && isalnum(*at)) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    ts_json_open(json, NULL, '{');
    ts_json_open(json, "physicalLocation", '{');
    ts_json_open(json, "artifactLocation", '{');
    ts_json_text(json, "uri", uri.data);
    ts_json_close(json, '}');
    ts_json_open(json, "region", '{');
    ts_json_number(json, "startLine", place->line);
    if (*place->text)
        add_message(json, "snippet", place->text);
    ts_json_close(json, '}');
    ts_json_close(json, '}');
    ts_json_close(json, '}');
    free(uri.data);
}

static void add_result(ts_buffer *json, const ts_finding *finding)
{
    ts_buffer text = {0};
    ts_buffer_printf(&text, "%s%s", finding->message,
                     ts_has_suffix(finding->message, ".") ? "" : ".");
    if (*finding->reason)
        ts_buffer_printf(&text, " %s", finding->reason);
    if (*finding->remedy)
        ts_buffer_printf(&text, " %s", finding->remedy);
    ts_json_open(json, NULL, '{');
    ts_json_text(json, "ruleId", ts_finding_kind_name(finding->kind));
    ts_json_number(json, "ruleIndex", finding->kind);
    ts_json_text(json, "level", ts_severity_name(finding->severity));
    add_message(json, "message", text.data);
    ts_json_number(json, "occurrenceCount", TS_MAX(finding->count, 1U));
    ts_json_open(json, "locations", '[');
    if (finding->location_count)
        add_location(json, &finding->locations[0]);
    ts_json_close(json, ']');
    ts_json_open(json, "relatedLocations", '[');
    for (uint32_t i = 1; i < finding->location_count; i++)
        add_location(json, &finding->locations[i]);
    ts_json_close(json, ']');
    ts_json_open(json, "suppressions", '[');
    if (finding->accepted) {
        ts_json_open(json, NULL, '{');
        ts_json_text(json, "kind", "external");
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    free(text.data);
}

static void add_tool(ts_buffer *json)
{
    ts_json_open(json, "tool", '{');
    ts_json_open(json, "driver", '{');
    ts_json_text(json, "name", "tilestep");
    ts_json_text(json, "version", TILESTEP_VERSION);
    ts_json_open(json, "rules", '[');
    for (ts_finding_kind kind = 0; kind < TS_FINDING_KIND_COUNT; kind++) {
        ts_json_open(json, NULL, '{');
        ts_json_text(json, "id", ts_finding_kind_name(kind));
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    ts_json_close(json, '}');
}

static void add_invocation(ts_buffer *json, const check_output *output)
{
    ts_json_open(json, "invocations", '[');
    ts_json_open(json, NULL, '{');
    ts_json_bool(json, "executionSuccessful", output->is_enough);
    ts_json_open(json, "toolExecutionNotifications", '[');
    if (!output->report->complete) {
        ts_json_open(json, NULL, '{');
        ts_json_text(json, "level", output->is_enough ? "note" : "error");
        add_message(json, "message", output->report->shortfall);
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    ts_json_close(json, ']');
}

void check_add_sarif(const check_output *output, ts_buffer *json)
{
    ts_buffer_printf(json, TS_SARIF_START);
    ts_json_open(json, "runs", '[');
    ts_json_open(json, NULL, '{');
    add_tool(json);
    add_invocation(json, output);
    ts_json_open(json, "results", '[');
    for (size_t i = 0; i < output->report->finding_count; i++)
        add_result(json, &output->report->findings[i]);
    ts_json_close(json, ']');
    ts_json_close(json, '}');
    ts_json_close(json, ']');
    ts_buffer_printf(json, "}\n");
}
