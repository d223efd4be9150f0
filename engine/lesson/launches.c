// Reads the launches and inputs of a scenario or an exercise.
#include <stdlib.h>

#include "lesson/document.h"

static void add_row(ts_document *document, ts_node row, ts_buffer *text)
{
    ts_texts items = ts_node_texts(document, row);
    for (size_t index = 0; index < items.count; index++)
        ts_buffer_printf(text, "%s%s", index ? "," : "", items.items[index]);
}

// A list, or a list of rows, in the command line's spelling: "1,2;3,4".
static const char *read_value(ts_document *document, ts_node node)
{
    ts_buffer text = {0};
    size_t count = ts_node_item_count(document, node);
    for (size_t index = 0; index < count; index++) {
        ts_node item = ts_node_item(document, node, index);
        if (index)
            ts_buffer_add(&text, item->type == YAML_SEQUENCE_NODE ? ";" : ",", 1);
        add_row(document, item, &text);
    }
    const char *value = ts_arena_copy(document->arena, text.data, text.size);
    free(text.data);
    return value;
}

static void read_size(ts_document *document, ts_node node, ts_dim3 *size)
{
    ts_error mistake = {0};
    if (node && !ts_dim3_parse(read_value(document, node), size, &mistake))
        ts_document_reject(document, node, "%s", mistake.message);
    ts_error_clear(&mistake);
}

static void add_arguments(ts_document *document, ts_node map, ts_texts *arguments)
{
    if (!ts_node_is_map(document, map, "args", NULL))
        return;
    size_t count = ts_node_pair_count(map);
    const char **items = ts_arena_alloc(document->arena, arguments->count + count, sizeof *items);
    for (size_t index = 0; index < arguments->count; index++)
        items[index] = arguments->items[index];
    for (size_t index = 0; index < count; index++) {
        const char *name = ts_node_text(document, ts_node_key(document, map, index), "");
        const char *value = read_value(document, ts_node_value(document, map, index));
        items[arguments->count + index] = ts_arena_format(document->arena, "%s=%s", name, value);
    }
    *arguments = (ts_texts){items, arguments->count + count};
}

static void read_launch(ts_document *document, ts_node map, ts_launch_settings *launch)
{
    ts_node shared = ts_node_member(document, map, "shared");
    launch->kernel =
        ts_node_text(document, ts_node_member(document, map, "kernel"), launch->kernel);
    read_size(document, ts_node_member(document, map, "grid"), &launch->grid);
    read_size(document, ts_node_member(document, map, "block"), &launch->block);
    launch->has_shared |= shared != NULL;
    launch->shared = ts_node_number(document, shared, 0, launch->shared);
    launch->cooperative =
        ts_node_flag(document, ts_node_member(document, map, "cooperative"), launch->cooperative);
    add_arguments(document, ts_node_member(document, map, "args"), &launch->arguments);
}

static ts_job_spec_step read_step(ts_document *document, ts_node map)
{
    static const char *const keys[] = {TS_LAUNCH_KEYS, "copy", "set", "to", NULL};
    ts_job_spec_step step = {0};
    if (!ts_node_is_map(document, map, "a step", keys))
        return step;
    ts_node copy = ts_node_member(document, map, "copy");
    ts_node set = ts_node_member(document, map, "set");
    ts_node to = ts_node_member(document, map, "to");
    if (!copy && !set && !to) {
        read_launch(document, map, &step.launch);
    } else if (!to || (!copy && !set) || ts_node_pair_count(map) != 2) {
        ts_document_reject(document, map,
                           "a step is a launch, {copy: BUFFER, to: BUFFER} or "
                           "{set: BUFFER, to: VALUE}");
    } else {
        step.kind = copy ? TS_SPEC_COPY : TS_SPEC_SET;
        step.to = ts_node_text(document, copy ? to : set, "");
        step.from = read_value(document, copy ? copy : to);
    }
    return step;
}

static void read_steps(ts_document *document, ts_node list, ts_job_spec *spec)
{
    if (!list)
        return;
    size_t count = ts_node_item_count(document, list);
    ts_job_spec_step *steps = ts_arena_alloc(document->arena, count, sizeof *steps);
    for (size_t index = 0; index < count; index++)
        steps[index] = read_step(document, ts_node_item(document, list, index));
    spec->steps = steps;
    spec->step_count = (uint32_t)count;
}

void ts_read_job_spec(ts_document *document, ts_node map, ts_job_spec *spec)
{
    read_launch(document, map, &spec->defaults);
    read_steps(document, ts_node_member(document, map, "steps"), spec);
}
