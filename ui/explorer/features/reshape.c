// The prompt that gives memory, or an array variable, another shape and type.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/arrays.h"
#include "explorer/features/features.h"
#include "explorer/panes/panes.h"
#include "explorer/walk/scene.h"

enum { MOST_SAVED_SHAPES = 256 };

#define HERE "here"
#define EXAMPLES                                                                                   \
    "half[2][128][32], or [][64], or Bs = bf16[32][128] at 8192 (bytes, or " HERE "). "            \
    "Nothing undoes it."

// What the prompt is about: a variable, or an array with the region that it lies in.
typedef struct subject {
    const char *within, *name;
    const ts_type *element, *declared_element;
    uint64_t offset, size, whole_size;
    bool is_variable;
} subject;

static bool find_subject(explorer *app, subject *found)
{
    uint32_t index = app->view.variable.variable;
    if (index != TS_NONE && (app->view.region == TS_NONE || app->view.focus == &variables_pane)) {
        const ts_variable *variable = &app->module->variables[index];
        const ts_type *element = ts_innermost_element(variable->type);
        *found = (subject){variable->name,       variable->name,       element, element, 0,
                           variable->type->size, variable->type->size, true};
    } else if (app->view.region != TS_NONE) {
        const ts_region *region = &app->launch->regions[app->view.region];
        shown_array array = array_at(app, app->view.region, (int64_t)app->view.offset);
        *found = (subject){region->name,
                           array.memory.name,
                           ts_innermost_element(array.memory.type),
                           ts_innermost_element(region->type),
                           array.offset,
                           array.memory.size,
                           region->size};
    }
    return index != TS_NONE || app->view.region != TS_NONE;
}

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t end = strlen(text); end && text[end - 1] == ' '; end--)
        text[end - 1] = '\0';
    return text;
}

static bool parse_place(explorer *app, const char *text, subject *about, ts_error *error)
{
    char *end = NULL;
    if (about->is_variable)
        return ts_fail(error, "A variable is reshaped whole, with no 'at'.");
    about->offset = strcmp(text, HERE) == 0 ? app->view.offset : strtoull(text, &end, 0);
    if (end && (*end || !isdigit((unsigned char)*text)))
        return ts_fail(error, "After 'at' comes a number of bytes, or '" HERE "', not '%s'.", text);
    if (about->offset >= about->whole_size)
        return ts_fail(error, "%s ends before byte %s.", about->within, text);
    about->size = about->whole_size - about->offset;
    return true;
}

// The choice spells out its type, so that it means the same when it is read again.
static void choose(explorer *app, const subject *about, const ts_type *type)
{
    bool keeps_element = ts_innermost_element(type) == about->declared_element;
    const char *kernel = app->module->functions[app->launch->kernel].source_name;
    const char *text = keeps_element ? strchr(type->name, '[') : type->name;
    explorer_say(app, ROLE_TEXT, "%s is now shown as %s.", about->name, type->name);
    choose_shape(app, (shape_choice){kernel, about->within, about->name, text, about->offset});
    if (!about->is_variable && app->view.offset - about->offset >= type->size)
        app->view.offset = about->offset;
}

static bool apply(explorer *app, char *text, subject about, ts_arena *arena, ts_error *error)
{
    char *equals = strchr(text, '='), *place = strstr(text, " at ");
    if (place) {
        *place = '\0';
        if (!parse_place(app, trimmed(place + strlen(" at ")), &about, error))
            return false;
    }
    if (equals && (!place || equals < place)) {
        *equals = '\0';
        if (*trimmed(text) && !about.is_variable)
            about.name = trimmed(text);
        text = equals + 1;
    }
    bool fills = strstr(text, "[]") || !strchr(text, '[');
    uint64_t room = fills ? about.size : about.whole_size - about.offset;
    const ts_type *type = parse_shape(trimmed(text), about.element, room, arena, error);
    if (type)
        choose(app, &about, type);
    return type != NULL;
}

static void reshape(explorer *app, const request *asked)
{
    subject about;
    if (!find_subject(app, &about)) {
        explorer_say(app, ROLE_WARNING, "Select a cell first, with Tab and the arrows.");
        return;
    }
    ts_arena arena = {0};
    ts_error error = {0};
    char *text = asked->text ? trimmed(ts_arena_format(&arena, "%s", asked->text)) : NULL;
    if (!text) {
        explorer_prompt(app, ts_arena_format(&arena, "Show %s as:", about.name), "reshape");
        explorer_say(app, ROLE_FAINT, EXAMPLES);
    } else if (!*text) {
        explorer_say(app, ROLE_TEXT, "%s %s.", about.within,
                     drop_shapes(app, about.within) ? "has its own shape again" : "is unchanged");
    } else if (!apply(app, text, about, &arena, &error)) {
        explorer_say(app, ROLE_WARNING, "%s", error.message);
    }
    ts_error_clear(&error);
    ts_arena_free(&arena);
}

static json_t *save(explorer *app)
{
    const shape_choices *choices = chosen_shapes(app);
    json_t *saved = choices->count ? json_array() : NULL;
    for (size_t i = 0; i < choices->count; i++) {
        const shape_choice *each = &choices->items[i];
        json_array_append_new(
            saved, json_pack("{sosososIso}", "kernel", scene_text(each->kernel), "within",
                             scene_text(each->within), "name", scene_text(each->name), "offset",
                             (json_int_t)each->offset, "type", scene_text(each->type)));
    }
    return saved;
}

static void restore(explorer *app, const json_t *saved)
{
    json_t *present = save(app);
    bool is_same = json_equal(present, saved);
    json_decref(present);
    if (is_same)
        return;
    drop_all_shapes(app);
    for (size_t i = 0; i < TS_MIN(json_array_size(saved), MOST_SAVED_SHAPES); i++) {
        json_t *each = json_array_get(saved, i);
        shape_choice choice = {.offset = scene_number(each, "offset", UINT64_MAX, 0)};
        if (json_unpack(each, "{ssssssss}", "kernel", &choice.kernel, "within", &choice.within,
                        "name", &choice.name, "type", &choice.type) == 0)
            choose_shape(app, choice);
    }
}

static const action actions[] = {
    {"reshape", "@", "reshape or retype the selected array: half[2][128][32]", .run = reshape},
};

const feature reshape_feature = {"Looking around", FEATURE_ACTIONS(actions), .saved_as = "shapes",
                                 .save = save, .restore = restore};
