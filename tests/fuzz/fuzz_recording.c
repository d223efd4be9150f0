// Reads recordings whose checksums are right and whose contents are anything.
#include <stdlib.h>
#include <unistd.h>

#include "check/check.h"
#include "sample.h"

static void check_runs(ts_recording *recording)
{
    for (uint32_t run = 0; run < ts_recording_run_count(recording); run++) {
        ts_checker *checker = ts_checker_open();
        ts_sink sink = ts_checker_sink(checker);
        ts_recording_play(recording, run, &sink);
        ts_checker_report(checker);
        ts_checker_close(checker);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ts_buffer file = {0};
    tighten_recording(bytes, size, &the_sample()->packed_module, &file);
    FILE *scratch = tmpfile();
    if (!scratch || !ts_write_all(fileno(scratch), file.data, file.size))
        abort();
    ts_recording *recording = ts_recording_follow(dup(fileno(scratch)));
    fclose(scratch);
    exercise_recording(recording);
    check_runs(recording);
    ts_recording_close(recording);
    free(file.data);
    return 0;
}
