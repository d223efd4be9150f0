// Reads any text as PTX, and then again with changed site keys, as a recording may give them.
#include <stdlib.h>
#include <xxhash.h>

#include "sample.h"

static ts_module *read_and_exercise(const ts_module_input *input)
{
    ts_error error = {0};
    ts_module *module = ts_module_read(input, &error);
    if (module)
        exercise_module(module);
    else if (!error.message)
        abort();
    ts_error_clear(&error);
    return module;
}

static void read_with_changed_key(const ts_module *module, uint64_t hash)
{
    enum { FIELDS = sizeof(ts_site_key) / sizeof(uint32_t), SMALL_NUMBERS = 24 };
    ts_module_input input = module->input;
    uint32_t *fields = ts_copy(input.site_keys, input.site_key_count * sizeof(ts_site_key));
    uint32_t change = (uint32_t)(hash >> 32);
    fields[(uint32_t)hash % (input.site_key_count * FIELDS)] ^=
        change % 2 ? change : change / 2 % SMALL_NUMBERS;
    input.site_keys = (const ts_site_key *)fields;
    ts_module_free(read_and_exercise(&input));
    free(fields);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const ts_module_input *sample = &the_sample()->module->input;
    ts_module_input input = {.ptx = (const char *)bytes,
                             .ptx_size = size,
                             .sources = sample->sources,
                             .source_count = size % 2 ? sample->source_count : 0};
    ts_module *module = read_and_exercise(&input);
    if (module && module->input.site_key_count)
        read_with_changed_key(module, XXH3_64bits(bytes, size));
    ts_module_free(module);
    return 0;
}
