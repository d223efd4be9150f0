// A sparse set of pages, whose copies share each page until one of them writes to it.
#ifndef TILESTEP_TRACE_PAGES_H
#define TILESTEP_TRACE_PAGES_H

#include "base/base.h"

// Empty when zeroed, but for `pool`.
typedef struct ts_pages {
    struct ts_page_slot *slots;
    size_t count, capacity;
    size_t bytes; // that its pages take, shared or not
    size_t *pool; // counts the memory that it and its copies really hold
} ts_pages;

const void *ts_page(const ts_pages *pages, uint64_t key); // NULL if it was never written
// A new page is zeroed. A key always has the same size.
void *ts_page_to_write(ts_pages *pages, uint64_t key, size_t size);
ts_pages ts_pages_copy(const ts_pages *pages);
void ts_pages_clear(ts_pages *pages);

// Bytes that know whether they were written, on the pages from `first_key` on.
void ts_bytes_write(ts_pages *pages, uint64_t first_key, uint64_t offset, const uint8_t *bytes,
                    size_t size);
// Changes the values, but not which of them count as written.
void ts_bytes_correct(ts_pages *pages, uint64_t first_key, const uint8_t *bytes, size_t size);
// Lays the written bytes over those given.
void ts_bytes_overlay(const ts_pages *pages, uint64_t first_key, uint64_t offset, uint64_t size,
                      uint8_t *bytes, bool *written);

#endif
