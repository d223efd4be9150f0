// A version 1 recording as it was first written, and what becomes of it when it is damaged.
#include <stdlib.h>

#include "exercise.h"
#include "runs.h"
#include "trace/format.h"
#include "trace/timeline.h"

// Never write this file again: it proves that later releases still read version 1.
#define VERSION_1 "tests/trace/version-1.tstep"

static ts_buffer whole, loose, packed_module;

static int read_sample(void **state)
{
    (void)state;
    if (!ts_read_file(VERSION_1, TS_MIB, &whole, &(ts_error){0}))
        return -1;
    loosen_recording(&whole, &loose, &packed_module);
    return 0;
}

static int free_sample(void **state)
{
    (void)state;
    free(whole.data);
    free(loose.data);
    free(packed_module.data);
    return 0;
}

static uint64_t count_events(const ts_recording *recording)
{
    uint64_t events = 0;
    for (uint32_t run = 0; run < ts_recording_run_count(recording); run++)
        for (uint32_t i = 0; i < ts_recording_run(recording, run)->launch_count; i++)
            events += ts_recording_run(recording, run)->launches[i]->event_count;
    return events;
}

static void assert_first_run_is_intact(ts_recording *recording)
{
    enum { TILE = 0, DATA = 4, NEIGHBOUR_CELLS = 4 };
    ts_timeline *timeline = ts_timeline_open(recording, 0, 0);
    const ts_launch *launch = &ts_timeline_launch(timeline)->launch;
    int values[NEIGHBOUR_CELLS];
    bool written[sizeof values];
    ts_timeline_seek(timeline, ts_timeline_last_step(timeline) - 1);
    assert_string_equal(launch->regions[TILE].type->name, "int[48]");
    ts_timeline_read(timeline, TILE, 1, 0, sizeof values, (uint8_t *)values, written);
    assert_memory_equal(values, ((int[]){1, 2, 6, 24}), sizeof values);
    ts_timeline_read(timeline, DATA, 0, 0, sizeof values, (uint8_t *)values, written);
    assert_memory_equal(values, ((int[]){4, 7, 30, 8}), sizeof values);
    uint32_t variable = 0;
    while (strcmp(launch->module->variables[variable].name, "neighbour") != 0)
        assert_true(++variable < launch->module->variable_count);
    ts_timeline_variable(timeline, 0, 2, variable, (uint8_t *)values, written);
    assert_int_equal(values[0], 27);
    size_t count;
    assert_string_equal(ts_timeline_printed(timeline, &count)[1].text, "block 1 thread 1\n");
    ts_timeline_close(timeline);
}

static void version_1_still_reads(void **state)
{
    (void)state;
    ts_error error = {0};
    ts_recording *recording = ts_recording_open(VERSION_1, &error);
    assert_succeeded(recording, &error);
    assert_int_equal(ts_recording_run_count(recording), 2);
    assert_int_equal(count_events(recording), 287);
    assert_first_run_is_intact(recording);
    assert_string_equal(ts_recording_run(recording, 1)->host_events[0].text, "done\n");
    ts_buffer notes = {0};
    assert_true(ts_recording_attachment(recording, "notes", &notes));
    assert_string_equal(notes.data, "kept");
    exercise_recording(recording);
    assert_null(ts_recording_damage(recording));
    free(notes.data);
    ts_recording_close(recording);
}

// Returns how many events could still be read.
static uint64_t assert_trouble(const void *bytes, size_t size, const char *cause)
{
    ts_error error = {0};
    ts_recording *recording = open_bytes(bytes, size, &error);
    if (recording)
        exercise_recording(recording);
    assert_contains(recording ? ts_recording_damage(recording) : error.message, cause);
    uint64_t events = recording ? count_events(recording) : 0;
    ts_recording_close(recording);
    ts_error_clear(&error);
    return events;
}

static void a_truncated_file_opens_as_far_as_it_is_whole(void **state)
{
    (void)state;
    uint64_t before = 0, gains = 0;
    for (size_t size = 1; size < whole.size; size += size < 40 || size + 99 > whole.size ? 1 : 97) {
        uint64_t events = assert_trouble(whole.data, size, "cut off");
        assert_true(events >= before);
        gains += events > before;
        before = events;
    }
    assert_true(gains >= 3);
    assert_int_equal(before, 287);
}

static void a_changed_byte_never_goes_unnoticed(void **state)
{
    (void)state;
    for (size_t at = sizeof(ts_file_header); at < whole.size; at += at < 100 ? 1 : 89) {
        whole.data[at] ^= (char)(1 << at % 7);
        assert_trouble(whole.data, whole.size, "the recording is ");
        whole.data[at] ^= (char)(1 << at % 7);
    }
}

static void other_files_are_refused_with_the_cause(void **state)
{
    (void)state;
    assert_trouble("", 0, "it is empty");
    assert_trouble("#include <cstdio>\n", 18, "not a tilestep recording");
    whole.data[offsetof(ts_file_header, version)] = TS_FORMAT_VERSION + 1;
    assert_int_equal(assert_trouble(whole.data, whole.size, "newer version"), 0);
    whole.data[offsetof(ts_file_header, version)] = 1;
    ts_error error = {0};
    assert_null(ts_recording_open("tests", &error));
    assert_contains(error.message, "Is a directory");
    ts_error_clear(&error);
}

static void add_chunk(ts_buffer *file, uint32_t type, const uint64_t *numbers, size_t count)
{
    ts_buffer payload = {0};
    for (size_t i = 0; i < count; i++)
        ts_add_number(&payload, numbers[i]);
    ts_chunk_header header = {type, (uint32_t)payload.size,
                              ts_chunk_checksum(type, payload.data, payload.size)};
    ts_buffer_add(file, &header, sizeof header);
    ts_buffer_add(file, payload.data, payload.size);
    free(payload.data);
}

#define ADD_CHUNK(file, type, ...)                                                                 \
    add_chunk(file, type, (const uint64_t[]){__VA_ARGS__},                                         \
              TS_COUNT(((const uint64_t[]){__VA_ARGS__})))

static void chunks_and_fields_of_later_releases_are_passed_over(void **state)
{
    (void)state;
    ts_buffer file = {0};
    ts_error error = {0};
    ts_buffer_add(&file, whole.data, sizeof(ts_file_header));
    ADD_CHUNK(&file, TS_TAG('N', 'E', 'W', ' '), 1, 2, 3);
    ts_buffer_add(&file, whole.data + sizeof(ts_file_header), whole.size - sizeof(ts_file_header));
    ADD_CHUNK(&file, TS_CHUNK_RUN, TS_BACKEND_SIM, 77, 0, 0, 0, 0, 0, 0, 1234);
    ADD_CHUNK(&file, TS_CHUNK_FILE_END, 1234);
    ts_recording *recording = open_bytes(file.data, file.size, &error);
    assert_succeeded(recording, &error);
    assert_first_run_is_intact(recording);
    assert_int_equal(ts_recording_run(recording, 2)->info.seed, 77);
    assert_null(ts_recording_damage(recording));
    ts_recording_close(recording);
    free(file.data);
}

static void sizes_past_the_limits_are_refused_before_memory_is_taken(void **state)
{
    (void)state;
    ts_buffer file = {0};
    ts_buffer_add(&file, whole.data, sizeof(ts_file_header));
    ADD_CHUNK(&file, TS_CHUNK_RUN, TS_BACKEND_SIM, 0, 0, 0, 0, 0, 0, 0);
    size_t start = file.size;
    ADD_CHUNK(&file, TS_CHUNK_MODULE, UINT32_MAX, 1, 0);
    assert_trouble(file.data, file.size, "more than the limit of 3072 MiB");
    file.size = start;
    for (uint64_t size = 0; size < TS_MAX_RECORDING_MEMORY; size += TS_MAX_CHUNK_BYTES)
        ADD_CHUNK(&file, TS_CHUNK_ATTACHMENT, 0, TS_MAX_CHUNK_BYTES, 1, 0);
    assert_trouble(file.data, file.size, "more than the limit of 3072 MiB");
    file.size = start;
    ADD_CHUNK(&file, TS_CHUNK_TRANSFER, TS_TRANSFER_ALLOCATE, 0, 0, 0, 1ULL << 40, 0);
    assert_trouble(file.data, file.size, "invalid XFER chunk");
    free(file.data);
}

static void wrong_contents_under_right_checksums_do_no_harm(void **state)
{
    (void)state;
    uint64_t random = 1, noticed = 0;
    for (int round = 0; round < 400; round++) {
        char *changed = ts_copy(loose.data, loose.size);
        for (int i = 0; round && i < 3; i++)
            changed[next_random(&random) % loose.size] ^= (char)(1 << next_random(&random) % 8);
        ts_buffer file = {0};
        ts_error error = {0};
        tighten_recording(changed, loose.size, &packed_module, &file);
        ts_recording *recording = open_bytes(file.data, file.size, &error);
        if (recording)
            exercise_recording(recording);
        bool is_damaged = !recording || ts_recording_damage(recording);
        assert_true(round || !is_damaged);
        noticed += is_damaged;
        ts_recording_close(recording);
        ts_error_clear(&error);
        free(file.data);
        free(changed);
    }
    assert_true(noticed > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_still_reads),
        cmocka_unit_test(a_truncated_file_opens_as_far_as_it_is_whole),
        cmocka_unit_test(a_changed_byte_never_goes_unnoticed),
        cmocka_unit_test(other_files_are_refused_with_the_cause),
        cmocka_unit_test(chunks_and_fields_of_later_releases_are_passed_over),
        cmocka_unit_test(sizes_past_the_limits_are_refused_before_memory_is_taken),
        cmocka_unit_test(wrong_contents_under_right_checksums_do_no_harm),
    };
    return cmocka_run_group_tests(tests, read_sample, free_sample);
}
