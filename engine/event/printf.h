// Formats a device printf on the host, for both back ends.
#ifndef TILESTEP_EVENT_PRINTF_H
#define TILESTEP_EVENT_PRINTF_H

#include "base/base.h"

// How the formatter reaches a call's arguments. It asks for them in order, each once.
typedef struct ts_printf_arguments {
    void *context;
    // Reads `size` bytes at `offset` in the argument block; false if they are not there.
    bool (*read)(void *context, uint32_t offset, void *bytes, uint32_t size);
    // Appends the string at a device address, up to TS_MAX_PRINTF_STRING bytes; false if it is bad.
    bool (*string)(void *context, uint64_t address, ts_buffer *text);
} ts_printf_arguments;

// Appends the text and returns the number of arguments used, as device printf does. %n and
// conversions that it does not know are copied as they stand.
int ts_printf_format(const char *format, const ts_printf_arguments *arguments, ts_buffer *text);

#endif
