// Recordings for tests: made on the simulator, or from bytes.
#include "recordings.h"

#include <stdlib.h>
#include <unistd.h>

#define SCRATCH_PATH "/tmp/tilestep-test-XXXXXX"

void run_into(ts_target *target, const ts_sink *sink)
{
    ts_error error = {0};
    ts_run_spec spec = ts_run_spec_of(target, NULL);
    spec.sink = sink;
    assert_succeeded(ts_make_run(&spec, &(ts_run){0}, &error), &error);
}

void simulate_into(const char *name, ts_target_options options, const ts_sink *sink)
{
    ts_error error = {0};
    options.on = TS_ON_SIM;
    ts_target *target = ts_target_open(name, &options, &error);
    assert_succeeded(target, &error);
    run_into(target, sink);
    ts_target_close(target);
}

static int simulate_to_file(const char *name, ts_target_options options)
{
    ts_error error = {0};
    int descriptor = scratch_file();
    ts_writer *writer = ts_writer_open(descriptor);
    ts_sink sink = ts_writer_sink(writer);
    simulate_into(name, options, &sink);
    assert_succeeded(ts_writer_close(writer, &error), &error);
    return descriptor;
}

ts_recording *simulate(const char *name, ts_target_options options)
{
    ts_recording *recording = ts_recording_follow(simulate_to_file(name, options));
    if (ts_recording_damage(recording))
        fail_msg("%s", ts_recording_damage(recording));
    return recording;
}

ts_buffer simulate_to_bytes(const char *name, ts_target_options options)
{
    return take_file(simulate_to_file(name, options));
}

int scratch_file(void)
{
    char path[] = SCRATCH_PATH;
    int descriptor = mkstemp(path);
    assert_true(descriptor >= 0);
    unlink(path);
    return descriptor;
}

ts_buffer take_file(int descriptor)
{
    ts_buffer contents = {0};
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    assert_int_equal(pread(descriptor, ts_buffer_extend(&contents, size), size, 0), size);
    close(descriptor);
    return contents;
}

ts_recording *open_bytes(const void *bytes, size_t size, ts_error *error)
{
    char path[] = SCRATCH_PATH;
    int descriptor = mkstemp(path);
    assert_true(descriptor >= 0 && ts_write_all(descriptor, bytes, size));
    close(descriptor);
    ts_recording *recording = ts_recording_open(path, error);
    unlink(path);
    return recording;
}
