// Typed access to a YAML document, with errors that give the line and what is allowed there.
#ifndef TILESTEP_LESSON_DOCUMENT_H
#define TILESTEP_LESSON_DOCUMENT_H

#include <yaml.h>

#include "lesson/scenario.h"

// Aliases let a short file repeat a long list many times over, so lists are held to this.
#define TS_MAX_LIST_ITEMS 4096

// The first mistake is kept, and every function takes a NULL node as "not given". So a reader
// runs straight through and looks at `failed` once.
typedef struct ts_document {
    yaml_document_t yaml;
    const char *name;
    ts_arena *arena; // holds every text that is returned
    ts_error *error;
    size_t bytes_left; // of text that may still be copied
    bool failed;
} ts_document;

typedef const yaml_node_t *ts_node;

// Reads a file that is to be opened as a document.
bool ts_read_yaml(const char *path, ts_buffer *text, ts_error *error);

// Returns the root. Close the document unless that is NULL.
ts_node ts_document_open(ts_document *document, const char *text);
void ts_document_close(ts_document *document);

void ts_document_reject(ts_document *document, ts_node node, const char *format, ...) TS_PRINTF(3);
uint32_t ts_node_line(ts_node node);

// `keys` and `words` end with NULL; with no `keys`, any are allowed. `what` is "a stop" or such.
bool ts_node_is_map(ts_document *document, ts_node node, const char *what, const char *const *keys);
size_t ts_node_pair_count(ts_node map);
ts_node ts_node_key(ts_document *document, ts_node map, size_t index);
ts_node ts_node_value(ts_document *document, ts_node map, size_t index);
ts_node ts_node_member(ts_document *document, ts_node map, const char *key);

// Anything but a list counts as a list of one.
size_t ts_node_item_count(ts_document *document, ts_node list);
ts_node ts_node_item(ts_document *document, ts_node list, size_t index);

const char *ts_node_text(ts_document *document, ts_node node, const char *otherwise);
ts_texts ts_node_texts(ts_document *document, ts_node list);
uint32_t ts_node_number(ts_document *document, ts_node node, uint32_t least, uint32_t otherwise);
bool ts_node_flag(ts_document *document, ts_node node, bool otherwise);
// The index of the word, or TS_NONE if the node is not given.
uint32_t ts_node_word(ts_document *document, ts_node node, const char *const *words);

#define TS_LAUNCH_KEYS "kernel", "grid", "block", "shared", "cooperative", "args"
// Those keys and `steps`, over what `spec` has already.
void ts_read_job_spec(ts_document *document, ts_node map, ts_job_spec *spec);

// A variant's `stops`.
void ts_read_stops(ts_document *document, ts_node list, ts_variant *variant);

#endif
