// Finds the first moment at which two runs part ways.
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "run/result.h"

enum { MAX_ACCESSES = 2000000 }; // of each run, that are matched thread by thread

// A thread's `repeat`-th access of one kind to one cell. Its bytes are looked up as a name is.
typedef struct access_key {
    uint64_t region_name, thread, offset;
    uint32_t kind_and_width, repeat;
} access_key;

typedef struct seen_access {
    struct ts_difference_side place;
    uint8_t value[TS_MAX_ACCESS_BYTES];
} seen_access;

typedef struct matcher {
    const ts_launch *launch;
    uint64_t step;
    bool is_first_run; // the second is listed, and then the first is held against the list
    ts_names repeats, listed;
    ts_arena keys;
    TS_VECTOR(seen_access) accesses;
    size_t counted;
    ts_difference_point *point;
    ts_buffer *text;
    bool has_parted;
} matcher;

static void begin_launch(void *context, const ts_launch *launch)
{
    matcher *state = context;
    state->launch = launch;
    state->step = 0;
}

static void describe_point(const matcher *state, const ts_event *event, const seen_access *own,
                           const seen_access *other)
{
    const ts_region *region = &state->launch->regions[event->region];
    const ts_module *module = state->launch->module;
    uint32_t width = module->sites[event->site].width, at = 0;
    while (own->value[at] == other->value[at])
        at++;
    uint64_t offset = own->place.offset;
    ts_leaf leaf = ts_cell_at(region, offset + at);
    if (leaf.offset < offset || leaf.offset + leaf.type->size > offset + width)
        leaf = (ts_leaf){ts_builtin_type(TS_TYPE_UNSIGNED, 1), offset + at};
    ts_buffer_printf(state->text, "Block %u thread %u %s ", own->place.block, own->place.thread,
                     event->kind == TS_EVENT_STORE ? "writes" : "reads");
    ts_region_cell_name(region, (int64_t)leaf.offset, 1, state->text);
    ts_buffer_printf(state->text, " = ");
    ts_value_text(leaf.type, own->value + (leaf.offset - offset), false, state->text);
    ts_buffer_printf(state->text, " on the left, and ");
    ts_value_text(leaf.type, other->value + (leaf.offset - offset), false, state->text);
    ts_buffer_printf(state->text, " on the right.");
}

// Addresses differ from machine to machine, so a pointer counts by its offset.
static void drop_address(const ts_launch *launch, uint8_t *value, uint32_t width)
{
    uint64_t word;
    memcpy(&word, value, sizeof word);
    uint32_t target = width == sizeof word ? ts_region_at(launch, word) : TS_NONE;
    if (target != TS_NONE)
        word -= launch->regions[target].address;
    memcpy(value, &word, sizeof word);
}

static void take_access(matcher *state, const ts_event *event, unsigned lane)
{
    const ts_launch *launch = state->launch;
    const char *name = launch->regions[event->region].name;
    uint32_t width = launch->module->sites[event->site].width;
    seen_access own = {{launch->index, state->step, event->block, event->warp * TS_WARP_SIZE + lane,
                        event->region, (uint64_t)ts_lane_offset(&event->offsets, lane)}};
    memcpy(own.value, event->data + (size_t)lane * width, width);
    drop_address(launch, own.value, width);
    access_key key = {XXH3_64bits(name, strlen(name)),
                      own.place.block * ts_volume(launch->block) + own.place.thread,
                      own.place.offset, width * TS_EVENT_KIND_COUNT + event->kind};
    const char *counter = ts_arena_copy(&state->keys, &key, sizeof key);
    key.repeat = ts_names_get(&state->repeats, counter, sizeof key) + 1; // TS_NONE wraps to 0
    ts_names_set(&state->repeats, counter, sizeof key, key.repeat);
    if (!state->is_first_run) {
        ts_names_set(&state->listed, ts_arena_copy(&state->keys, &key, sizeof key), sizeof key,
                     (uint32_t)state->accesses.count);
        TS_PUSH(state->accesses, own);
        return;
    }
    uint32_t match = ts_names_get(&state->listed, (const char *)&key, sizeof key);
    const seen_access *other = match == TS_NONE ? &own : &state->accesses.items[match];
    if (memcmp(own.value, other->value, width) != 0) {
        *state->point = (ts_difference_point){{own.place, other->place}};
        describe_point(state, event, &own, other);
        state->has_parted = true;
    }
}

static void take_event(void *context, const ts_event *event)
{
    matcher *state = context;
    state->step++;
    if (event->kind < TS_EVENT_LOAD || event->kind > TS_EVENT_ATOMIC || !event->data ||
        event->region == TS_REGION_LOCAL)
        return;
    TS_EACH_LANE (lane, event->mask)
        if (!state->has_parted && state->counted++ < MAX_ACCESSES)
            take_access(state, event, lane);
}

static bool find_differing_access(const ts_run_ref runs[2], ts_difference_point *point,
                                  ts_buffer *text, bool *saw_all)
{
    matcher state = {.point = point, .text = text};
    ts_sink sink = {.context = &state, .launch_begin = begin_launch, .event = take_event};
    for (int side = 1; side >= 0; side--) {
        state.is_first_run = side == 0;
        state.counted = 0;
        ts_recording_play(runs[side].recording, runs[side].index, &sink);
        ts_names_free(&state.repeats);
        *saw_all &= state.counted <= MAX_ACCESSES;
    }
    ts_names_free(&state.listed);
    ts_arena_free(&state.keys);
    free(state.accesses.items);
    return state.has_parted;
}

static struct ts_difference_side end_of(ts_run_ref run, const ts_final_buffer *buffer,
                                        uint64_t offset)
{
    const ts_recorded_run *record = ts_recording_run(run.recording, run.index);
    struct ts_difference_side side = {.region = TS_NONE, .offset = offset};
    if (!record->launch_count)
        return side;
    side.launch = record->launch_count - 1;
    const ts_recorded_launch *last = record->launches[side.launch];
    side.step = last->event_count;
    for (uint32_t i = 0; buffer && i < last->launch.region_count; i++)
        if (last->launch.regions[i].allocation == buffer->region.allocation)
            side.region = i;
    return side;
}

bool ts_first_difference(const ts_run_ref runs[2], ts_difference_point *point, ts_buffer *text)
{
    bool saw_all = true;
    if (find_differing_access(runs, point, text, &saw_all))
        return true;
    ts_result *left = ts_result_of_run(runs[0]), *right = ts_result_of_run(runs[1]);
    ts_differences found = ts_result_differences(left, right, 1);
    const ts_cell_difference *cell = found.cells.items;
    const ts_final_buffer *buffer = cell ? &left->buffers.items[cell->buffer] : NULL;
    uint64_t offset = cell ? cell->offset : 0;
    *point = (ts_difference_point){
        {end_of(runs[0], buffer, offset),
         end_of(runs[1], buffer ? ts_result_counterpart(right, buffer) : NULL, offset)}};
    ts_buffer contrast = {0};
    ts_result_contrast(left, right, 1, &contrast);
    bool differs = contrast.size > 0;
    if (differs)
        ts_buffer_printf(text, "At the end, on the left: %.*s.", (int)strcspn(contrast.data, "\n"),
                         contrast.data);
    else
        ts_buffer_printf(text, "No difference in the results, or in %s that both runs make%s.",
                         saw_all ? "any access" : "the first two million accesses",
                         left->print_order == right->print_order ? "" : "; only in printf's order");
    free(contrast.data);
    ts_differences_free(&found);
    ts_result_free(left);
    ts_result_free(right);
    return differs;
}
