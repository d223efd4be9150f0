// An event as the members of a JSON object.
#ifndef TILESTEP_TRACE_DUMP_EVENT_H
#define TILESTEP_TRACE_DUMP_EVENT_H

#include "event/event.h"

void ts_json_event(ts_buffer *line, const ts_launch *launch, const ts_event *event);

#endif
