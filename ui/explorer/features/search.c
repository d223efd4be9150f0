// Finds text in the program's sources.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "explorer/features/features.h"
#include "explorer/panes/panes.h"

typedef struct search {
    ts_buffer text;
    ts_location found;
} search;

typedef TS_VECTOR(ts_location) line_list;

static search *search_of(explorer *app)
{
    return feature_state(app, &search_feature);
}

// Letter case counts only if the text has a capital.
static line_list lines_with(const ts_module *module, const ts_buffer *text)
{
    int (*compare)(const char *, const char *, size_t) = strncasecmp;
    for (size_t i = 0; i < text->size; i++)
        compare = isupper((unsigned char)text->data[i]) ? strncmp : compare;
    line_list lines = {0};
    for (uint32_t source = 0; source < module->source_count; source++) {
        uint32_t line = 1, listed = 0;
        for (const char *at = module->sources[source].text; *at; line += *at++ == '\n')
            if (listed != line && !compare(at, text->data, text->size))
                TS_PUSH(lines, (ts_location){source, listed = line});
    }
    return lines;
}

static bool precedes(ts_location a, ts_location b)
{
    return a.source != b.source ? a.source < b.source : a.line < b.line;
}

static void find_next(explorer *app, const request *asked)
{
    search *wanted = search_of(app);
    line_list lines = lines_with(app->module, &wanted->text);
    if (!lines.count) {
        explorer_say(app, ROLE_WARNING, "The source has no \"%s\".", wanted->text.data);
        return;
    }
    ts_location here = selected_line(app);
    bool is_backwards = asked->preset == BACKWARDS;
    size_t before = 0;
    while (before < lines.count && (is_backwards ? precedes(lines.items[before], here)
                                                 : !precedes(here, lines.items[before])))
        before++;
    size_t index = (before + lines.count - is_backwards) % lines.count;
    app->view.line = wanted->found = lines.items[index];
    app->view.focus = &source_pane;
    explorer_say(app, ROLE_TEXT, "\"%s\": line %zu of %zu that have it.", wanted->text.data,
                 index + 1, lines.count);
    free(lines.items);
}

static void begin_search(explorer *app, const request *asked)
{
    ts_buffer *text = &search_of(app)->text;
    if (!asked->text) {
        explorer_prompt(app, "Find:", "search");
        return;
    }
    if (*asked->text) {
        ts_buffer_clear(text);
        ts_buffer_printf(text, "%s", asked->text);
    }
    if (text->size)
        find_next(app, asked);
}

static bool is_at_match(explorer *app)
{
    ts_location found = search_of(app)->found;
    return found.line && found.line == app->view.line.line && found.source == app->view.line.source;
}

static void close_search(explorer *app)
{
    free(search_of(app)->text.data);
}

static const action actions[] = {
    {"search", "/", "find text in the source", begin_search, .preset = FORWARDS},
    {"next-match", "n", NULL, find_next, FORWARDS, .hint = "nN next match", .rank = 5,
     .only_in = &source_pane, .when = is_at_match},
    {"previous-match", "N", NULL, find_next, BACKWARDS, .only_in = &source_pane,
     .when = is_at_match},
};

const feature search_feature = {"Stepping", FEATURE_ACTIONS(actions), .state_size = sizeof(search),
                                .close = close_search};
