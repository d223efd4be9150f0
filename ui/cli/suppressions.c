#include "cli/suppressions.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/output.h"
#include "base/paths.h"
#include "cli/command.h"
#include "lesson/document.h"

#define HEADING "# Findings that `tilestep check --suppressions` accepts.\n"

static const char *const *kind_names(void)
{
    static const char *names[TS_FINDING_KIND_COUNT + 1];
    for (ts_finding_kind kind = 0; kind < TS_FINDING_KIND_COUNT; kind++)
        names[kind] = ts_finding_kind_name(kind);
    return names;
}

static bool unknown_kind(const char *name, ts_error *error)
{
    ts_error_set(error, "--accept: no finding is of kind '%s'. The kinds are:", name);
    for (const char *const *kind = kind_names(); *kind; kind++)
        ts_error_set(error, "%s %s", error->message, *kind);
    return false;
}

bool suppressions_add_option(suppressions *all, const char *given, ts_error *error)
{
    char *kind = ts_arena_copy(&all->arena, given, strlen(given));
    char *file = strchr(kind, ':'), *line = strrchr(kind, ':');
    suppression added = {0};
    if (file) {
        char *end;
        unsigned long number = strtoul(line + 1, &end, 10);
        if (file == line || *end || !number || number > UINT32_MAX)
            return ts_fail(error, "--accept takes KIND or KIND:FILE:LINE, not '%s'", given);
        *file = *line = '\0';
        added = (suppression){.file = file + 1, .line = (uint32_t)number};
    }
    added.kind = ts_finding_kind_named(kind);
    if (added.kind == TS_FINDING_KIND_COUNT)
        return unknown_kind(kind, error);
    TS_PUSH(all->known, added);
    return true;
}

static void read_entry(suppressions *all, ts_document *document, ts_node node)
{
    static const char *const keys[] = {"kind", "file", "line", "kernel", "code", "why", NULL};
    if (!ts_node_is_map(document, node, "a suppression", keys))
        return;
    uint32_t kind = ts_node_word(document, ts_node_member(document, node, "kind"), kind_names());
    suppression entry = {
        .kind = kind == TS_NONE ? TS_FINDING_KIND_COUNT : kind,
        .file = ts_node_text(document, ts_node_member(document, node, "file"), NULL),
        .kernel = ts_node_text(document, ts_node_member(document, node, "kernel"), NULL),
        .code = ts_node_text(document, ts_node_member(document, node, "code"), NULL),
        .line = ts_node_number(document, ts_node_member(document, node, "line"), 1, 0),
        .origin = {document->name, "", ts_node_line(node)}};
    if (kind == TS_NONE && !entry.file && !entry.kernel && !entry.code)
        ts_document_reject(document, node, "a suppression needs a kind, file, kernel or code");
    TS_PUSH(all->known, entry);
}

static bool has_only_comments(const char *text)
{
    for (; *(text += strspn(text, " \t\r\n")) == '#'; text += strcspn(text, "\r\n"))
        continue;
    return !*text;
}

bool suppressions_read(suppressions *all, const char *path, ts_error *error)
{
    ts_buffer text = {0};
    ts_document document = {.name = path, .arena = &all->arena, .error = error};
    bool is_read = ts_read_file(path, TS_MAX_SCENARIO_BYTES, &text, error);
    if (is_read && strlen(text.data) != text.size)
        is_read = ts_fail(error, "%s is no UTF-8 text; save it as that", path);
    if (is_read && !has_only_comments(ts_without_bom(text.data))) {
        ts_node root = ts_document_open(&document, ts_without_bom(text.data));
        if (root && root->type != YAML_SEQUENCE_NODE)
            ts_document_reject(&document, root, "suppressions are a list; start each with \"- \"");
        for (size_t i = 0; !document.failed && i < ts_node_item_count(&document, root); i++)
            read_entry(all, &document, ts_node_item(&document, root, i));
        is_read = root && !document.failed;
        if (root)
            ts_document_close(&document);
    }
    free(text.data);
    return is_read;
}

static bool ends_with_path(const char *path, const char *pattern)
{
    for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL)
        if (!strcmp(pattern, at) || !fnmatch(pattern, at, 0))
            return true;
    return false;
}

static bool is_same_code(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (isspace((unsigned char)*a))
            a++;
        while (isspace((unsigned char)*b))
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

// Either path may leave out leading folders.
static bool is_at(const suppression *known, const ts_place *place)
{
    return (!known->line || known->line == place->line) &&
           (!known->code || is_same_code(known->code, place->text)) &&
           (!known->file || ends_with_path(place->file, known->file) ||
            ends_with_path(known->file, place->file));
}

static const char *template_name(const char *kernel, ts_arena *arena)
{
    return ts_arena_copy(arena, kernel, strcspn(kernel, "<"));
}

static bool matches(const suppression *known, const ts_finding *finding, const char *template)
{
    bool is_there = !known->file && !known->code && !known->line;
    for (uint32_t i = 0; !is_there && i < finding->location_count; i++)
        is_there = is_at(known, &finding->locations[i]);
    return is_there && (known->kind == TS_FINDING_KIND_COUNT || known->kind == finding->kind) &&
           (!known->kernel || !fnmatch(known->kernel, finding->kernel, 0) ||
            !fnmatch(known->kernel, template, 0));
}

// A line's text finds it again after edits above it, as its number would not.
static void want(suppressions *all, const ts_finding *finding, const char *template)
{
    for (size_t i = 0; i < all->wanted.count; i++)
        if (matches(&all->wanted.items[i], finding, template))
            return;
    const ts_place *place = &finding->locations[0];
    suppression entry = {finding->kind, .kernel = *template ? template : NULL};
    if (finding->location_count) {
        const char *file = place->file, *code = place->text + strspn(place->text, " \t");
        while (!strncmp(file, "../", strlen("../")))
            file += strlen("../");
        entry.file = ts_arena_format(&all->arena, "%s", file);
        entry.code = *code ? ts_arena_copy(&all->arena, code, strcspn(code, "\r")) : NULL;
        entry.line = *code ? 0 : place->line;
    }
    entry.origin.text = ts_arena_format(&all->arena, "%s", finding->message);
    TS_PUSH(all->wanted, entry);
}

bool suppressions_accept(void *context, const ts_finding *finding)
{
    suppressions *all = context;
    const char *template = template_name(finding->kernel, &all->arena);
    for (suppression *known = all->known.items; known < all->known.items + all->known.count;
         known++) {
        if (matches(known, finding, template)) {
            known->hidden += finding->count;
            return true;
        }
    }
    if (finding->severity >= all->least_wanted)
        want(all, finding, template);
    return false;
}

// A string of JSON's is one of YAML's.
static void add_member(ts_buffer *text, const char *key, const char *value)
{
    if (!value)
        return;
    ts_buffer_printf(text, "  %s: ", key);
    ts_json_text(text, NULL, value);
    ts_buffer_printf(text, "\n");
}

bool suppressions_write(const suppressions *all, const char *path, ts_error *error)
{
    ts_buffer text = {0};
    if (ts_is_file(path) && !ts_read_file(path, TS_MAX_SCENARIO_BYTES, &text, error))
        return false;
    ts_buffer_printf(&text,
                     !text.size                         ? HEADING
                     : text.data[text.size - 1] == '\n' ? "%s"
                                                        : "%s\n",
                     "");
    for (const suppression *entry = all->wanted.items;
         entry < all->wanted.items + all->wanted.count; entry++) {
        ts_buffer_printf(&text, "\n- kind: %s\n", ts_finding_kind_name(entry->kind));
        add_member(&text, "file", entry->file);
        add_member(&text, "kernel", entry->kernel);
        add_member(&text, "code", entry->code);
        if (entry->line)
            ts_buffer_printf(&text, "  line: %u\n", entry->line);
        add_member(&text, "why", entry->origin.text);
    }
    bool written = ts_write_output(path, TS_OUTPUT_EXTENDED, text.data, text.size, error);
    if (written)
        cli_say("%s has %zu new suppression%s", path, all->wanted.count,
                all->wanted.count == 1 ? "" : "s");
    free(text.data);
    return written;
}

void suppressions_free(suppressions *all)
{
    free(all->known.items);
    free(all->wanted.items);
    ts_arena_free(&all->arena);
}
