// Numbers as people write them in C, Python or a shell: 1e6, 1_000, True, 1.5f, 64u.
#ifndef TILESTEP_JOB_NUMBERS_H
#define TILESTEP_JOB_NUMBERS_H

#include "types/type.h"

// Fails if the text is no number, or the type would change it by more than rounding a float.
bool ts_parse_number(const ts_type *leaf, const char *text, void *bytes, ts_error *error);
// Reads a whole number in decimal, and moves past it. One that is too large is UINT64_MAX, with
// errno set.
bool ts_take_count(const char **text, uint64_t *count);

#endif
