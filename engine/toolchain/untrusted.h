// Makes a stranger's source safe to compile: the compiler then reads no file but its own headers.
#ifndef TILESTEP_TOOLCHAIN_UNTRUSTED_H
#define TILESTEP_TOOLCHAIN_UNTRUSTED_H

#include "base/base.h"

// Appends the same program, line for line, to `code`, less its comments and its #include lines.
// Those go to `headers`, which must be read before `code`, so that none of its macros can steer
// them. An error starts with the line that cannot be allowed.
bool ts_confine_source(const ts_buffer *source, ts_buffer *code, ts_buffer *headers,
                       ts_error *error);

#endif
