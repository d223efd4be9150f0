// Copies that bring bytes to the host which nothing on the device has written. That is right for a
// buffer with padding, or one that is filled only as far as needed, so the host's reads decide.
#ifndef TILESTEP_STANDIN_UNWRITTEN_COPIES_H
#define TILESTEP_STANDIN_UNWRITTEN_COPIES_H

#include <stdatomic.h>

#include "standin/operation.h"

enum { LARGEST_USE = 8 }; // more at once is a struct or a memcpy, which only passes bytes on

// Zeroed, it has no rows yet.
typedef struct fetched_rows {
    uint64_t size, unwritten;
    uint64_t first, last;     // the unwritten bytes lie here, counted in the device's buffer
    char *start;              // on the host
    TS_VECTOR(uint8_t) marks; // a bit for each unwritten byte from there on
} fetched_rows;

void add_fetched_row(fetched_rows *rows, char *to, const char *from, size_t size);
void judge_fetched_rows(fetched_rows *rows, const operation *copy); // and frees them

extern atomic_bool has_unwritten_host_bytes;
// For each access of host code while that is set, and for what copies store. It needs no lock.
void follow_unwritten_bytes(uintptr_t address, size_t size, bool writes);

#endif
