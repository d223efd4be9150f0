#include "sim/undo_log.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 1 << 14 };

typedef struct logged_page {
    uint8_t *_Atomic before;
    uint8_t *after;
} logged_page;

typedef struct sim_logged_region {
    uint8_t *bytes;
    uint64_t size; // 0 outside global memory
    logged_page *pages;
} logged_region;

void ts_sim_open_undo_log(sim_undo_log *log, const sim_memory *memory, const ts_launch *launch)
{
    *log =
        (sim_undo_log){ts_alloc(launch->region_count, sizeof *log->regions), launch->region_count};
    for (uint32_t i = 0; i < launch->region_count; i++) {
        const ts_region *region = &launch->regions[i];
        uint8_t *bytes = ts_sim_bytes_at(memory, region->address, region->size);
        if (bytes && region->space == TS_SPACE_GLOBAL)
            log->regions[i] = (logged_region){
                bytes, region->size, ts_alloc(region->size / PAGE_BYTES + 1, sizeof(logged_page))};
    }
}

static size_t page_size(const logged_region *region, uint64_t start)
{
    return TS_MIN(region->size - start, (uint64_t)PAGE_BYTES);
}

// Whoever wins the exchange made its copy before anyone wrote, since all come here first.
void ts_sim_log_write(sim_undo_log *log, uint32_t region, uint64_t offset, uint32_t size)
{
    const logged_region *logged = &log->regions[region];
    for (uint64_t start = offset - offset % PAGE_BYTES; logged->size && start < offset + size;
         start += PAGE_BYTES) {
        logged_page *page = &logged->pages[start / PAGE_BYTES];
        if (page->before)
            continue;
        uint8_t *copy = ts_copy(logged->bytes + start, page_size(logged, start)), *none = NULL;
        if (!atomic_compare_exchange_strong(&page->before, &none, copy))
            free(copy);
    }
}

void ts_sim_set_results_aside(sim_undo_log *log)
{
    for (const logged_region *region = log->regions; region < log->regions + log->region_count;
         region++) {
        for (uint64_t start = 0; start < region->size; start += PAGE_BYTES) {
            logged_page *page = &region->pages[start / PAGE_BYTES];
            if (page->before && !log->holds_results)
                page->after = ts_copy(region->bytes + start, page_size(region, start));
            if (page->before)
                memcpy(region->bytes + start, page->before, page_size(region, start));
        }
    }
    log->holds_results = true;
}

void ts_sim_close_undo_log(sim_undo_log *log, bool keeps_results)
{
    for (const logged_region *region = log->regions; region < log->regions + log->region_count;
         region++) {
        for (uint64_t start = 0; start < region->size; start += PAGE_BYTES) {
            logged_page *page = &region->pages[start / PAGE_BYTES];
            const uint8_t *kept = keeps_results ? page->after : page->before;
            if (kept)
                memcpy(region->bytes + start, kept, page_size(region, start));
            free(page->before);
            free(page->after);
        }
        free(region->pages);
    }
    free(log->regions);
    *log = (sim_undo_log){0};
}
