// Typed values as JSON, with every digit of a 64-bit number and the fewest that tell a float apart.
#ifndef TILESTEP_TYPES_VALUE_JSON_H
#define TILESTEP_TYPES_VALUE_JSON_H

#include "base/json.h"
#include "types/type.h"

// A number, or a string for what JSON has no number for: "nan", "inf".
void ts_json_value(ts_buffer *json, const char *name, const ts_type *leaf, const void *bytes);

#endif
