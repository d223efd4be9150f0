#include "trace/dump_work.h"

#include "base/json.h"

static const char *const kind_names[] = {[TS_WORK_LAUNCH] = "launch",
                                         [TS_WORK_COPY] = "copy",
                                         [TS_WORK_STAGED_COPY] = "staged-copy",
                                         [TS_WORK_ALLOCATE] = "allocate",
                                         [TS_WORK_FREE] = "free",
                                         [TS_WORK_HOST_FUNCTION] = "host-function",
                                         [TS_WORK_HOST_CODE] = "host-code",
                                         [TS_WORK_CHILD_START] = "child-start",
                                         [TS_WORK_EARLY_START] = "early-start"};

static void add_span(ts_buffer *line, const ts_extent *span)
{
    ts_json_open(line, NULL, '{');
    ts_json_number(line, "allocation", span->allocation);
    ts_json_bool(line, "writes", span->writes);
    ts_json_number(line, "offset", span->offset);
    ts_json_number(line, "size", span->size);
    ts_json_number(line, "pitch", span->pitch);
    ts_json_number(line, "rows", span->rows);
    ts_json_close(line, '}');
}

void ts_dump_work(ts_buffer *line, const ts_work *work)
{
    ts_json_text(line, "kind", kind_names[work->kind]);
    ts_json_text(line, "call", work->call);
    if (work->place.line) {
        ts_json_text(line, "file", work->place.file);
        ts_json_number(line, "line", work->place.line);
    }
    ts_json_number(line, "agent", work->agent);
    ts_json_text(line, "agent_name", work->agent_name);
    ts_json_open(line, "clock", '[');
    for (uint32_t i = 0; i < work->clock_size; i++)
        ts_json_number(line, NULL, work->clock[i]);
    ts_json_close(line, ']');
    ts_json_open(line, "spans", '[');
    for (uint32_t i = 0; i < work->span_count; i++)
        add_span(line, &work->spans[i]);
    ts_json_close(line, ']');
}
