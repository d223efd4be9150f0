// The page gets the canvas as data: page.js only puts each piece of a row at its place.
#include "explorer/export/page.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/output.h"
#include "explorer/export/export.h"
#include "explorer/export/page_parts.h"
#include "explorer/export/picture.h"

enum { LAST_ASCII = 0x7f };

// Adds an item to one of the page's arrays unless it is there, and returns its number. Frees it.
static uint32_t stored(web_page *page, ts_buffer item, ts_buffer *array, uint32_t *count)
{
    uint32_t number = ts_names_get(&page->known, item.data, item.size);
    if (number == TS_NONE) {
        number = (*count)++;
        ts_names_set(&page->known, ts_arena_copy(&page->arena, item.data, item.size), item.size,
                     number);
        ts_buffer_printf(array, "%s%s", number ? "," : "", item.data);
    }
    free(item.data);
    return number;
}

static uint32_t look_number(web_page *page, const canvas_cell *cell)
{
    appearance look = cell_appearance(cell, picture_theme(page->palette));
    ts_buffer json = {0};
    ts_json_open(&json, NULL, '{');
    ts_json_number(&json, "ink", picture_colour(look, true));
    ts_json_number(&json, "paper", picture_colour(look, false));
    ts_json_bool(&json, "bold", look.attributes & STYLE_BOLD);
    ts_json_bool(&json, "dim", look.attributes & STYLE_DIM);
    ts_json_bool(&json, "underline", look.attributes & STYLE_UNDERLINE);
    ts_json_close(&json, '}');
    return stored(page, json, &page->looks, &page->look_count);
}

// A piece is ASCII, or else one character repeated: other fonts may lend those, in other widths.
static bool continues(const canvas_cell *first, const canvas_cell *next)
{
    if (!next->width)
        return true;
    return next->look == first->look &&
           (first->character <= LAST_ASCII ? next->character <= LAST_ASCII
                                           : next->character == first->character);
}

// For each piece: its look, its columns and its text.
static uint32_t row_number(web_page *page, const canvas *screen, int y)
{
    ts_buffer json = {0}, text = {0};
    ts_json_open(&json, NULL, '[');
    for (int x = 0, end = 0; x < screen->width; x = end) {
        const canvas_cell *first = canvas_at(screen, x, y);
        ts_buffer_clear(&text);
        for (; end < screen->width && continues(first, canvas_at(screen, end, y)); end++)
            canvas_cell_text(canvas_at(screen, end, y), &text);
        ts_json_number(&json, NULL, look_number(page, first));
        ts_json_signed(&json, NULL, end - x);
        ts_json_text(&json, NULL, text.data);
    }
    ts_json_close(&json, ']');
    free(text.data);
    return stored(page, json, &page->rows, &page->row_count);
}

void page_chapter(web_page *page, const char *name, const char *lesson, const char *title)
{
    ts_json_open(&page->chapters, NULL, '{');
    ts_json_text(&page->chapters, "name", name);
    ts_json_text(&page->chapters, "lesson", lesson);
    ts_json_text(&page->chapters, "title", title);
    ts_json_number(&page->chapters, "first", page->frame_count);
    ts_json_close(&page->chapters, '}');
}

void page_frame(web_page *page, const played_frame *frame)
{
    ts_buffer *json = &page->frames;
    page->frame_count++;
    ts_json_open(json, NULL, '{');
    ts_json_real(json, "time", round(frame->time * 1e2) / 1e2);
    ts_json_text(json, "anchor", frame->anchor);
    if (*frame->marker)
        ts_json_text(json, "marker", frame->marker);
    if (*frame->words)
        ts_json_text(json, "words", frame->words);
    ts_json_open(json, "rows", '[');
    // The bottom bar offers keys that only the explorer has.
    for (int y = 0; y < frame->page->height - 1; y++)
        ts_json_number(json, NULL, row_number(page, frame->page, y));
    ts_json_close(json, ']');
    ts_json_close(json, '}');
}

size_t page_size(const web_page *page)
{
    return page->rows.size + page->frames.size;
}

static void add_array(ts_buffer *json, const char *name, ts_buffer items)
{
    ts_json_next(json, name);
    ts_buffer_printf(json, "[%s]", ts_buffer_text(&items));
    free(items.data);
}

static void add_markup_text(ts_buffer *html, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            ts_buffer_printf(html, "&#%d;", *text);
        else
            ts_buffer_add(html, text, 1);
}

static void add_head(const char *title, const theme *palette, ts_buffer *html)
{
    appearance text = theme_look(picture_theme(palette), ROLE_TEXT, THEME_COLOURS);
    appearance key = theme_look(picture_theme(palette), ROLE_KEY, THEME_COLOURS);
    ts_buffer_printf(html, TS_PAGE_START
                     "<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                     "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
    add_markup_text(html, title);
    ts_buffer_printf(html,
                     "</title>\n<style>\n:root { --ink: #%06x; --paper: #%06x; --accent: #%06x }\n"
                     "%s</style>\n",
                     picture_colour(text, true), picture_colour(text, false),
                     picture_colour(key, true), page_css);
}

void page_end(web_page *page, const char *title, double seconds, ts_buffer *html)
{
    ts_buffer json = {0};
    ts_json_open(&json, NULL, '{');
    ts_json_real(&json, "seconds", seconds);
    add_array(&json, "looks", page->looks);
    add_array(&json, "rows", page->rows);
    add_array(&json, "chapters", page->chapters);
    add_array(&json, "frames", page->frames);
    ts_json_close(&json, '}');
    add_head(title, page->palette, html);
    ts_buffer_printf(html, "%s<script type=\"application/json\" id=\"lesson\">", page_html);
    // Only a '<' can end the element or change how it is parsed.
    for (const char *rest = json.data; *rest;) {
        size_t safe = strcspn(rest, "<");
        ts_buffer_add(html, rest, safe);
        ts_buffer_printf(html, "%s", rest[safe] ? "\\u003c" : "");
        rest += safe + (rest[safe] != '\0');
    }
    ts_buffer_printf(html, "</script>\n<script>\n%s</script>\n</html>\n", page_js);
    free(json.data);
    ts_names_free(&page->known);
    ts_arena_free(&page->arena);
}

static void add_element(ts_buffer *html, const char *before, const char *text, const char *after)
{
    ts_buffer_printf(html, "%s", before);
    add_markup_text(html, text);
    ts_buffer_printf(html, "%s", after);
}

static void add_link(ts_buffer *html, const ts_scenario *lesson)
{
    ts_buffer_printf(html, "<p><a href=\"");
    for (const char *letter = lesson->name; *letter; letter++)
        ts_buffer_printf(html, isalnum((unsigned char)*letter) || *letter == '-' ? "%c" : "%%%02X",
                         (unsigned char)*letter);
    add_element(html, ".html\">", lesson->title, "</a><br>");
    add_element(html, "", lesson->summary, "</p>\n");
}

void export_index(const export_options *options, ts_buffer *html)
{
    const theme *wanted = options->view.theme ? theme_named(options->view.theme) : NULL;
    add_head("Lessons", wanted ? wanted : &terminal_theme, html);
    ts_buffer_printf(html, "<main class=\"index\">\n<h1>Lessons</h1>\n");
    const char *topic = "";
    for (size_t i = 0; i < options->target_count; i++) {
        const ts_target *target = options->targets[i];
        if (target->variant != target->scenario->variants)
            continue;
        if (strcmp(target->scenario->topic, topic) != 0)
            add_element(html, "<h2>", target->scenario->topic, "</h2>\n");
        topic = target->scenario->topic;
        add_link(html, target->scenario);
    }
    ts_buffer_printf(html, "</main>\n</html>\n");
}
