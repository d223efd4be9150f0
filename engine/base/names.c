#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/base.h"

enum { FIRST_CAPACITY = 64 };

struct ts_name_slot {
    const char *name;
    size_t length;
    uint32_t index;
};

static struct ts_name_slot *find_slot(const ts_names *names, const char *name, size_t length)
{
    for (size_t at = XXH3_64bits(name, length);; at++) {
        struct ts_name_slot *slot = &names->slots[at & (names->capacity - 1)];
        if (!slot->name || (slot->length == length && !memcmp(slot->name, name, length)))
            return slot;
    }
}

static void widen(ts_names *names)
{
    ts_names old = *names;
    names->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    names->slots = ts_alloc(names->capacity, sizeof *names->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].name)
            *find_slot(names, old.slots[i].name, old.slots[i].length) = old.slots[i];
    free(old.slots);
}

void ts_names_set(ts_names *names, const char *name, size_t length, uint32_t index)
{
    if (names->count * 2 >= names->capacity)
        widen(names);
    struct ts_name_slot *slot = find_slot(names, name, length);
    names->count += !slot->name;
    *slot = (struct ts_name_slot){name, length, index};
}

uint32_t ts_names_get(const ts_names *names, const char *name, size_t length)
{
    if (!names->count)
        return TS_NONE;
    const struct ts_name_slot *slot = find_slot(names, name, length);
    return slot->name ? slot->index : TS_NONE;
}

void ts_names_free(ts_names *names)
{
    free(names->slots);
    *names = (ts_names){0};
}
