// A hash table of entries that begin with their key, kept in the order in which they came.
#ifndef TILESTEP_BASE_TABLE_H
#define TILESTEP_BASE_TABLE_H

#include "base/base.h"

// Zeroed it is empty. Keys are compared as bytes, so they must have no padding.
typedef struct ts_table {
    TS_VECTOR(void *) entries;
    ts_names index;
    ts_arena arena;
} ts_table;

void *ts_table_find(const ts_table *table, const void *key, size_t key_size); // or NULL
// A new entry is zeroed after its key. Entries never move.
void *ts_table_entry(ts_table *table, const void *key, size_t key_size, size_t entry_size);
void ts_table_free(ts_table *table);

#endif
