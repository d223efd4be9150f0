// The prompt that goes to a line, a step, a thread, a block or a cell.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "explorer/arrays.h"
#include "explorer/features/features.h"
#include "explorer/panes/panes.h"
#include "explorer/tiles/tile_view.h"

#define EXAMPLES "12 (a line), s340 (a step), t5, b2, b2 t5, or a cell such as tile[3][7]"

typedef enum place_kind { LINE, STEP, THREAD, BLOCK, PLACE_KINDS } place_kind;

typedef struct destination {
    bool given[PLACE_KINDS];
    uint64_t numbers[PLACE_KINDS];
} destination;

// Reads words such as "t5" and "thread 5". Any start of a word will do, and none means a line.
static bool parse_destination(const char *text, destination *wanted)
{
    static const char *const words[PLACE_KINDS] = {"line", "step", "thread", "block"};
    while (*(text += strspn(text, " ,"))) {
        size_t length = 0, kind = 0;
        while (isalpha((unsigned char)text[length]))
            length++;
        while (kind < PLACE_KINDS && strncasecmp(words[kind], text, length) != 0)
            kind++;
        text += length + strspn(text + length, " ");
        if (kind == PLACE_KINDS || !isdigit((unsigned char)*text))
            return false;
        char *end;
        wanted->given[kind] = true;
        wanted->numbers[kind] = strtoull(text, &end, 10);
        text = end;
    }
    return true;
}

// Follows "[3]" or ".re" into a type. Returns what is left of the text, or NULL.
static const char *descend(const char *text, const ts_type **type, uint64_t *offset)
{
    if (*text == '[' && (*type)->kind == TS_TYPE_ARRAY) {
        char *end;
        uint64_t index = strtoull(text + 1, &end, 10);
        if (end == text + 1 || *end != ']' || index >= (*type)->count)
            return NULL;
        *type = (*type)->element;
        *offset += index * (*type)->size;
        return end + 1;
    }
    size_t length = strcspn(text + 1, "[.");
    for (uint64_t i = 0; *text == '.' && (*type)->kind == TS_TYPE_STRUCT && i < (*type)->count;
         i++) {
        const ts_field *field = &(*type)->fields[i];
        if (strlen(field->name) == length && strncmp(field->name, text + 1, length) == 0) {
            *type = field->type;
            *offset += field->offset;
            return text + 1 + length;
        }
    }
    return NULL;
}

static void show_cell(explorer *app, uint32_t region, uint64_t offset)
{
    if (shows_tiles(app)) {
        point_at(app, region, offset);
    } else {
        explorer_select_cell(app, region, offset);
        app->view.focus = &memory_pane;
    }
}

// The source knows such an array by one index, whatever shape it is shown in.
static bool is_flat_index(const shown_array *array, const char *indices)
{
    return array->origin != SHAPE_DECLARED && *indices == '[' && !strchr(indices + 1, '[');
}

static bool go_to_cell(explorer *app, const char *text)
{
    size_t length = strcspn(text, "[.");
    const shown_arrays *all = arrays_of(app);
    for (size_t i = 0; i < all->count; i++) {
        const ts_region *region = &all->items[i].memory;
        if (strlen(region->name) != length || strncmp(region->name, text, length) != 0)
            continue;
        const ts_type *type = region->type, *element = ts_innermost_element(type);
        ts_type flat = {TS_TYPE_ARRAY, .element = element,
                        .count = region->size / TS_MAX(element->size, 1)};
        uint64_t offset = all->items[i].offset;
        const char *rest = text + length;
        if (is_flat_index(&all->items[i], rest))
            type = &flat;
        while (rest && *rest)
            rest = descend(rest, &type, &offset);
        if (rest) {
            show_cell(app, all->items[i].region, offset);
        } else {
            explorer_say(app, ROLE_WARNING, "There is no %s: %s has type %s.", text, region->name,
                         region->type->name);
        }
        return true;
    }
    return false;
}

static bool within(explorer *app, const destination *wanted, place_kind kind, const char *things,
                   uint64_t first, uint64_t last)
{
    uint64_t number = wanted->numbers[kind];
    if (!wanted->given[kind] || (number >= first && number <= last))
        return true;
    explorer_say(app, ROLE_WARNING, "The %s go from %" PRIu64 " to %" PRIu64 ".", things, first,
                 last);
    return false;
}

static void travel(explorer *app, const destination *wanted)
{
    uint32_t first = app->launch->first_traced, source = selected_line(app).source;
    uint32_t lines =
        source < app->module->source_count ? line_count(&app->module->sources[source]) : 0;
    if (!within(app, wanted, BLOCK, "traced blocks", first, first + traced_blocks(app) - 1) ||
        !within(app, wanted, THREAD, "threads", 0, block_threads(app) - 1) ||
        !within(app, wanted, STEP, "steps", 0, ts_timeline_last_step(app->timeline)) ||
        !within(app, wanted, LINE, "lines", 1, lines))
        return;
    if (wanted->given[STEP])
        explorer_go(app, wanted->numbers[STEP]);
    if (wanted->given[BLOCK])
        explorer_request(
            app, (request){.action = "select-block", .numbers = {(int64_t)wanted->numbers[BLOCK]}});
    if (wanted->given[THREAD])
        explorer_select_thread(app, app->view.block, (uint32_t)wanted->numbers[THREAD]);
    if (wanted->given[LINE])
        go_to_line(app, (ts_location){source, (uint32_t)wanted->numbers[LINE]});
}

static void go_to(explorer *app, const request *asked)
{
    if (!asked->text) {
        explorer_prompt(app, "Go to:", "go-to");
        explorer_say(app, ROLE_FAINT, EXAMPLES);
        return;
    }
    const char *text = asked->text + strspn(asked->text, " ");
    destination wanted = {0};
    if (go_to_cell(app, text))
        return;
    if (parse_destination(text, &wanted))
        travel(app, &wanted);
    else
        explorer_say(app, ROLE_WARNING, "Cannot go to \"%s\". Try " EXAMPLES ".", text);
}

static const action actions[] = {
    {"go-to", "g :", "go to a line, step, thread, block or cell", go_to, .hint = "g go to",
     .rank = 85},
};

const feature go_to_feature = {"Stepping", FEATURE_ACTIONS(actions)};
