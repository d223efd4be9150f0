// Sparse vector clocks that share their unchanged parts, so that handing one on costs a pointer.
#ifndef TILESTEP_CHECK_CLOCK_H
#define TILESTEP_CHECK_CLOCK_H

#include "base/base.h"

// A clock has rows of 32 steps, all 0 until raised. NULL is the clock that knows nothing.
typedef struct vector_clock vector_clock;

// Beside its own steps a clock may hold other clocks, which joins carry along. All functions that
// name no layer read and raise the first.
typedef enum clock_layer {
    LAYER_KNOWN,
    LAYER_RAN,           // has run, but its writes may not be visible
    LAYER_FENCED_SHARED, // came before a fence for the async proxy
    LAYER_FENCED_GLOBAL,
    LAYERS,
} clock_layer;

vector_clock *ts_clock_layer(const vector_clock *clock, clock_layer layer);
// `other` has no layers.
void ts_clock_join_layer(vector_clock **clock, clock_layer layer, vector_clock *other);

uint64_t ts_clock_get(const vector_clock *clock, uint32_t row, uint32_t column);
// Those of `columns` that are at `step` or beyond.
uint32_t ts_clock_reached(const vector_clock *clock, uint32_t row, uint32_t columns, uint64_t step);
// Raises the steps in `columns`, a bit for each, to at least `step`.
void ts_clock_raise(vector_clock **clock, uint32_t row, uint32_t columns, uint64_t step);
// Raises every step to at least that of `other`.
void ts_clock_join(vector_clock **clock, vector_clock *other);
void ts_clock_assign(vector_clock **clock, vector_clock *other);
void ts_clock_clear(vector_clock **clock);

#endif
