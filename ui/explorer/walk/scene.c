// Scenes: from the explorer to JSON and back. docs/presenting.md describes the members.
#include "explorer/walk/scene.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

#include "explorer/features/features.h"

enum { MOST_POSITION = 1 << 30 }; // of a row, line or column, so that panes may add to it

// A member that has its value in a fresh view is left out.
static const struct number_member {
    const char *name;
    size_t offset;
    uint32_t most;
} numbers[] = {
    {"launch", offsetof(view_state, launch), TS_NONE},
    {"block", offsetof(view_state, block), TS_NONE},
    {"thread", offsetof(view_state, thread), TS_NONE},
    {"region", offsetof(view_state, region), TS_NONE},
    {"source", offsetof(view_state, line.source), TS_NONE},
    {"line", offsetof(view_state, line.line), MOST_POSITION},
    {"pan", offsetof(view_state, pan), MOST_POSITION},
    {"stop", offsetof(view_state, stop), TS_NONE},
    {"row", offsetof(view_state, row), MOST_POSITION},
    {"paint", offsetof(view_state, paint), TS_PAINTS - 1},
    {"tile-zoom", offsetof(view_state, tile_zoom), ZOOMS - 1},
    {"open-fold", offsetof(view_state, open_fold), TS_NONE},
    {"operand", offsetof(view_state, operand), TS_NONE},
};

typedef struct member {
    const char *name;
    size_t offset;
} member;

static const member flags[] = {
    {"thread-selected", offsetof(view_state, thread_selected)},
    {"answered", offsetof(view_state, answered)},
    {"full-screen", offsetof(view_state, full_screen)},
    {"hex", offsetof(view_state, hex)},
    {"threads-zoomed-out", offsetof(view_state, threads_zoomed_out)},
    {"memory-zoomed-out", offsetof(view_state, memory_zoomed_out)},
    {"tile-view", offsetof(view_state, tile_view)},
    {"logical-order", offsetof(view_state, logical_order)},
};

#define MEMBER(type, view, offset) (*(type *)((char *)&(view) + (offset)))

static const char *const follow_names[] = {
    [FOLLOW_ALL] = "all", [FOLLOW_BLOCK] = "block", [FOLLOW_THREAD] = "thread"};

static const char *const tone_names[ROLE_COUNT] = {[ROLE_TEXT] = "plain",
                                                   [ROLE_FAINT] = "faint",
                                                   [ROLE_GOOD] = "good",
                                                   [ROLE_WARNING] = "warning",
                                                   [ROLE_ERROR] = "error"};

json_t *scene_text(const char *text)
{
    ts_buffer quoted = {0};
    ts_json_text(&quoted, NULL, text);
    json_t *string = json_loadb(quoted.data, quoted.size, JSON_DECODE_ANY, NULL);
    free(quoted.data);
    return string;
}

uint64_t scene_number(const json_t *object, const char *name, uint64_t most, uint64_t fallback)
{
    const json_t *number = json_object_get(object, name);
    json_int_t value = json_is_integer(number) ? json_integer_value(number) : -1;
    return value >= 0 && (uint64_t)value <= most ? (uint64_t)value : fallback;
}

static const char *text_member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

// The index of the name in a table, or 0.
static size_t index_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; name && i < count; i++)
        if (names[i] && strcmp(names[i], name) == 0)
            return i;
    return 0;
}

// A variable goes by its key, which does not depend on how a release numbers them.
static json_t *save_variable(const explorer *app, variable_part part)
{
    if (!app->module || part.variable >= app->module->variable_count)
        return NULL;
    return json_pack("{sIsI}", "key", (json_int_t)app->module->variables[part.variable].key, "leaf",
                     (json_int_t)part.leaf);
}

static variable_part read_variable(const explorer *app, const json_t *saved)
{
    uint64_t key = scene_number(saved, "key", TS_NONE, UINT64_MAX);
    for (uint32_t i = 0; saved && app->module && i < app->module->variable_count; i++)
        if (app->module->variables[i].key == key)
            return (variable_part){i, (uint32_t)scene_number(saved, "leaf", TS_NONE, 0)};
    return (variable_part){TS_NONE, 0};
}

static void set_if_any(json_t *object, const char *name, json_t *value)
{
    if (value)
        json_object_set_new(object, name, value);
}

static json_t *save_pane(const pane *which)
{
    return which ? json_string(which->name) : NULL;
}

// The gallery lists what is on this machine, which is no part of a walk-through.
static const pane *read_pane(const json_t *view, const char *name, bool is_tiled)
{
    const char *saved = text_member(view, name);
    // The page that says why has taken the place of a list of inputs.
    const pane *found = pane_named(saved && strcmp(saved, "inputs") == 0 ? "why" : saved);
    bool fits = found && (found->kind == PANE_TILED) == is_tiled && found != pane_named("gallery");
    return fits ? found : NULL;
}

static json_t *save_view(explorer *app)
{
    view_state view = app->view, fresh = fresh_view();
    json_t *saved = json_pack("{sIsI}", "run", (json_int_t)saved_run(app, view.run), "step",
                              (json_int_t)view.step);
    if (view.overlay && view.overlay->row_is_run && view.row < app->runs.count)
        view.row = saved_run(app, view.row);
    for (size_t i = 0; i < TS_COUNT(numbers); i++) {
        uint32_t value = MEMBER(uint32_t, view, numbers[i].offset);
        if (value != MEMBER(uint32_t, fresh, numbers[i].offset))
            json_object_set_new(saved, numbers[i].name, json_integer(value));
    }
    for (size_t i = 0; i < TS_COUNT(flags); i++)
        set_if_any(saved, flags[i].name, MEMBER(bool, view, flags[i].offset) ? json_true() : NULL);
    set_if_any(saved, "offset", view.offset ? json_integer((json_int_t)view.offset) : NULL);
    set_if_any(saved, "follow", view.follow ? json_string(follow_names[view.follow]) : NULL);
    set_if_any(saved, "variable", save_variable(app, view.variable));
    set_if_any(saved, "colour", save_variable(app, view.colour));
    set_if_any(saved, "focus", save_pane(view.focus));
    set_if_any(saved, "side", save_pane(view.side));
    set_if_any(saved, "overlay", save_pane(view.overlay));
    return saved;
}

static void restore_view(explorer *app, const json_t *saved)
{
    view_state view = fresh_view();
    view.run = (uint32_t)scene_number(saved, "run", TS_NONE, 0);
    view.step = scene_number(saved, "step", UINT64_MAX, 0);
    view.offset = scene_number(saved, "offset", UINT64_MAX, 0);
    for (size_t i = 0; i < TS_COUNT(numbers); i++) {
        uint32_t *value = &MEMBER(uint32_t, view, numbers[i].offset);
        *value = (uint32_t)scene_number(saved, numbers[i].name, numbers[i].most, *value);
    }
    for (size_t i = 0; i < TS_COUNT(flags); i++)
        MEMBER(bool, view, flags[i].offset) = json_is_true(json_object_get(saved, flags[i].name));
    view.follow =
        (follow_mode)index_of(text_member(saved, "follow"), follow_names, TS_COUNT(follow_names));
    view.focus = read_pane(saved, "focus", true);
    view.side = read_pane(saved, "side", true);
    view.overlay = read_pane(saved, "overlay", false);
    if (view.overlay && view.overlay->row_is_run && view.row >= app->runs.count)
        view.row = 0;
    explorer_set_view(app, view); // which settles the program that the variables are in
    view.variable = read_variable(app, json_object_get(saved, "variable"));
    view.colour = read_variable(app, json_object_get(saved, "colour"));
    explorer_set_view(app, view);
}

static json_t *save_message(explorer *app)
{
    if (!app->message.size)
        return NULL;
    return json_pack("{soss*}", "text", scene_text(app->message.data), "tone",
                     tone_names[app->message_look & STYLE_ROLE]);
}

static void restore_message(explorer *app, const json_t *saved)
{
    const char *text = text_member(saved, "text");
    explorer_say(app, (style)index_of(text_member(saved, "tone"), tone_names, ROLE_COUNT), "%s",
                 text ? text : "");
}

static json_t *save_report(explorer *app)
{
    enum { LONGEST = 64 * 1024 };
    if (!app->report.size || app->view.overlay != pane_named("report"))
        return NULL;
    char *start = ts_copy(app->report.data, TS_MIN(app->report.size, LONGEST));
    json_t *saved = scene_text(start);
    free(start);
    return saved;
}

static void restore_report(explorer *app, const json_t *saved)
{
    ts_buffer_clear(&app->report);
    ts_buffer_printf(&app->report, "%s", json_is_string(saved) ? json_string_value(saved) : "");
}

static const feature own_parts[] = {
    {.saved_as = "view", .save = save_view, .restore = restore_view},
    {.saved_as = "message", .save = save_message, .restore = restore_message},
    {.saved_as = "report", .save = save_report, .restore = restore_report},
};

static const feature *part_owner(size_t part)
{
    if (part < TS_COUNT(own_parts))
        return &own_parts[part];
    for (size_t i = 0, seen = TS_COUNT(own_parts); i < feature_count && part < MAX_SCENE_PARTS; i++)
        if (features[i]->saved_as && seen++ == part)
            return features[i];
    return NULL;
}

const char *scene_part_name(size_t part)
{
    const feature *owner = part_owner(part);
    return owner ? owner->saved_as : NULL;
}

json_t *scene_capture(explorer *app)
{
    json_t *scene = json_object();
    const feature *owner;
    for (size_t part = 0; (owner = part_owner(part)); part++)
        set_if_any(scene, owner->saved_as, owner->save(app));
    return scene;
}

void scene_show(explorer *app, const json_t *scene)
{
    const feature *owner;
    for (size_t part = 0; (owner = part_owner(part)); part++) {
        const json_t *saved = json_object_get(scene, owner->saved_as);
        owner->restore(app, json_is_null(saved) ? NULL : saved);
    }
}
