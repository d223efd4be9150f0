// Reads a walk-through. Lines are parsed again when shown, so memory stays near the file's size.
#include "explorer/walk/script.h"

#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"

static json_t *parse(const script *walk, const script_line *line)
{
    return json_loadb(walk->text.data + line->offset, line->size, 0, NULL);
}

static bool check_header(script *walk, const json_t *header)
{
    uint64_t format = scene_number(header, "format", UINT32_MAX, 0);
    if (format > WALK_FORMAT)
        return ts_fail(&walk->flaw,
                       "the walk-through is from a newer version of tilestep (format %u; this one "
                       "reads up to format %d)",
                       (unsigned)format, WALK_FORMAT);
    return format || ts_fail(&walk->flaw, "the walk-through is damaged: line 1 names no format");
}

// Returns what is wrong with it, or NULL.
static const char *add_line(script *walk, script_line line, const json_t *members, uint32_t runs)
{
    const json_t *time = json_object_get(members, "time"), *view = json_object_get(members, "view");
    if (!json_is_object(members))
        return line.size > MAX_WALK_LINE_BYTES ? "is longer than the limit of 1 MiB"
                                               : "is no JSON object";
    line.time = json_number_value(time);
    if (!json_is_number(time) || line.time < walk->seconds || line.time > MAX_WALK_SECONDS)
        return "has no time, or one that is out of order or past the limit of a week";
    if ((view || !walk->lines.count) && scene_number(view, "run", TS_NONE, TS_NONE) >= runs)
        return "shows no run of this recording";
    if (walk->lines.count == MAX_WALK_SCENES)
        return "is past the limit of 1048576 scenes";
    const char *name;
    for (size_t part = 0; (name = scene_part_name(part)); part++)
        if (json_object_get(members, name))
            TS_PUSH(walk->changes[part], (uint32_t)walk->lines.count);
    line.is_marked = json_is_string(json_object_get(members, "marker"));
    walk->seconds = line.time;
    TS_PUSH(walk->lines, line);
    return NULL;
}

static void read_lines(script *walk, uint32_t runs)
{
    bool has_ended = false;
    for (size_t at = 0, number = 1; at < walk->text.size && !walk->flaw.message; number++) {
        const char *start = walk->text.data + at, *end = memchr(start, '\n', walk->text.size - at);
        script_line line = {.offset = (uint32_t)at,
                            .size = (uint32_t)(end ? (size_t)(end - start) : walk->text.size - at)};
        json_t *members = line.size <= MAX_WALK_LINE_BYTES ? parse(walk, &line) : NULL;
        const char *problem = number > 1 ? add_line(walk, line, members, runs) : NULL;
        if (number == 1)
            check_header(walk, members);
        if (problem)
            ts_error_set(&walk->flaw, "the walk-through is damaged: line %zu %s", number, problem);
        has_ended = json_is_true(json_object_get(members, "end"));
        json_decref(members);
        at += line.size + 1;
    }
    if (!walk->flaw.message && !has_ended)
        ts_error_set(&walk->flaw, "the walk-through was cut off while it was being recorded");
}

bool script_read(script *walk, ts_recording *recording)
{
    if (!ts_recording_attachment(recording, WALK_ATTACHMENT, &walk->text))
        return false;
    if (walk->text.size > MAX_WALK_BYTES)
        return ts_fail(&walk->flaw, "the walk-through is larger than the limit of %llu MiB",
                       MAX_WALK_BYTES / TS_MIB);
    read_lines(walk, ts_recording_run_count(recording));
    if (walk->flaw.message)
        walk->seconds += LAST_SCENE_SECONDS;
    return walk->lines.count > 0;
}

void script_free(script *walk)
{
    free(walk->text.data);
    free(walk->lines.items);
    for (size_t part = 0; part < MAX_SCENE_PARTS; part++)
        free(walk->changes[part].items);
    ts_error_clear(&walk->flaw);
    *walk = (script){0};
}

size_t script_line_at(const script *walk, double time)
{
    size_t low = 0, high = walk->lines.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (walk->lines.items[middle].time <= time)
            low = middle;
        else
            high = middle;
    }
    return low;
}

// The last line before `line` that holds the part, or NULL.
static const script_line *earlier_change(const script *walk, size_t part, size_t line)
{
    size_t low = TS_LOWER_BOUND(i, walk->changes[part].count, walk->changes[part].items[i] < line);
    return low ? &walk->lines.items[walk->changes[part].items[low - 1]] : NULL;
}

void script_show(explorer *app, const script *walk, size_t line)
{
    json_t *scene = parse(walk, &walk->lines.items[line]);
    const char *name;
    for (size_t part = 0; (name = scene_part_name(part)); part++) {
        const script_line *earlier = earlier_change(walk, part, line);
        if (!earlier || json_object_get(scene, name))
            continue;
        json_t *members = parse(walk, earlier);
        json_object_set(scene, name, json_object_get(members, name));
        json_decref(members);
    }
    scene_show(app, scene);
    const char *key = json_string_value(json_object_get(scene, "key"));
    const char *action_name = json_string_value(json_object_get(scene, "action"));
    show_pressed_key(app, key && action_name ? key : "", action_name);
    json_decref(scene);
}

void script_marker(const script *walk, size_t line, ts_buffer *label)
{
    json_t *members = parse(walk, &walk->lines.items[line]);
    ts_buffer_printf(label, "%s", json_string_value(json_object_get(members, "marker")));
    json_decref(members);
}
