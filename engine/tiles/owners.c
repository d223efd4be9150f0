// Who wrote each element of a matrix.
#include <stdlib.h>

#include "tiles/survey.h"
#include "tiles/writes.h"

enum { PARTS = 32 }; // of an element, that are told apart

typedef struct ownership {
    const ts_matrix *matrix;
    ts_owner *owners;
    uint32_t *written; // per element, a bit for each part
} ownership;

static void note_write(void *context, const ts_write *write)
{
    ownership *self = context;
    uint64_t size = self->matrix->element->size, part_size = (size + PARTS - 1) / PARTS;
    if (!self->owners) {
        self->owners = ts_alloc(self->matrix->count, sizeof *self->owners);
        self->written = ts_alloc(self->matrix->count, sizeof *self->written);
    }
    uint64_t end = TS_MIN(write->offset + write->size, self->matrix->count * size);
    for (uint64_t at = write->offset, next; at < end; at = next) {
        uint64_t element = at / size;
        next = TS_MIN((element + 1) * size, end);
        uint64_t first = at % size / part_size, last = (next - 1) % size / part_size;
        uint32_t parts = (uint32_t)((2ULL << last) - (1ULL << first));
        ts_owner *owner = &self->owners[element];
        bool overlaps = self->written[element] & parts;
        owner->is_rewritten |= overlaps;
        owner->is_contested |=
            overlaps && (owner->block != write->block || owner->thread != write->thread);
        owner->is_atomic = write->is_atomic && (owner->is_atomic || !owner->step);
        owner->step = write->step;
        owner->block = write->block;
        owner->thread = write->thread;
        self->written[element] |= parts;
    }
}

const ts_owner *ts_owners(ts_tiles *tiles, uint32_t region)
{
    struct ts_owner_map *map = &tiles->owner_maps[region];
    if (!map->is_known) {
        ownership found = {.matrix = ts_matrix_of(tiles, region)};
        ts_each_write(tiles->timeline, region, note_write, &found);
        free(found.written);
        *map = (struct ts_owner_map){found.owners, true};
    }
    return map->owners;
}
