// Reads the sample's code with any bytes for its debug sections.
#include <stdlib.h>
#include <string.h>

#include "sample.h"

static void add_section(ts_buffer *ptx, const char *name, const uint8_t *bytes, size_t size)
{
    uint64_t word;
    ts_buffer_printf(ptx, "\n.section %s {", name);
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        ts_buffer_printf(ptx, " .b64 0x%llx", (unsigned long long)word);
    }
    for (size_t i = 0; i < size; i++)
        ts_buffer_printf(ptx, " .b8 %u", bytes[i]);
    ts_buffer_printf(ptx, " }");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const fuzz_sample *sample = the_sample();
    ts_module_input input = sample->module->input;
    ts_buffer ptx = {0};
    uint16_t length;
    ts_buffer_add(&ptx, input.ptx, sample->code_size);
    for (size_t i = 0, at = 0; i < TS_COUNT(fuzzed_sections) && at + sizeof length <= size; i++) {
        memcpy(&length, bytes + at, sizeof length);
        at += sizeof length;
        add_section(&ptx, fuzzed_sections[i], bytes + at, TS_MIN(length, size - at));
        at += length;
    }
    input.site_keys = NULL;
    input.site_key_count = 0;
    // Some inputs lend their types to a build that has none, as for --optimize.
    if (size % 4 == 1) {
        input.debug_ptx = ptx.data;
        input.debug_ptx_size = ptx.size;
        input.ptx_size = sample->code_size;
    } else {
        input.ptx = ptx.data;
        input.ptx_size = ptx.size;
    }
    ts_error error = {0};
    ts_module *module = ts_module_read(&input, &error);
    if (module)
        exercise_module(module);
    ts_module_free(module);
    ts_error_clear(&error);
    free(ptx.data);
    return 0;
}
