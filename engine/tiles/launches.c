// A global cell from launch to launch: who wrote it last.
#include <string.h>

#include "tiles/parting.h"
#include "tiles/survey.h"
#include "trace/timeline_private.h"

static uint32_t region_of_allocation(const ts_launch *launch, uint32_t allocation)
{
    for (uint32_t i = 0; allocation != TS_NONE && i < launch->region_count; i++)
        if (launch->regions[i].allocation == allocation)
            return i;
    return TS_NONE;
}

typedef struct write_search {
    ts_cell cell;
    bool is_found;
} write_search;

static bool overlaps(ts_cell cell, uint64_t offset, uint64_t size)
{
    return offset < cell.offset + cell.size && cell.offset < offset + size;
}

static void note_write(void *context, const ts_write *write)
{
    write_search *search = context;
    search->is_found |= overlaps(search->cell, write->offset, write->size);
}

// Of blocks that are not recorded, all that is known is whether they left it changed.
static bool has_written(ts_run_ref run, uint32_t launch, ts_cell cell)
{
    enum { COMPARED = 64 };
    ts_timeline *timeline = ts_timeline_open(run.recording, run.index, launch);
    write_search search = {cell, false};
    ts_each_write(timeline, cell.region, note_write, &search);
    struct {
        uint8_t bytes[COMPARED];
        bool written[COMPARED];
    } before = {0}, after;
    ts_stretch stretch = {cell.offset, TS_MIN(cell.size, COMPARED), before.bytes, before.written};
    if (!search.is_found && timeline->launch->traced_count < ts_volume(timeline->launch->grid)) {
        ts_timeline_read_initial(timeline, cell.region, stretch);
        after = before;
        ts_read_readbacks(
            run.recording,
            &timeline->run->allocations.items[timeline->launch->regions[cell.region].allocation],
            launch, (ts_stretch){stretch.offset, stretch.size, after.bytes, after.written});
        search.is_found = memcmp(&before, &after, sizeof before) != 0;
    }
    ts_timeline_close(timeline);
    return search.is_found;
}

// How many launches came before the host last wrote the cell, ahead of launch `before`.
static uint32_t launches_before_host(ts_run_ref run, uint32_t allocation, ts_cell cell,
                                     uint32_t before)
{
    const ts_stored_allocation *stored =
        &run.recording->runs.items[run.index]->allocations.items[allocation];
    for (size_t i = stored->writes.count; i--;) {
        const ts_stored_transfer *each = stored->writes.items[i];
        if (each->launches_before <= before && each->transfer.kind == TS_TRANSFER_WRITE &&
            overlaps(cell, each->transfer.offset, each->transfer.size))
            return each->launches_before;
    }
    return 0;
}

static uint32_t latest_writer(ts_run_ref run, uint32_t allocation, uint32_t first, uint32_t end,
                              ts_cell *cell)
{
    for (uint32_t launch = end; launch-- > first;) {
        ts_cell there = *cell;
        there.region = region_of_allocation(ts_launch_of(run, launch), allocation);
        if (there.region != TS_NONE && has_written(run, launch, there)) {
            *cell = there;
            return launch;
        }
    }
    return TS_NONE;
}

uint32_t ts_launch_that_wrote(ts_run_ref run, uint32_t launch, uint32_t named_in, ts_cell *cell)
{
    uint32_t allocation = ts_launch_of(run, named_in)->regions[cell->region].allocation;
    return allocation == TS_NONE
               ? TS_NONE
               : latest_writer(run, allocation,
                               launches_before_host(run, allocation, *cell, launch), launch, cell);
}

uint32_t ts_last_writer(ts_run_ref run, uint32_t launch, uint32_t named_in, ts_cell *cell)
{
    return latest_writer(run, ts_launch_of(run, named_in)->regions[cell->region].allocation, 0,
                         launch, cell);
}

uint32_t ts_locate_final_cell(const ts_final_cell *wanted, ts_cell *cell)
{
    *cell = (ts_cell){TS_NONE, 0, wanted->offset, wanted->size};
    uint32_t launch =
        latest_writer(wanted->run, wanted->allocation, 0, ts_launch_count(wanted->run), cell);
    for (uint32_t i = ts_launch_count(wanted->run); launch == TS_NONE && i--;) {
        cell->region = region_of_allocation(ts_launch_of(wanted->run, i), wanted->allocation);
        launch = cell->region == TS_NONE ? TS_NONE : i;
    }
    return launch;
}
