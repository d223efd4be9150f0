// Writes each fuzzer's first inputs into a folder of its name, under the folder given.
#include <stdlib.h>
#include <string.h>

#include "ptx/stages.h"
#include "sample.h"

static const char *corpus;

static void write_seed(const char *fuzzer, const char *name, const void *bytes, size_t size)
{
    ts_error error = {0};
    char *folder = ts_format("%s/%s", corpus, fuzzer), *path = ts_format("%s/%s", folder, name);
    if (!ts_make_folders(folder, &error) || !ts_write_file(path, bytes, size, &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    free(folder);
    free(path);
}

// Short inputs run faster, so each function is also a seed, after the module's declarations.
static void write_ptx_seeds(const char *fuzzer, const fuzz_sample *sample)
{
    const ts_module *module = sample->module;
    const char *ptx = module->input.ptx;
    uint32_t first_body = UINT32_MAX;
    write_seed(fuzzer, "whole", ptx, module->input.ptx_size);
    write_seed(fuzzer, "code", ptx, sample->code_size);
    for (uint32_t i = 0; i < module->function_count; i++)
        if (module->functions[i].is_defined)
            first_body = TS_MIN(first_body, module->functions[i].span.begin);
    for (uint32_t i = 0; i < module->function_count; i++) {
        ts_span span = module->functions[i].span;
        ts_buffer text = {0};
        ts_buffer_add(&text, ptx, first_body);
        ts_buffer_add(&text, ptx + span.begin, span.end - span.begin);
        write_seed(fuzzer, module->functions[i].name, text.data, text.size);
        free(text.data);
    }
}

static void write_dwarf_seed(const ts_module *module)
{
    ts_ptx_reading reading = {.module = ts_alloc(1, sizeof(ts_module))};
    ts_buffer seed = {0};
    reading.module->input = module->input;
    if (!ts_parse_module(&reading, &(ts_error){0}))
        abort();
    for (size_t i = 0; i < TS_COUNT(fuzzed_sections); i++) {
        ts_buffer_add(&seed, &(uint16_t){(uint16_t)reading.sections[i].size}, sizeof(uint16_t));
        ts_buffer_add(&seed, reading.sections[i].data, reading.sections[i].size);
        free(reading.sections[i].data);
    }
    write_seed("dwarf", "sections", seed.data, seed.size);
    free(seed.data);
    free(reading.marks.items);
    free(reading.files.items);
    ts_module_free(reading.module);
}

int main(int count, char **arguments)
{
    static const char format[] = "%d %-8.3f %#llx %*.*s %c %p %hhu %n %%\0"
                                 "0123456789abcdefghijklmnopqrstuvwxyz0123456789abcdefghijklmnop";
    if (count != 2)
        return EXIT_FAILURE;
    corpus = arguments[1];
    const fuzz_sample *sample = the_sample();
    write_ptx_seeds("ptx", sample);
    write_ptx_seeds("simulator", sample);
    write_dwarf_seed(sample->module);
    write_seed("recording", "loose", sample->loose.data, sample->loose.size);
    write_seed("printf", "conversions", format, sizeof format);
    return EXIT_SUCCESS;
}
