// Reads any text as PTX, and then again with changed site keys, as a recording may give them.
#include <stdlib.h>
#include <xxhash.h>

#include "sample.h"

static ts_program *read_and_exercise(const ts_program_input *input)
{
    ts_error error = {0};
    ts_program *program = ts_program_read(input, &error);
    if (program)
        exercise_program(program);
    else if (!error.message)
        abort();
    ts_error_clear(&error);
    return program;
}

static void read_with_changed_key(const ts_program *program, uint64_t hash)
{
    enum { FIELDS = sizeof(ts_site_key) / sizeof(uint32_t), SMALL_NUMBERS = 24 };
    ts_program_input input = program->input;
    uint32_t *fields = ts_copy(input.site_keys, input.site_key_count * sizeof(ts_site_key));
    uint32_t change = (uint32_t)(hash >> 32);
    fields[(uint32_t)hash % (input.site_key_count * FIELDS)] ^=
        change % 2 ? change : change / 2 % SMALL_NUMBERS;
    input.site_keys = (const ts_site_key *)fields;
    ts_program_free(read_and_exercise(&input));
    free(fields);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const ts_program_input *sample = &the_sample()->program->input;
    ts_program_input input = {.ptx = (const char *)bytes,
                              .ptx_size = size,
                              .sources = sample->sources,
                              .source_count = size % 2 ? sample->source_count : 0};
    ts_program *program = read_and_exercise(&input);
    if (program && program->input.site_key_count)
        read_with_changed_key(program, XXH3_64bits(bytes, size));
    ts_program_free(program);
    return 0;
}
