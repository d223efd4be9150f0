// A masked lane makes no access, so Triton's hook has it store its address to `tilestep_masked`, in
// the instruction before the access.
#include "tiles/footprints.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "event/region.h"
#include "ptx/operation.h"
#include "tiles/survey.h"

typedef struct access_key {
    ts_location location;
    uint32_t kind, region, number; // the last is a warp or a round
} access_key;

// How far one warp is with one line.
typedef struct progress {
    access_key key;
    uint32_t round, syncs;
    TS_VECTOR(uint32_t) instructions; // of this round
} progress;

typedef struct known_access {
    access_key key;
    size_t position; // from 1
} known_access;

typedef struct gathering {
    ts_tiles *tiles;
    const ts_launch *launch;
    ts_tile_accesses accesses;
    ts_table progresses, known;
    uint32_t latest[TS_MAX_BLOCK_WARPS], syncs[TS_MAX_BLOCK_WARPS];
} gathering;

// The access that a store stands for, if it is a masked lane's.
static const ts_site *masked_site(const ts_module *module, const ts_site *store)
{
    const ts_operand *address = store->kind == TS_EVENT_STORE ? store->address : NULL;
    if (!address || address->kind != TS_OPERAND_SYMBOL ||
        strcmp(module->symbols[address->index].name, "tilestep_masked") != 0)
        return NULL;
    const ts_instruction *next = &module->instructions[store->instruction + 1];
    for (const ts_site *site = &module->sites[next->first_site];
         site < &module->sites[next->first_site + next->site_count]; site++)
        if (ts_is_access(site->kind) && site->space != TS_SPACE_SHARED)
            return site;
    return NULL;
}

// A round ends when a loop comes back to an instruction, or when its copies are sent off.
static uint32_t round_of(gathering *self, access_key key, const ts_site *site)
{
    uint32_t warp = key.number;
    progress *own = ts_table_entry(&self->progresses, &key, sizeof key, sizeof *own);
    if (self->latest[warp] == site->instruction)
        return own->round;
    bool has_ended = own->instructions.count && site->agent && own->syncs != self->syncs[warp];
    for (size_t i = 0; i < own->instructions.count; i++)
        has_ended |= own->instructions.items[i] == site->instruction;
    own->round += has_ended;
    own->instructions.count *= !has_ended;
    own->syncs = self->syncs[warp];
    TS_PUSH(own->instructions, site->instruction);
    return own->round;
}

static ts_tile_access *access_for(gathering *self, const ts_site *site, uint32_t region,
                                  uint32_t warp, uint64_t step)
{
    access_key key = {site->location, site->kind, region, warp};
    key.number = round_of(self, key, site);
    known_access *known = ts_table_entry(&self->known, &key, sizeof key, sizeof *known);
    if (!known->position) {
        TS_PUSH(self->accesses, (ts_tile_access){site->location, site->kind, region,
                                                 site->agent != TS_AGENT_THREAD, step});
        known->position = self->accesses.count;
    }
    return &self->accesses.items[known->position - 1];
}

static uint64_t masked_address(const ts_event *event, unsigned lane)
{
    uint64_t address;
    memcpy(&address, event->data + lane * sizeof address, sizeof address);
    return address;
}

static void take_event(gathering *self, const ts_event *event, uint64_t step)
{
    const ts_launch *launch = self->launch;
    const ts_site *site = &launch->module->sites[event->site];
    const ts_site *masked = event->data ? masked_site(launch->module, site) : NULL;
    uint32_t region = event->region;
    if (masked) {
        site = masked;
        region =
            site->base_symbol == TS_NONE ? TS_NONE : ts_symbol_region(launch, site->base_symbol);
        if (region == TS_NONE)
            region = ts_nearest_region(launch,
                                       masked_address(event, (unsigned)__builtin_ctz(event->mask)));
    }
    self->syncs[event->warp] += event->kind == TS_EVENT_SYNC && !site->copy_role;
    if ((ts_is_access(event->kind) || event->kind == TS_EVENT_BAD_ACCESS) &&
        region < launch->region_count && launch->regions[region].space == TS_SPACE_GLOBAL &&
        !launch->regions[region].is_internal) {
        ts_tile_access *access = access_for(self, site, region, event->warp, step);
        int64_t size = (int64_t)ts_matrix_of(self->tiles, region)->element->size;
        ts_cell_use use = masked                               ? TS_CELL_MASKED
                          : event->kind == TS_EVENT_BAD_ACCESS ? TS_CELL_OUTSIDE
                                                               : TS_CELL_USED;
        TS_EACH_LANE (lane, event->mask) {
            int64_t offset =
                masked ? (int64_t)(masked_address(event, lane) - launch->regions[region].address)
                       : ts_lane_offset(&event->offsets, lane);
            for (int64_t at = 0; at < site->width; at += size)
                TS_PUSH(access->cells, (ts_covered_cell){0, (offset + at) / size, use});
        }
    }
    self->latest[event->warp] = event->kind == TS_EVENT_LINE ? TS_NONE : site->instruction;
}

static int compare_cells(const void *left, const void *right)
{
    const ts_covered_cell *a = left, *b = right;
    return a->column != b->column ? (a->column > b->column) - (a->column < b->column)
                                  : (int)b->use - (int)a->use;
}

// Until now a cell's column is its flat index. Lanes that only repeat another's work are masked
// too.
static void settle(ts_tile_access *access, const ts_matrix *matrix)
{
    ts_covered_cell *cells = access->cells.items;
    qsort(cells, access->cells.count, sizeof *cells, compare_cells);
    size_t count = 0;
    for (size_t i = 0; i < access->cells.count; i++)
        if (!count || cells[i].column != cells[count - 1].column)
            cells[count++] = cells[i];
    access->cells.count = count;
    int64_t first = cells[0].column, last_used = first, pitch = (int64_t)TS_MAX(matrix->pitch, 1U);
    for (size_t i = 0; i < count; i++)
        last_used = cells[i].use == TS_CELL_USED ? cells[i].column : last_used;
    int64_t row = matrix->rows > 1 ? first / pitch - (first % pitch < 0) : 0,
            column = first - row * pitch;
    bool is_one_row = matrix->rows <= 1 || (last_used - row * pitch < pitch &&
                                            cells[count - 1].column - first == (int64_t)count - 1);
    bool starts_rows = !is_one_row && cells[count - 1].column - first == (int64_t)count - 1;
    *access->rows = row;
    access->columns[0] = access->columns[1] = column = starts_rows ? 0 : column;
    first = row * pitch + column;
    for (ts_covered_cell *cell = cells; cell < cells + count; cell++) {
        int64_t distance = cell->column - first;
        cell->row = row + (is_one_row ? 0 : distance / pitch);
        cell->column = column + (is_one_row ? distance : distance % pitch);
        access->rows[1] = cell->row + 1;
        access->columns[1] = TS_MAX(access->columns[1], cell->column + 1);
        access->counts[cell->use]++;
    }
}

ts_tile_accesses ts_block_accesses(ts_tiles *tiles, uint32_t block)
{
    gathering self = {tiles, ts_tiles_launch(tiles)};
    ts_search search = {
        .block = block, .thread = TS_NONE, .kinds = ~(KIND(RELEASE) | KIND(BLOCK_END))};
    ts_event event;
    for (uint32_t i = 0; i < self.launch->region_count; i++) // which would move the timeline later
        if (self.launch->regions[i].space == TS_SPACE_GLOBAL)
            ts_matrix_of(tiles, i);
    for (uint64_t step = 0;
         (step = ts_timeline_find(tiles->timeline, step, &search)) != TS_NO_STEP &&
         ts_timeline_event(tiles->timeline, step, &event);)
        take_event(&self, &event, step);
    size_t kept = 0;
    for (size_t i = 0; i < self.accesses.count; i++) {
        ts_tile_access access = self.accesses.items[i];
        settle(&access, ts_matrix_of(tiles, access.region));
        // A pipeline fetches past its loop's end, with every cell masked.
        if (access.is_copy && access.counts[TS_CELL_MASKED] == access.cells.count)
            free(access.cells.items);
        else
            self.accesses.items[kept++] = access;
    }
    self.accesses.count = kept;
    for (size_t i = 0; i < self.progresses.entries.count; i++)
        free(((progress *)self.progresses.entries.items[i])->instructions.items);
    ts_table_free(&self.progresses);
    ts_table_free(&self.known);
    return self.accesses;
}

void ts_tile_accesses_free(ts_tile_accesses *accesses)
{
    for (size_t i = 0; i < accesses->count; i++)
        free(accesses->items[i].cells.items);
    free(accesses->items);
    *accesses = (ts_tile_accesses){0};
}
