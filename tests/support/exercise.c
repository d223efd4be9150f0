// Puts a program or a recording through all that a user could ask of it.
#include "exercise.h"

#include <stdlib.h>
#include <string.h>

#include "trace/timeline.h"

enum { MAX_BYTES = 4096, MAX_LAUNCHES = 3, MOMENTS = 4 };

#define PROMISE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "broken promise: %s\n", #condition), abort()))

static void exercise_type(const ts_type *type)
{
    static const uint8_t bytes[MAX_BYTES];
    ts_buffer text = {0};
    PROMISE(type && type->name);
    uint64_t leaves = ts_leaf_count(type);
    if (leaves) {
        ts_leaf last = ts_leaf_by_index(type, leaves - 1, &text);
        PROMISE(last.offset + last.type->size <= type->size);
    }
    ts_part_at(type, type->size / 2, 1, &text);
    if (type->size <= sizeof bytes)
        ts_value_text(type, bytes, false, &text);
    free(text.data);
}

static void exercise_location(const ts_module *module, ts_location location)
{
    size_t length;
    if (!location.line)
        return;
    PROMISE(location.source < module->source_count);
    ts_source_line(&module->sources[location.source], location.line, &length);
}

static void exercise_site(const ts_module *module, const ts_site *site)
{
    PROMISE(site->instruction < module->instruction_count);
    PROMISE(site->function < module->function_count && site->width <= TS_MAX_ACCESS_BYTES);
    exercise_location(module, site->location);
    if (site->kind != TS_EVENT_VARIABLE)
        return;
    PROMISE(site->variable < module->variable_count);
    PROMISE(site->source_register < module->functions[site->function].register_count);
    PROMISE((uint64_t)site->variable_offset + site->width <=
            module->variables[site->variable].type->size);
}

static void exercise_function(const ts_module *module, uint32_t index)
{
    const ts_function *function = &module->functions[index];
    PROMISE(function->source_name && function->end <= module->instruction_count);
    PROMISE(function->frame == TS_NONE || function->frame < module->symbol_count);
    PROMISE(function->first_variable + function->variable_count <= module->variable_count);
    exercise_location(module, function->location);
    if (function->is_kernel)
        free(ts_reachable_functions(module, index));
}

void exercise_module(const ts_module *module)
{
    ts_error error = {0};
    ts_find_kernel(module, "none", &error);
    ts_error_clear(&error);
    for (uint32_t i = 0; i < module->function_count; i++)
        exercise_function(module, i);
    for (uint32_t i = 0; i < module->site_count; i++)
        exercise_site(module, &module->sites[i]);
    for (uint32_t i = 0; i < module->symbol_count; i++)
        exercise_type(module->symbols[i].type);
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const ts_variable *variable = &module->variables[i];
        PROMISE(variable->name && variable->function < module->function_count);
        PROMISE(variable->type->size <= TS_MAX_LOCAL_BYTES);
        PROMISE(variable->kernel_parameter == TS_NONE ||
                variable->kernel_parameter < module->symbol_count);
        exercise_type(variable->type);
    }
}

static void look_at_block(ts_timeline *timeline, uint32_t block, uint32_t thread)
{
    const ts_launch *launch = &ts_timeline_launch(timeline)->launch;
    uint8_t bytes[MAX_BYTES];
    bool written[MAX_BYTES];
    ts_thread state = ts_timeline_thread(timeline, block, thread);
    PROMISE(state.site == TS_NONE || state.site < launch->module->site_count);
    PROMISE(state.step <= ts_timeline_step(timeline));
    uint32_t caller = ts_timeline_frame_site(timeline, block, thread, 1);
    PROMISE(caller == TS_NONE || caller < launch->module->site_count);
    for (uint32_t i = 0; i < launch->module->variable_count; i++)
        if (launch->module->variables[i].type->size <= sizeof bytes)
            ts_timeline_variable(timeline, block, thread, i, bytes, written);
    for (uint32_t i = 0; i < launch->region_count; i++)
        ts_timeline_read(timeline, i, block, 0, TS_MIN(launch->regions[i].size, sizeof bytes),
                         bytes, written);
    ts_timeline_block(timeline, block);
}

static void look_at_step(ts_timeline *timeline, uint64_t step)
{
    ts_event event = {.mask = 1, .region = TS_NONE};
    size_t count;
    ts_timeline_seek(timeline, step);
    ts_timeline_event(timeline, step, &event);
    look_at_block(timeline, event.block,
                  event.warp * TS_WARP_SIZE + (event.mask ? __builtin_ctz(event.mask) : 0));
    ts_timeline_unordered_with(timeline, step);
    free(ts_timeline_history(timeline, event.region, event.block,
                             (uint64_t)ts_lane_offset(&event.offsets, 0), 4, step % 2, &count));
    ts_search search = {step % 2, event.block, 1, 1U << step % TS_EVENT_KIND_COUNT, NULL, NULL};
    uint64_t found = ts_timeline_find(timeline, step, &search);
    PROMISE(found == TS_NO_STEP || (search.backwards ? found < step : found > step));
}

static void exercise_launch(ts_recording *recording, uint32_t run, uint32_t launch)
{
    ts_timeline *timeline = ts_timeline_open(recording, run, launch);
    const ts_launch *described = &ts_timeline_launch(timeline)->launch;
    for (uint32_t i = 0; i < described->region_count; i++) {
        PROMISE(described->regions[i].type->size <= described->regions[i].size);
        exercise_type(described->regions[i].type);
    }
    for (uint64_t moment = MOMENTS; moment; moment--)
        look_at_step(timeline, ts_timeline_last_step(timeline) * moment / MOMENTS);
    size_t count;
    const ts_printed *printed = ts_timeline_printed(timeline, &count);
    for (size_t i = 0; i < count; i++)
        PROMISE(strlen(printed[i].text) <= printed[i].size);
    ts_timeline_close(timeline);
}

void exercise_recording(ts_recording *recording)
{
    ts_error error = {0};
    for (uint32_t run = 0; run < ts_recording_run_count(recording); run++)
        for (uint32_t i = 0;
             i < TS_MIN(ts_recording_run(recording, run)->launch_count, MAX_LAUNCHES); i++)
            exercise_launch(recording, run, i);
    FILE *nowhere = fopen("/dev/null", "w");
    PROMISE(nowhere && ts_recording_dump(recording, nowhere, &error));
    fclose(nowhere);
    ts_buffer notes = {0};
    ts_recording_attachment(recording, "notes", &notes);
    free(notes.data);
}
