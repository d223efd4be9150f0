// Formats any device printf: the input is a format, a NUL, and the argument block.
#include <stdlib.h>
#include <string.h>

#include "event/printf.h"
#include "sample.h"

typedef struct argument_block {
    const char *bytes; // with a NUL after them
    size_t size;
} argument_block;

static bool read_argument(void *context, uint32_t offset, void *bytes, uint32_t size)
{
    const argument_block *block = context;
    if ((size_t)offset + size > block->size)
        return false;
    memcpy(bytes, block->bytes + offset, size);
    return true;
}

static bool read_string(void *context, uint64_t address, ts_buffer *text)
{
    const argument_block *block = context;
    if (address % 2 == 0)
        return false;
    const char *string = block->bytes + address % block->size;
    ts_buffer_add(text, string, strnlen(string, TS_MAX_PRINTF_STRING));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *format = ts_copy(bytes, size);
    size_t used = TS_MIN(strlen(format) + 1, size);
    argument_block block = {format + used, size - used};
    ts_buffer text = {0};
    int count =
        ts_printf_format(format, &(ts_printf_arguments){&block, read_argument, read_string}, &text);
    size_t longest = size + (size_t)TS_MAX_PRINTF_ARGUMENTS * 2 * TS_MAX_PRINTF_STRING;
    if (count < 0 || count > TS_MAX_PRINTF_ARGUMENTS || text.size > longest)
        abort();
    free(text.data);
    free(format);
    return 0;
}
