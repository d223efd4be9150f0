#include "standin/host_misuse.h"

#include <stdlib.h>
#include <string.h>

#include "standin/process.h"

static void report(allocation *memory, ts_host_kind kind, char *text)
{
    memory->is_misused = true;
    runtime_record(kind, text, strlen(text));
    free(text);
}

void judge_access_past(const void *address, size_t size, bool writes)
{
    allocation *memory = allocation_before(address);
    if (!has_guard(memory) || memory->is_misused)
        return;
    size_t offset = (size_t)((const char *)address - memory->start);
    if (offset + size > memory->size && offset < memory->size + TS_GUARD_BYTES)
        report(memory, TS_HOST_OVERRUN,
               ts_format("host code %s %zu bytes at offset %zu of %s, which has %zu bytes",
                         writes ? "writes" : "reads", size, offset, memory_name(memory),
                         memory->size));
}

void report_unwritten_use(allocation *memory, const void *address)
{
    report(memory, TS_HOST_UNWRITTEN_COPY,
           ts_format("host code reads byte %td of %s, which nobody has written",
                     (const char *)address - memory->start, memory_name(memory)));
}
