// Sparse vector clocks that share their unchanged parts, so that handing one on costs a pointer.
#ifndef TILESTEP_CHECK_CLOCK_H
#define TILESTEP_CHECK_CLOCK_H

#include "base/base.h"

// A clock has rows of 32 steps, all 0 until raised. NULL is the clock that knows nothing.
typedef struct vector_clock vector_clock;

uint64_t ts_clock_get(const vector_clock *clock, uint32_t row, uint32_t column);
// Raises the steps in `columns`, a bit for each, to at least `step`.
void ts_clock_raise(vector_clock **clock, uint32_t row, uint32_t columns, uint64_t step);
// Raises every step to at least that of `other`.
void ts_clock_join(vector_clock **clock, vector_clock *other);
void ts_clock_assign(vector_clock **clock, vector_clock *other);
void ts_clock_clear(vector_clock **clock);

#endif
