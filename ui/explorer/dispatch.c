// Keys, clicks and prompts become requests, and requests run actions.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/state.h"

enum { LONGEST_PROMPT = 500, UTF8_CONTINUATION_MASK = 0xc0, UTF8_CONTINUATION = 0x80 };

static const action *available_action(explorer *app, const char *name)
{
    for (size_t i = 0; i < feature_count; i++)
        for (size_t j = 0; j < features[i]->action_count; j++) {
            const action *row = &features[i]->actions[j];
            if (strcmp(row->name, name) == 0 && action_is_available(app, row))
                return row;
        }
    return NULL;
}

bool explorer_request(explorer *app, request asked)
{
    const action *row = available_action(app, asked.action);
    if (!row)
        return false;
    asked.preset = row->preset;
    ts_buffer_clear(&app->message);
    for (size_t i = 0; i < feature_count; i++)
        if (features[i]->intercept && features[i]->intercept(app, &asked))
            return true;
    row->run(app, &asked);
    for (size_t i = 0; i < feature_count; i++)
        if (features[i]->after_action)
            features[i]->after_action(app, &asked);
    return true;
}

bool explorer_do(explorer *app, const char *name)
{
    return explorer_request(app, (request){.action = name});
}

void explorer_say(explorer *app, style look, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_clear(&app->message);
    ts_buffer_vprintf(&app->message, format, arguments);
    va_end(arguments);
    app->message_look = look;
    app->message_is_aside = false;
}

void explorer_prompt(explorer *app, const char *label, const char *action_name)
{
    app->prompt.action = action_name;
    ts_buffer_clear(&app->prompt.text);
    ts_buffer_clear(&app->prompt.label);
    ts_buffer_printf(&app->prompt.label, "%s", label);
}

static void erase_character(ts_buffer *text)
{
    while (text->size) {
        unsigned char last = (unsigned char)text->data[--text->size];
        text->data[text->size] = '\0';
        if ((last & UTF8_CONTINUATION_MASK) != UTF8_CONTINUATION)
            break;
    }
}

static void edit_prompt(explorer *app, const input_event *event)
{
    ts_buffer *text = &app->prompt.text;
    if (strcmp(event->key, "Enter") == 0) {
        char *line = ts_copy_text(ts_buffer_text(text)); // the action may open another prompt
        request asked = {.action = app->prompt.action, .text = line};
        app->prompt.action = NULL;
        explorer_request(app, asked);
        free(line);
    } else if (strcmp(event->key, "Escape") == 0 || strcmp(event->key, "C-c") == 0) {
        app->prompt.action = NULL;
    } else if (strcmp(event->key, "Backspace") == 0 || strcmp(event->key, "C-h") == 0) {
        erase_character(text);
    } else if (strcmp(event->key, "C-u") == 0) {
        ts_buffer_clear(text);
    } else if (text->size < LONGEST_PROMPT) {
        ts_buffer_printf(text, "%s", event->typed);
    }
}

static void press(explorer *app, const input_event *event)
{
    if (app->prompt.action) {
        edit_prompt(app, event);
        return;
    }
    snprintf(app->last_key, sizeof app->last_key, "%s", event->key);
    const action *row = action_for_key(app, event->key);
    if (row)
        explorer_request(app, (request){.action = row->name, .key = event->key});
}

static void focus_under_pointer(explorer *app, const input_event *event)
{
    for (size_t i = 0; i < app->placed.count && !app->view.overlay; i++) {
        const placed_pane *placed = &app->placed.items[i];
        if (area_holds(placed->whole, event->x, event->y) && placed->which != app->view.focus)
            explorer_request(app, (request){.action = "focus", .text = placed->which->name});
    }
}

static void click(explorer *app, const input_event *event)
{
    for (size_t i = app->page.hotspots.count; i-- > 0;) {
        hotspot spot = app->page.hotspots.items[i];
        if (!area_holds(spot.place, event->x, event->y))
            continue;
        // Dragging scrubs the timeline; anywhere else it would repeat a click.
        if (event->kind == INPUT_CLICK || strcmp(spot.click.action, "seek") == 0)
            explorer_request(app, spot.click);
        return;
    }
}

void explorer_input(explorer *app, const input_event *event)
{
    if (event->kind == INPUT_KEY) {
        press(app, event);
        return;
    }
    app->prompt.action = NULL;
    app->last_key[0] = '\0';
    if (event->kind != INPUT_DRAG)
        focus_under_pointer(app, event);
    if (event->kind == INPUT_WHEEL_UP || event->kind == INPUT_WHEEL_DOWN)
        explorer_do(app, event->kind == INPUT_WHEEL_UP ? "up" : "down");
    else
        click(app, event);
}
