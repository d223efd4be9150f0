// Loads the recording that the fuzzers start from.
#include "sample.h"

#include <stdlib.h>
#include <string.h>

#define SAMPLE_PATH "tests/trace/version-1.tstep"

const fuzz_sample *the_sample(void)
{
    static fuzz_sample sample;
    if (sample.recording)
        return &sample;
    ts_error error = {0};
    ts_buffer file = {0};
    sample.recording = ts_recording_open(SAMPLE_PATH, &error);
    if (!sample.recording || !ts_read_file(SAMPLE_PATH, TS_MIB, &file, &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
    loosen_recording(&file, &sample.loose, &sample.packed_module);
    free(file.data);
    sample.module = ts_recording_run(sample.recording, 0)->modules[0];
    const char *ptx = sample.module->input.ptx;
    sample.code_size = (size_t)(strstr(ptx, ".section") - ptx);
    return &sample;
}
