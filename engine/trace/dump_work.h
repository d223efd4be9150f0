// The fields of a piece of work in `dump`'s output.
#ifndef TILESTEP_TRACE_DUMP_WORK_H
#define TILESTEP_TRACE_DUMP_WORK_H

#include "event/work.h"

void ts_dump_work(ts_buffer *line, const ts_work *work);

#endif
