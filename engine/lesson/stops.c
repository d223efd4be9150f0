// Reads the stops of a scenario file.
#include <stdlib.h>
#include <string.h>

#include "lesson/document.h"
#include "lesson/expression.h"

enum { MAX_STOPS = 256 };

// In the order of ts_anchor_kind.
static const char *const anchor_words[] = {"start", "end",   "before", "after", "phase", "printf",
                                           "read",  "write", "event",  "when",  NULL};

// Mistakes in expressions are caught here, where the line is known.
static const char *read_checked(ts_document *document, ts_node node,
                                bool (*check)(const char *text, ts_error *error))
{
    ts_error mistake = {0};
    const char *text = ts_node_text(document, node, NULL);
    if (text && !check(text, &mistake))
        ts_document_reject(document, node, "%s", mistake.message);
    ts_error_clear(&mistake);
    return text;
}

static const char *read_expression(ts_document *document, ts_node map, const char *key)
{
    return read_checked(document, ts_node_member(document, map, key), ts_expression_check);
}

static const char *read_template(ts_document *document, ts_node map, const char *key)
{
    return read_checked(document, ts_node_member(document, map, key), ts_template_check);
}

static uint32_t read_pass(ts_document *document, ts_node node)
{
    if (node && !strcmp(ts_node_text(document, node, ""), "last"))
        return TS_LAST_PASS;
    return ts_node_number(document, node, 1, 0);
}

static void read_anchor_subject(ts_document *document, ts_node node, ts_anchor *anchor)
{
    const char *event_names[TS_EVENT_KIND_COUNT + 1] = {0};
    switch (anchor->kind) {
    case TS_ANCHOR_PHASE:
        anchor->pass = read_pass(document, node);
        break;
    case TS_ANCHOR_READ:
    case TS_ANCHOR_WRITE:
    case TS_ANCHOR_WHEN:
        anchor->text = read_checked(document, node, ts_expression_check);
        break;
    case TS_ANCHOR_EVENT:
        for (int kind = 0; kind < TS_EVENT_KIND_COUNT; kind++)
            event_names[kind] = ts_event_kind_name((ts_event_kind)kind);
        ts_node_word(document, node, event_names);
        anchor->text = ts_node_text(document, node, "");
        break;
    default:
        anchor->text = ts_node_text(document, node, "");
    }
}

static ts_anchor read_anchor(ts_document *document, ts_node node)
{
    static const char *const ends[] = {"start", "end", NULL};
    static const char *const keys[] = {"before", "after", "phase", "printf", "read",
                                       "write",  "event", "when",  "launch", "block",
                                       "thread", "pass",  NULL};
    ts_anchor anchor = {.launch = TS_NONE, .block = TS_NONE, .thread = TS_NONE};
    if (node->type == YAML_SCALAR_NODE) {
        anchor.kind = ts_node_word(document, node, ends) ? TS_ANCHOR_END : TS_ANCHOR_START;
        return anchor;
    }
    if (!ts_node_is_map(document, node, "'at'", keys))
        return anchor;
    anchor.launch = ts_node_number(document, ts_node_member(document, node, "launch"), 1, 0) - 1;
    anchor.block = ts_node_number(document, ts_node_member(document, node, "block"), 0, TS_NONE);
    anchor.thread = ts_node_number(document, ts_node_member(document, node, "thread"), 0, TS_NONE);
    anchor.pass = read_pass(document, ts_node_member(document, node, "pass"));
    for (int kind = TS_ANCHOR_BEFORE; anchor_words[kind]; kind++) {
        ts_node subject = ts_node_member(document, node, anchor_words[kind]);
        if (!subject)
            continue;
        if (anchor.kind != TS_ANCHOR_START)
            ts_document_reject(document, subject, "'at' takes either %s or %s",
                               anchor_words[anchor.kind], anchor_words[kind]);
        anchor.kind = (ts_anchor_kind)kind;
        read_anchor_subject(document, subject, &anchor);
    }
    if (anchor.kind == TS_ANCHOR_START && anchor.launch == TS_NONE)
        ts_document_reject(document, node,
                           "'at' needs one of before, after, phase, printf, read, write, event, "
                           "when or launch");
    return anchor;
}

static ts_view read_view(ts_document *document, ts_node map)
{
    static const char *const keys[] = {"pane", "block",    "thread", "cell", "variable",
                                       "line", "matrices", "order",  NULL};
    static const char *const panes[] = {"source", "threads",  "memory",    "printf",
                                        "tiles",  "why",      "timeline",  "findings",
                                        "cost",   "pipeline", "fragments", NULL};
    static const char *const orders[] = {"physical", "logical", NULL};
    static const char *const paints[] = {"tiles", "values", "blocks", "warps", "threads", NULL};
    if (!ts_node_is_map(document, map, "a view", keys))
        return (ts_view){0};
    uint32_t pane = ts_node_word(document, ts_node_member(document, map, "pane"), panes);
    uint32_t paint = ts_node_word(document, ts_node_member(document, map, "matrices"), paints);
    return (ts_view){
        .matrices = paint == TS_NONE ? TS_PAINT_TILES : (ts_paint)paint,
        .is_logical = ts_node_word(document, ts_node_member(document, map, "order"), orders) == 1,
        .pane = pane == TS_NONE ? NULL : panes[pane],
        .block = read_expression(document, map, "block"),
        .thread = read_expression(document, map, "thread"),
        .cell = read_expression(document, map, "cell"),
        .line = ts_node_text(document, ts_node_member(document, map, "line"), NULL),
        .variable = ts_node_text(document, ts_node_member(document, map, "variable"), NULL),
    };
}

static ts_texts read_claims(ts_document *document, ts_node list)
{
    for (size_t index = 0; index < ts_node_item_count(document, list); index++)
        read_checked(document, ts_node_item(document, list, index), ts_expression_check);
    return ts_node_texts(document, list);
}

static ts_stop read_stop(ts_document *document, ts_node map)
{
    static const char *const keys[] = {"at",   "if",   "say",   "view", "ask", "answer",
                                       "task", "goal", "claim", "key",  NULL};
    ts_stop stop = {.line = ts_node_line(map)};
    if (!ts_node_is_map(document, map, "a stop", keys))
        return stop;
    ts_node at = ts_node_member(document, map, "at");
    if (at)
        stop.at = read_anchor(document, at);
    stop.condition = read_expression(document, map, "if");
    stop.say = read_template(document, map, "say");
    stop.view = read_view(document, ts_node_member(document, map, "view"));
    stop.ask = read_template(document, map, "ask");
    stop.answer = read_template(document, map, "answer");
    stop.task = read_template(document, map, "task");
    stop.goal = read_expression(document, map, "goal");
    stop.claims = read_claims(document, ts_node_member(document, map, "claim"));
    stop.is_key = ts_node_flag(document, ts_node_member(document, map, "key"), false);
    if (!at)
        ts_document_reject(document, map, "a stop needs 'at', its moment in the run");
    if (!stop.ask != !stop.answer)
        ts_document_reject(document, map, "'ask' and 'answer' go together");
    if (!stop.task != !stop.goal)
        ts_document_reject(document, map, "'task' and 'goal' go together");
    if (!stop.say && !stop.ask && !stop.task)
        ts_document_reject(document, map, "a stop needs 'say', 'ask' or 'task'");
    if (!stop.say)
        stop.say = "";
    return stop;
}

void ts_read_stops(ts_document *document, ts_node list, ts_variant *variant)
{
    size_t count = ts_node_item_count(document, list);
    if (count > MAX_STOPS) {
        ts_document_reject(document, list, "more than the limit of %d stops", MAX_STOPS);
        return;
    }
    ts_stop *stops = ts_arena_alloc(document->arena, count, sizeof *stops);
    for (size_t index = 0; index < count; index++)
        stops[index] = read_stop(document, ts_node_item(document, list, index));
    variant->stops = stops;
    variant->stop_count = (uint32_t)count;
}
