// The current thread's calls, inlined ones included, and stepping over and out of them.
#include <stdlib.h>

#include "explorer/features/findings.h"
#include "explorer/panes/panes.h"

enum { LONGEST_NAME = 32 };

typedef struct frame {
    const char *name;
    ts_location line; // at which it stands
    bool is_inlined;
} frame;

typedef TS_VECTOR(frame) call_stack;

// The innermost comes first.
static void read_stack(explorer *app, call_stack *stack)
{
    const ts_module *module = app->module;
    stack->count = 0;
    for (uint32_t level = 0, site;
         (site = ts_timeline_frame_site(app->timeline, app->view.block, app->view.thread, level)) !=
         TS_NONE;
         level++) {
        ts_location line = module->sites[site].location;
        for (const ts_inlined_call *call =
                 module->instructions[module->sites[site].instruction].inlined;
             call; call = call->outer) {
            TS_PUSH(*stack, (frame){call->name, line, true});
            line = call->call;
        }
        TS_PUSH(*stack,
                (frame){module->functions[module->sites[site].function].source_name, line, false});
    }
}

static const char *file_name(const explorer *app, ts_location line)
{
    const char *path = app->module->sources[line.source].path, *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void draw_stack(explorer *app, area body, area caption)
{
    call_stack stack = {0};
    read_stack(app, &stack);
    draw_format(caption, 0, 0, ROLE_TEXT, " b%u t%u, innermost first ", app->view.block,
                app->view.thread);
    if (!stack.count)
        draw_text(body, 1, 0, ROLE_TEXT, "This thread has not started yet.");
    int name_width = 0, place_width = 0;
    for (size_t i = 0; i < stack.count; i++) {
        name_width = TS_MAX(name_width, TS_MIN(text_width(stack.items[i].name), LONGEST_NAME));
        place_width = TS_MAX(place_width, text_width(file_name(app, stack.items[i].line)));
    }
    size_t first = (size_t)page_start(app->view.row, (int64_t)stack.count, body.height);
    for (size_t i = first; i < TS_MIN(stack.count, first + (size_t)body.height); i++) {
        const frame *each = &stack.items[i];
        area row = list_row(app, body, i, stack.count);
        draw_fitted(area_part(row, 2, 0, name_width, 1), 0, 0, ROLE_STRONG, each->name);
        int x = draw_format(row, name_width + 3, 0, ROLE_FAINT, "%8s",
                            each->is_inlined ? "inlined " : "");
        if (each->line.line)
            draw_format(row, x, 0, ROLE_TEXT, "%s:%u", file_name(app, each->line), each->line.line);
        draw_source_line(app, row, x + place_width + (int)sizeof ":1234", 0, each->line);
    }
    draw_scroll_marks(caption, first > 0, first + (size_t)body.height < stack.count);
    free(stack.items);
}

static void move_in_stack(explorer *app, int across, int down)
{
    (void)across;
    call_stack stack = {0};
    read_stack(app, &stack);
    explorer_move_row(app, down, stack.count);
    free(stack.items);
}

static void show_frame(explorer *app)
{
    call_stack stack = {0};
    read_stack(app, &stack);
    if (app->view.row < stack.count)
        app->view.line = stack.items[app->view.row].line;
    free(stack.items);
    explorer_show_overlay(app, NULL);
}

static const pane stack_pane = {"calls",    "Calls",       PANE_PAGE,
                                draw_stack, move_in_stack, .choose = show_frame};

static void show_stack(explorer *app, const request *asked)
{
    (void)asked;
    explorer_show_overlay(app, &stack_pane);
}

static void choose_frame(explorer *app, const request *asked)
{
    (void)asked;
    show_frame(app);
}

enum { OVER, OUT };

// The rest of a line after its call has returned belongs to the step over it.
static uint64_t next_stop(explorer *app, int how, call_stack *stack)
{
    size_t depth = stack->count;
    ts_location line = depth ? stack->items[0].line : (ts_location){0};
    ts_search search = {false, app->view.block, app->view.thread,
                        .kinds = 1U << TS_EVENT_LINE | (how == OUT ? 1U << TS_EVENT_RETURN : 0)};
    bool has_called = false;
    uint64_t step = app->view.step;
    while ((step = ts_timeline_find(app->timeline, step, &search)) != TS_NO_STEP && depth) {
        ts_timeline_seek(app->timeline, step);
        read_stack(app, stack);
        if (stack->count < depth || (how == OVER && stack->count == depth &&
                                     (!has_called || stack->items[0].line.line != line.line)))
            break;
        has_called = stack->count > depth;
    }
    ts_timeline_seek(app->timeline, app->view.step);
    return step;
}

static void step_past(explorer *app, const request *asked)
{
    call_stack stack = {0};
    read_stack(app, &stack);
    bool is_in_kernel = asked->preset == OUT && stack.count < 2;
    uint64_t step = is_in_kernel ? TS_NO_STEP : next_stop(app, asked->preset, &stack);
    free(stack.items);
    if (step != TS_NO_STEP) {
        explorer_select_thread(app, app->view.block, app->view.thread);
        explorer_go(app, step);
    } else {
        explorer_say(app, ROLE_FAINT, "Thread %u %s.", app->view.thread,
                     is_in_kernel ? "is in no call" : "runs no further line");
    }
}

static bool is_in_call(explorer *app)
{
    ts_thread thread = ts_timeline_thread(app->timeline, app->view.block, app->view.thread);
    return thread.depth > 1 ||
           (thread.site != TS_NONE &&
            app->module->instructions[app->module->sites[thread.site].instruction].inlined);
}

static const action actions[] = {
    {"step-over", "; F10", "its next line, over calls", step_past, .preset = OVER},
    {"step-out", "^", NULL, step_past, OUT, .hint = "^ out", .rank = 45, .when = is_in_call},
    {"step-out", "^", "out of its function", step_past, .preset = OUT},
    {"calls", "U", NULL, show_stack, .hint = "U calls", .rank = 46, .when = is_in_call},
    {"calls", "U", "its call stack", .run = show_stack},
    {"show-frame", "Enter", NULL, choose_frame, .hint = "enter show the line",
     .only_in = &stack_pane},
};

static const pane *const panes[] = {&stack_pane, NULL};

const feature call_stack_feature = {"Stepping", FEATURE_ACTIONS(actions), .panes = panes};
