// Typed access to a YAML document, with errors that give the line and what is allowed there.
#include "lesson/document.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_EXPANSION = 16, MAX_PAIRS = 256 };

static void reject_syntax(ts_document *document, const yaml_parser_t *parser, const char *text)
{
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR)
        for (size_t at = 0; at < parser->problem_offset && text[at]; at++)
            line += text[at] == '\n';
    ts_error_set(document->error, "%s:%zu: %s", document->name, line,
                 parser->problem ? parser->problem : "this is not YAML");
    if (parser->context)
        ts_error_set(document->error, "%s %s from line %zu", document->error->message,
                     parser->context, parser->context_mark.line + 1);
    if (parser->error != YAML_READER_ERROR)
        ts_error_set(document->error,
                     "%s\nIndent with spaces, and quote a text that holds \": \" or starts with a "
                     "bracket or @.",
                     document->error->message);
}

// libyaml's loader takes quadratic time over deep nesting, so that is refused beforehand.
static bool check_syntax(ts_document *document, const char *text)
{
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)text, strlen(text));
    bool sound = true;
    yaml_event_type_t type = YAML_NO_EVENT;
    for (int depth = 0; sound && type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        sound = yaml_parser_parse(&parser, &event);
        if (!sound) {
            reject_syntax(document, &parser, text);
            break;
        }
        type = event.type;
        depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
        if (depth > TS_MAX_NESTING)
            sound = ts_fail(document->error, "%s:%zu: nested deeper than the limit of %d",
                            document->name, event.start_mark.line + 1, TS_MAX_NESTING);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return sound;
}

ts_node ts_document_open(ts_document *document, const char *text)
{
    if (!check_syntax(document, text))
        return NULL;
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const yaml_char_t *)text, strlen(text));
    ts_node root = NULL;
    if (!yaml_parser_load(&parser, &document->yaml)) {
        reject_syntax(document, &parser, text);
    } else {
        root = yaml_document_get_root_node(&document->yaml);
        if (!root) {
            ts_error_set(document->error, "%s:1: the file is empty", document->name);
            ts_document_close(document);
        }
    }
    yaml_parser_delete(&parser);
    document->bytes_left = MAX_EXPANSION * TS_MAX_SCENARIO_BYTES;
    return root;
}

void ts_document_close(ts_document *document)
{
    yaml_document_delete(&document->yaml);
}

uint32_t ts_node_line(ts_node node)
{
    return (uint32_t)node->start_mark.line + 1;
}

void ts_document_reject(ts_document *document, ts_node node, const char *format, ...)
{
    if (document->failed)
        return;
    ts_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    ts_error_set(document->error, "%s:%u: %s", document->name, ts_node_line(node), message.data);
    free(message.data);
    document->failed = true;
}

static const char *scalar_of(ts_node node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static uint32_t index_of(const char *word, const char *const *words)
{
    for (uint32_t index = 0; words[index]; index++)
        if (!strcmp(words[index], word))
            return index;
    return TS_NONE;
}

static const char *joined(ts_document *document, const char *const *words)
{
    const char *text = words[0];
    while (*++words)
        text = ts_arena_format(document->arena, "%s, %s", text, *words);
    return text;
}

size_t ts_node_pair_count(ts_node map)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return 0;
    return (size_t)(map->data.mapping.pairs.top - map->data.mapping.pairs.start);
}

ts_node ts_node_key(ts_document *document, ts_node map, size_t index)
{
    return yaml_document_get_node(&document->yaml, map->data.mapping.pairs.start[index].key);
}

ts_node ts_node_value(ts_document *document, ts_node map, size_t index)
{
    return yaml_document_get_node(&document->yaml, map->data.mapping.pairs.start[index].value);
}

ts_node ts_node_member(ts_document *document, ts_node map, const char *key)
{
    for (size_t index = 0; index < ts_node_pair_count(map) && !document->failed; index++)
        if (!strcmp(scalar_of(ts_node_key(document, map, index)), key))
            return ts_node_value(document, map, index);
    return NULL;
}

bool ts_node_is_map(ts_document *document, ts_node node, const char *what, const char *const *keys)
{
    if (!node || document->failed)
        return false;
    if (node->type != YAML_MAPPING_NODE)
        ts_document_reject(document, node, "%s takes lines of the form KEY: VALUE%s%s", what,
                           keys ? "; the allowed keys are " : "",
                           keys ? joined(document, keys) : "");
    if (ts_node_pair_count(node) > MAX_PAIRS)
        ts_document_reject(document, node, "%s has more than the limit of %d keys", what,
                           MAX_PAIRS);
    for (size_t index = 0; index < ts_node_pair_count(node) && !document->failed; index++) {
        ts_node key = ts_node_key(document, node, index);
        const char *name = scalar_of(key);
        if (keys && index_of(name, keys) == TS_NONE)
            ts_document_reject(document, key, "%s has no key '%s'; the allowed keys are %s", what,
                               name, joined(document, keys));
        for (size_t earlier = 0; earlier < index; earlier++)
            if (!strcmp(name, scalar_of(ts_node_key(document, node, earlier))))
                ts_document_reject(document, key, "'%s' is given twice", name);
    }
    return !document->failed;
}

size_t ts_node_item_count(ts_document *document, ts_node list)
{
    if (!list || document->failed)
        return 0;
    if (list->type != YAML_SEQUENCE_NODE)
        return 1;
    size_t count = (size_t)(list->data.sequence.items.top - list->data.sequence.items.start);
    if (count <= TS_MAX_LIST_ITEMS)
        return count;
    ts_document_reject(document, list, "this list is longer than the limit of %d items",
                       TS_MAX_LIST_ITEMS);
    return 0;
}

ts_node ts_node_item(ts_document *document, ts_node list, size_t index)
{
    if (list->type != YAML_SEQUENCE_NODE)
        return list;
    return yaml_document_get_node(&document->yaml, list->data.sequence.items.start[index]);
}

const char *ts_node_text(ts_document *document, ts_node node, const char *otherwise)
{
    if (!node || document->failed)
        return otherwise;
    if (node->type != YAML_SCALAR_NODE) {
        ts_document_reject(document, node,
                           "a text belongs here; quote it if it starts with a bracket or holds "
                           "\": \"");
        return otherwise;
    }
    size_t size = strlen(scalar_of(node)), cost = size + sizeof(max_align_t);
    if (cost > document->bytes_left) {
        ts_document_reject(document, node, "aliases make this file larger than the limit of %d MiB",
                           MAX_EXPANSION);
        return otherwise;
    }
    document->bytes_left -= cost;
    while (size && isspace((unsigned char)scalar_of(node)[size - 1]))
        size--;
    return ts_arena_copy(document->arena, scalar_of(node), size);
}

ts_texts ts_node_texts(ts_document *document, ts_node list)
{
    size_t count = ts_node_item_count(document, list);
    const char **items = ts_arena_alloc(document->arena, count, sizeof *items);
    for (size_t index = 0; index < count; index++)
        items[index] = ts_node_text(document, ts_node_item(document, list, index), "");
    return (ts_texts){items, count};
}

uint32_t ts_node_number(ts_document *document, ts_node node, uint32_t least, uint32_t otherwise)
{
    if (!node)
        return otherwise;
    char *end;
    unsigned long long number = strtoull(scalar_of(node), &end, 10);
    if (isdigit((unsigned char)*scalar_of(node)) && !*end && number >= least && number <= INT32_MAX)
        return (uint32_t)number;
    ts_document_reject(document, node, "a whole number from %u up belongs here, not '%s'", least,
                       scalar_of(node));
    return otherwise;
}

uint32_t ts_node_word(ts_document *document, ts_node node, const char *const *words)
{
    uint32_t index = node ? index_of(scalar_of(node), words) : TS_NONE;
    if (node && index == TS_NONE && !document->failed)
        ts_document_reject(document, node, "'%s' is not one of %s", scalar_of(node),
                           joined(document, words));
    return index;
}

bool ts_node_flag(ts_document *document, ts_node node, bool otherwise)
{
    static const char *const words[] = {"false", "true", "no", "yes", NULL};
    for (uint32_t index = 0; node && words[index]; index++)
        if (!strcasecmp(scalar_of(node), words[index]))
            return index % 2;
    if (node)
        ts_document_reject(document, node, "true or false belongs here, not '%s'", scalar_of(node));
    return otherwise;
}

bool ts_read_yaml(const char *path, ts_buffer *text, ts_error *error)
{
    return ts_read_file(path, TS_MAX_SCENARIO_BYTES, text, error) &&
           (strlen(text->data) == text->size ||
            ts_fail(error, "%s:1: this is not UTF-8 text; save it as UTF-8", path));
}
