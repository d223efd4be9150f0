// The recording that the fuzzers start from, and its parts. They run in the project's root.
#ifndef TILESTEP_FUZZ_SAMPLE_H
#define TILESTEP_FUZZ_SAMPLE_H

#include "exercise.h"

typedef struct fuzz_sample {
    ts_buffer loose, packed_module; // as in exercise.h
    ts_recording *recording;
    const ts_module *module;
    size_t code_size; // of its PTX, up to the debug sections
} fuzz_sample;
const fuzz_sample *the_sample(void);

// The DWARF fuzzer's input holds these sections, each after its size as 16 bits.
static const char *const fuzzed_sections[] = {".debug_info", ".debug_abbrev", ".debug_loc",
                                              ".debug_str"};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
