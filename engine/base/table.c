// A hash table of entries that begin with their key.
#include "base/table.h"

#include <stdlib.h>
#include <string.h>

void *ts_table_find(const ts_table *table, const void *key, size_t key_size)
{
    uint32_t at = ts_names_get(&table->index, key, key_size);
    return at == TS_NONE ? NULL : table->entries.items[at];
}

void *ts_table_entry(ts_table *table, const void *key, size_t key_size, size_t entry_size)
{
    void *entry = ts_table_find(table, key, key_size);
    if (entry)
        return entry;
    entry = memcpy(ts_arena_alloc(&table->arena, 1, entry_size), key, key_size);
    ts_names_set(&table->index, entry, key_size, (uint32_t)table->entries.count);
    TS_PUSH(table->entries, entry);
    return entry;
}

void ts_table_free(ts_table *table)
{
    free(table->entries.items);
    ts_names_free(&table->index);
    ts_arena_free(&table->arena);
    *table = (ts_table){0};
}
