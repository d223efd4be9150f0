// Host memory that kernels reach in place. The host writes it with no call that could be recorded,
// so its writes are worked out before each launch.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin/runtime.h"

enum { COMPARED_BYTES = 4096 };

static bool is_reached_in_place(const allocation *memory)
{
    return !is_on_device(memory) && memory->kind != MEMORY_MANAGED_VARIABLE;
}

// Fresh pages take no memory until the host touches them.
static bool is_untouched(const allocation *memory)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), count = ts_round_up(memory->size, page) / page;
    unsigned char *resident = ts_alloc(count, 1);
    bool untouched =
        memory->kind != MEMORY_REGISTERED && !mincore(memory->start, memory->size, resident);
    for (size_t i = 0; untouched && i < count; i++)
        untouched = !(resident[i] & 1);
    free(resident);
    return untouched;
}

static void record_write(const allocation *memory, size_t offset, size_t size)
{
    ts_error error = {0};
    char *start = memory->start + offset;
    require(ts_session_write(runtime.live.session, (uintptr_t)start, start, size, &error), &error);
}

static void record_changes(const allocation *memory)
{
    for (size_t offset = 0; offset < memory->size; offset += COMPARED_BYTES) {
        size_t size = TS_MIN((size_t)COMPARED_BYTES, memory->size - offset);
        if (memcmp(memory->start + offset, memory->recorded + offset, size) != 0)
            record_write(memory, offset, size);
    }
}

// A store of the value that a byte already holds cannot be seen. So memory counts as unwritten only
// in the first launch after its allocation, and only if the host has not touched it at all.
static void share(allocation *memory)
{
    ts_error error = {0};
    if (!memory->is_shared) {
        bool untouched = is_untouched(memory);
        require(ts_session_share(runtime.live.session, memory->start, memory->size, &error),
                &error);
        memory->is_shared = true;
        if (untouched)
            return;
    }
    if (!memory->is_written)
        record_write(memory, 0, memory->size);
    else if (memory->recorded)
        record_changes(memory);
    memory->is_written = true;
}

void share_host_memory(void)
{
    size_t count;
    allocation *all = all_allocations(&count);
    for (size_t i = 0; i < count; i++)
        if (is_reached_in_place(&all[i]))
            share(&all[i]);
}

void remember_host_memory(void)
{
    size_t count;
    allocation *all = all_allocations(&count);
    for (size_t i = 0; i < count && runtime.spec.detail == TS_DETAIL_FULL; i++) {
        if (all[i].is_shared && !all[i].recorded)
            all[i].recorded = ts_alloc(all[i].size, 1);
        if (all[i].is_shared)
            memcpy(all[i].recorded, all[i].start, all[i].size);
    }
}
