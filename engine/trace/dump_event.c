#include "trace/dump_event.h"

#include <stdlib.h>

#include "trace/event_record.h"
#include "types/value_json.h"

static const char *const fault_names[] = {[TS_FAULT_OUT_OF_BOUNDS] = "out-of-bounds",
                                          [TS_FAULT_MISALIGNED] = "misaligned",
                                          [TS_FAULT_READ_ONLY] = "read-only"};

static const char *const agent_names[] = {[TS_AGENT_COPY] = "copy",
                                          [TS_AGENT_BULK] = "bulk-copy",
                                          [TS_AGENT_STORE] = "store",
                                          [TS_AGENT_WGMMA] = "wgmma"};
static const char *const sync_names[] = {[TS_SYNC_COMMIT_GROUP] = "commit-group",
                                         [TS_SYNC_WAIT_GROUP] = "wait-group",
                                         [TS_SYNC_WAIT_GROUP_READ] = "wait-group-read",
                                         [TS_SYNC_WGMMA_FENCE] = "wgmma-fence",
                                         [TS_SYNC_PROXY_FENCE] = "proxy-fence",
                                         [TS_SYNC_CLUSTER_ARRIVE] = "cluster-arrive",
                                         [TS_SYNC_CLUSTER_WAIT] = "cluster-wait",
                                         [TS_SYNC_INIT] = "init",
                                         [TS_SYNC_INVALIDATE] = "invalidate",
                                         [TS_SYNC_ARRIVE] = "arrive",
                                         [TS_SYNC_ARRIVE_DROP] = "arrive-drop",
                                         [TS_SYNC_EXPECT_TX] = "expect-tx",
                                         [TS_SYNC_COMPLETE_TX] = "complete-tx",
                                         [TS_SYNC_AWAIT_COPIES] = "await-copies",
                                         [TS_SYNC_ARRIVE_AFTER_COPIES] = "arrive-after-copies",
                                         [TS_SYNC_WAIT] = "wait"};

static void add_place(ts_buffer *line, const ts_module *module, const ts_event *event)
{
    ts_location location = module->sites[event->origin].location;
    const char *operation = module->sites[event->site].operation;
    ts_json_open(line, "threads", '[');
    TS_EACH_LANE (lane, event->mask) {
        ts_json_number(line, NULL, event->warp * TS_WARP_SIZE + lane);
    }
    ts_json_close(line, ']');
    ts_json_number(line, "site", event->site);
    if (location.line) {
        ts_json_text(line, "file", module->sources[location.source].path);
        ts_json_number(line, "line", location.line);
    }
    if (operation)
        ts_json_text(line, "operation", operation);
    const ts_site *site = &module->sites[event->site];
    if (site->agent)
        ts_json_text(line, "agent", agent_names[site->agent]);
    if (site->sync)
        ts_json_text(line, "sync", sync_names[site->sync]);
    if (site->sync == TS_SYNC_WAIT_GROUP || site->sync == TS_SYNC_WAIT_GROUP_READ)
        ts_json_number(line, "groups_left", site->groups_left);
}

static void add_offsets(ts_buffer *line, const char *name, const ts_event *event)
{
    ts_json_open(line, name, '[');
    TS_EACH_LANE (lane, event->mask) {
        ts_json_signed(line, NULL, ts_lane_offset(&event->offsets, lane));
    }
    ts_json_close(line, ']');
}

static void add_region(ts_buffer *line, const ts_launch *launch, const ts_event *event)
{
    if (event->region < launch->region_count) {
        ts_json_number(line, "region", event->region);
        ts_json_text(line, "name", launch->regions[event->region].name);
    }
    if (event->peer)
        ts_json_number(line, "owner", ts_owning_block(event));
    if (event->lag == TS_LAG_PROMISED)
        ts_json_bool(line, "reads_later_write", true);
    else if (event->lag)
        ts_json_number(line, "lag", event->lag);
    if (event->region == TS_REGION_LOCAL)
        ts_json_bool(line, "stack", true);
    ts_json_number(line, "width", launch->module->sites[event->site].width);
    add_offsets(line, event->region < launch->region_count ? "offsets" : "addresses", event);
}

// The declared type says how the bytes read; where it does not fit them, the instruction does.
static const ts_type *leaf_type(const ts_launch *launch, const ts_event *event)
{
    const ts_site *site = &launch->module->sites[event->site];
    uint32_t size = site->scalar ? ts_scalar_size(site->scalar) : site->width;
    const ts_type *part = NULL;
    if (event->kind == TS_EVENT_VARIABLE) {
        const ts_type *type = launch->module->variables[site->variable].type;
        part = ts_part_at(type, site->variable_offset, 1, NULL).type;
    } else if (ts_kind_is_access(event->kind) && event->region < launch->region_count) {
        int64_t offset = ts_lane_offset(&event->offsets, (unsigned)__builtin_ctz(event->mask));
        part = ts_part_at(launch->regions[event->region].type, (uint64_t)offset, 1, NULL).type;
    }
    ts_type_kind kind = site->scalar ? ts_scalar_kind(site->scalar) : TS_TYPE_UNSIGNED;
    if (part && part->size == size)
        kind = part->kind;
    bool is_number = kind == TS_TYPE_SIGNED || kind == TS_TYPE_FLOAT || kind == TS_TYPE_BFLOAT;
    return ts_builtin_type(is_number ? kind : TS_TYPE_UNSIGNED, size);
}

static void add_values(ts_buffer *line, const char *name, const ts_launch *launch,
                       const ts_event *event, const uint8_t *values)
{
    if (!values)
        return;
    const ts_type *leaf = leaf_type(launch, event);
    uint32_t width = launch->module->sites[event->site].width;
    ts_json_open(line, name, '[');
    TS_EACH_LANE (lane, event->mask) {
        if (width != leaf->size)
            ts_json_open(line, NULL, '[');
        for (uint64_t at = 0; at + leaf->size <= width; at += leaf->size)
            ts_json_value(line, NULL, leaf, values + lane * width + at);
        if (width != leaf->size)
            ts_json_close(line, ']');
    }
    ts_json_close(line, ']');
}

static void add_variable_name(ts_buffer *line, const ts_module *module, const ts_site *site)
{
    const ts_variable *variable = &module->variables[site->variable];
    ts_buffer name = {0};
    ts_buffer_printf(&name, "%s", variable->name);
    ts_part_at(variable->type, site->variable_offset, site->width, &name);
    ts_json_text(line, "name", name.data);
    free(name.data);
}

void ts_json_event(ts_buffer *line, const ts_launch *launch, const ts_event *event)
{
    const ts_module *module = launch->module;
    ts_json_text(line, "kind", ts_event_kind_name(event->kind));
    ts_json_number(line, "block", event->block);
    if (ts_kind_has_lanes(event->kind))
        add_place(line, module, event);
    if (event->kind == TS_EVENT_ENTER)
        ts_json_text(line, "name",
                     module->functions[module->sites[event->site].function].source_name);
    if (event->kind == TS_EVENT_VARIABLE)
        add_variable_name(line, module, &module->sites[event->site]);
    if (ts_event_has_region(launch, event))
        add_region(line, launch, event);
    if (event->kind == TS_EVENT_BAD_ACCESS)
        ts_json_text(line, "fault", fault_names[event->fault]);
    if (event->kind == TS_EVENT_ARRIVE || event->kind == TS_EVENT_RELEASE)
        ts_json_number(line, "barrier", event->barrier);
    if (event->kind == TS_EVENT_WARP)
        add_offsets(line, "source_lanes", event);
    if (event->segment_mask)
        ts_json_signed(line, "shuffle_width", TS_WARP_SIZE - (int16_t)event->segment_mask);
    if (ts_kind_has_values(event->kind)) {
        add_values(line, event->kind == TS_EVENT_WARP ? "masks" : "values", launch, event,
                   event->data);
        add_values(line, "after", launch, event, event->after);
    }
    if (ts_kind_has_text(event->kind))
        ts_json_sized_text(line, "text", event->data, event->size);
    if (!ts_kind_has_lanes(event->kind) && event->data)
        ts_json_hex(line, "shared", event->data, event->size);
}
