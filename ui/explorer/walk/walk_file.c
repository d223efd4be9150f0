// Writes a walk-through's runs and lines as they come, so that a kill loses nothing.
#include "explorer/walk/walk_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/output.h"

typedef struct saved_copy {
    const held_run *run;
    uint32_t revision;
    uint64_t position; // in the run's own recording
    bool is_whole;
} saved_copy;

struct walk_file {
    ts_output output; // until the first line is in
    int descriptor;
    ts_writer *writer;
    TS_VECTOR(saved_copy) runs;
    size_t lines, bytes;
    bool has_events;
};

// A scene is held as it is read back: as a tree.
static void add_tree(ts_buffer *json, json_t *tree)
{
    const char *key;
    size_t index;
    json_t *part;
    if (json_is_object(tree)) {
        ts_json_open(json, NULL, '{');
        json_object_foreach(tree, key, part)
        {
            ts_json_key(json, key);
            add_tree(json, part);
        }
        ts_json_close(json, '}');
    } else if (json_is_array(tree)) {
        ts_json_open(json, NULL, '[');
        json_array_foreach(tree, index, part)
        {
            add_tree(json, part);
        }
        ts_json_close(json, ']');
    } else if (json_is_string(tree)) {
        ts_json_sized_text(json, NULL, json_string_value(tree), json_string_length(tree));
    } else if (json_is_integer(tree)) {
        ts_json_signed(json, NULL, json_integer_value(tree));
    } else if (json_is_real(tree)) {
        ts_json_real(json, NULL, json_real_value(tree));
    } else if (json_is_boolean(tree)) {
        ts_json_bool(json, NULL, json_is_true(tree));
    } else {
        ts_json_null(json, NULL);
    }
}

// False if it would pass one of the reader's limits.
static bool attach(walk_file *file, const json_t *line)
{
    ts_buffer json = {0};
    add_tree(&json, (json_t *)line); // jansson's loops take no const
    ts_buffer_add(&json, "\n", 1);
    file->bytes += json.size;
    bool fits = json.size <= MAX_WALK_LINE_BYTES && file->bytes <= MAX_WALK_BYTES &&
                file->lines++ <= MAX_WALK_SCENES;
    if (fits)
        ts_writer_attach(file->writer, WALK_ATTACHMENT, json.data, json.size);
    free(json.data);
    return fits;
}

walk_file *walk_file_open(const char *path, ts_error *error)
{
    ts_output output;
    if (!ts_output_open(&output, path, TS_OUTPUT_RECORDING, error))
        return NULL;
    int descriptor = fcntl(output.descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) {
        ts_error_set(error, "cannot write %s: %s", path, strerror(errno));
        ts_output_discard(&output);
        return NULL;
    }
    walk_file *file = ts_alloc(1, sizeof *file);
    *file = (walk_file){output, descriptor, ts_writer_open(descriptor)};
    json_t *header = json_pack("{siss}", "format", WALK_FORMAT, "tilestep", TILESTEP_VERSION);
    attach(file, header);
    json_decref(header);
    return file;
}

// Only the file's last run can grow. One that was left unfinished earlier is saved afresh.
static size_t usable_copy(const walk_file *file, const held_run *run)
{
    for (size_t i = file->runs.count; i-- > 0;) {
        const saved_copy *copy = &file->runs.items[i];
        if (copy->run == run && copy->revision == run->revision &&
            (copy->is_whole || i + 1 == file->runs.count))
            return i;
    }
    return file->runs.count;
}

uint32_t walk_file_add_run(walk_file *file, const held_run *run)
{
    size_t number = usable_copy(file, run);
    if (number == file->runs.count)
        TS_PUSH(file->runs, (saved_copy){run, run->revision});
    saved_copy *copy = &file->runs.items[number];
    if (!copy->is_whole)
        copy->position =
            ts_writer_continue_run(file->writer, run->recording, run->index, copy->position);
    copy->is_whole |= !run->worker;
    const ts_recorded_run *record = ts_recording_run(run->recording, run->index);
    for (uint32_t i = 0; !file->has_events && i < record->launch_count; i++)
        file->has_events = record->launches[i]->event_count;
    return (uint32_t)number;
}

bool walk_file_add_line(walk_file *file, const json_t *line, ts_error *error)
{
    if (!attach(file, line))
        return ts_fail(error,
                       "a walk-through holds at most %u scenes of %llu MiB, and %llu MiB in all",
                       MAX_WALK_SCENES, MAX_WALK_LINE_BYTES / TS_MIB, MAX_WALK_BYTES / TS_MIB);
    if (!ts_writer_checkpoint(file->writer, error))
        return false;
    if (file->output.replaces && !file->has_events)
        return !json_object_get(line, "end") ||
               ts_fail(error, "nothing ran, so %s is as it was", file->output.name);
    return file->output.descriptor < 0 || ts_output_commit(&file->output, error);
}

void walk_file_close(walk_file *file)
{
    ts_error reported = {0}; // by the line that failed
    ts_writer_close(file->writer, &reported);
    ts_error_clear(&reported);
    ts_output_discard(&file->output);
    fsync(file->descriptor);
    close(file->descriptor);
    free(file->runs.items);
    free(file);
}
