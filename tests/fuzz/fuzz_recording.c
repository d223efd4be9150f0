// Reads recordings whose checksums are right and whose contents are anything.
#include <stdlib.h>

#include "recordings.h"
#include "sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ts_buffer file = {0};
    tighten_recording(bytes, size, &the_sample()->packed_program, &file);
    int descriptor = scratch_file();
    if (!ts_write_all(descriptor, file.data, file.size))
        abort();
    ts_recording *recording = ts_recording_follow(descriptor);
    exercise_recording(recording);
    ts_recording_close(recording);
    free(file.data);
    return 0;
}
