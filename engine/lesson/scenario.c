// Reads a scenario file, all but its stops.
#include <ctype.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "check/check.h"
#include "lesson/document.h"

enum { MAX_VARIANTS = 64, DEFAULT_POSITION = 1000 };

// Given at the top of the file, these hold for every variant that does not give its own.
#define INHERITED_KEYS                                                                             \
    "source", "define", "optimize", "arch", TS_LAUNCH_KEYS, "steps", "findings", "outcomes",       \
        "shows", "stops"

static const char *const scenario_keys[] = {"format",   "title",        "summary",  "topic",
                                            "position", INHERITED_KEYS, "variants", NULL};
static const char *const variant_keys[] = {"name", "title", INHERITED_KEYS, NULL};

#define KIND_TEXT(name, text) text,
static const char *const finding_kinds[] = {TS_FINDING_KINDS(KIND_TEXT) NULL};

static ts_texts read_kinds(ts_document *document, ts_node list)
{
    for (size_t index = 0; index < ts_node_item_count(document, list); index++)
        ts_node_word(document, ts_node_item(document, list, index), finding_kinds);
    return ts_node_texts(document, list);
}

static void read_findings(ts_document *document, ts_node node, ts_variant *variant)
{
    static const char *const keys[] = {"required", "possible", NULL};
    if (!node)
        return;
    variant->states_findings = true;
    variant->possible_findings = (ts_texts){0};
    if (node->type != YAML_MAPPING_NODE) {
        variant->required_findings = read_kinds(document, node);
    } else if (ts_node_is_map(document, node, "findings", keys)) {
        variant->required_findings =
            read_kinds(document, ts_node_member(document, node, "required"));
        variant->possible_findings =
            read_kinds(document, ts_node_member(document, node, "possible"));
    }
}

static void read_arch(ts_document *document, ts_node node, ts_variant *variant)
{
    const char *text = ts_node_text(document, node, NULL);
    if (!text)
        return;
    char *end = NULL;
    variant->arch = strncmp(text, "sm_", 3) ? 0 : (uint32_t)strtoul(text + 3, &end, 10);
    variant->is_arch_exact = variant->arch && *end == 'a';
    if (!variant->arch || end[variant->is_arch_exact])
        ts_document_reject(document, node, "'arch' is a name such as sm_80 or sm_90a");
}

static void read_inherited(ts_document *document, ts_node map, ts_variant *variant)
{
    static const char *const outcome_words[] = {"one", "several", NULL};
    ts_node define = ts_node_member(document, map, "define");
    ts_node stops = ts_node_member(document, map, "stops");
    uint32_t outcomes =
        ts_node_word(document, ts_node_member(document, map, "outcomes"), outcome_words);
    variant->source =
        ts_node_text(document, ts_node_member(document, map, "source"), variant->source);
    if (define)
        variant->defines = ts_node_texts(document, define);
    variant->optimize =
        ts_node_flag(document, ts_node_member(document, map, "optimize"), variant->optimize);
    read_arch(document, ts_node_member(document, map, "arch"), variant);
    ts_read_job_spec(document, map, &variant->spec);
    read_findings(document, ts_node_member(document, map, "findings"), variant);
    if (outcomes != TS_NONE)
        variant->outcomes = outcomes ? TS_OUTCOMES_SEVERAL : TS_OUTCOMES_ONE;
    variant->shows = ts_node_text(document, ts_node_member(document, map, "shows"), variant->shows);
    if (stops)
        ts_read_stops(document, stops, variant);
}

// A variant's name becomes part of a file's.
static bool is_plain_name(const char *name)
{
    for (const char *next = name; *next; next++)
        if (!isalnum((unsigned char)*next) && !strchr("-_", *next))
            return false;
    return *name;
}

static void read_variant(ts_document *document, ts_node map, ts_variant *variant)
{
    if (!ts_node_is_map(document, map, "a variant", variant_keys))
        return;
    variant->name = ts_node_text(document, ts_node_member(document, map, "name"), "");
    variant->title = ts_node_text(document, ts_node_member(document, map, "title"), variant->name);
    if (!is_plain_name(variant->name))
        ts_document_reject(document, map, "a variant needs a name of letters, digits, - and _");
    read_inherited(document, map, variant);
}

static void read_variants(ts_document *document, ts_node root, ts_scenario *scenario)
{
    ts_variant common = {.name = "default", .title = scenario->title};
    common.spec.folder = scenario->folder;
    read_inherited(document, root, &common);
    ts_node list = ts_node_member(document, root, "variants");
    size_t listed = ts_node_item_count(document, list), count = TS_MAX(listed, 1);
    if (count > MAX_VARIANTS)
        ts_document_reject(document, list, "more than the limit of %d variants", MAX_VARIANTS);
    ts_variant *variants = ts_arena_alloc(document->arena, count, sizeof *variants);
    for (size_t index = 0; index < count && !document->failed; index++) {
        ts_node node = listed ? ts_node_item(document, list, index) : root;
        variants[index] = common;
        if (listed)
            read_variant(document, node, &variants[index]);
        if (!variants[index].source)
            ts_document_reject(document, node, "'source', the kernel's file, is missing");
        for (size_t earlier = 0; earlier < index; earlier++)
            if (!strcmp(variants[earlier].name, variants[index].name))
                ts_document_reject(document, node, "two variants are named '%s'",
                                   variants[index].name);
    }
    scenario->variants = variants;
    scenario->variant_count = (uint32_t)count;
}

static void read_scenario(ts_document *document, ts_node root, ts_scenario *scenario)
{
    // The format comes first, because a newer one may have keys that are unknown here.
    ts_node format = ts_node_member(document, root, "format");
    if (ts_node_number(document, format, 1, 1) > TS_SCENARIO_FORMAT)
        ts_document_reject(document, format,
                           "this scenario is for a newer tilestep; this one reads format %d",
                           TS_SCENARIO_FORMAT);
    if (!ts_node_is_map(document, root, "a scenario", scenario_keys))
        return;
    if (!format)
        ts_document_reject(document, root, "a scenario starts with 'format: %d'",
                           TS_SCENARIO_FORMAT);
    scenario->title =
        ts_node_text(document, ts_node_member(document, root, "title"), scenario->name);
    scenario->summary = ts_node_text(document, ts_node_member(document, root, "summary"), "");
    scenario->topic = ts_node_text(document, ts_node_member(document, root, "topic"), "");
    scenario->position =
        ts_node_number(document, ts_node_member(document, root, "position"), 0, DEFAULT_POSITION);
    read_variants(document, root, scenario);
}

static ts_scenario *parse(const char *path, const char *text, bool is_on_disk, ts_error *error)
{
    ts_scenario *scenario = ts_alloc(1, sizeof *scenario);
    ts_arena *arena = &scenario->arena;
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    const char *dot = strrchr(file, '.');
    scenario->name = ts_arena_copy(arena, file, dot ? (size_t)(dot - file) : strlen(file));
    scenario->text = ts_arena_copy(arena, text, strlen(text));
    if (is_on_disk)
        scenario->folder =
            ts_arena_format(arena, "%s", dirname(ts_arena_format(arena, "%s", path)));
    ts_document document = {.name = path, .arena = arena, .error = error};
    ts_node root = ts_document_open(&document, text);
    if (root) {
        read_scenario(&document, root, scenario);
        ts_document_close(&document);
    }
    if (root && !document.failed)
        return scenario;
    ts_scenario_free(scenario);
    return NULL;
}

ts_scenario *ts_scenario_parse(const char *name, const char *text, ts_error *error)
{
    if (strlen(text) <= TS_MAX_SCENARIO_BYTES)
        return parse(name, text, false, error);
    ts_error_set(error, "%s is larger than the limit of %llu bytes", name, TS_MAX_SCENARIO_BYTES);
    return NULL;
}

ts_scenario *ts_scenario_read(const char *path, ts_error *error)
{
    ts_buffer text = {0};
    ts_scenario *scenario =
        ts_read_yaml(path, &text, error) ? parse(path, text.data, true, error) : NULL;
    free(text.data);
    return scenario;
}

void ts_scenario_free(ts_scenario *scenario)
{
    if (scenario)
        ts_arena_free(&scenario->arena);
    free(scenario);
}

const ts_variant *ts_scenario_variant(const ts_scenario *scenario, const char *name,
                                      ts_error *error)
{
    for (uint32_t index = 0; index < scenario->variant_count; index++)
        if (!name || !*name || !strcmp(scenario->variants[index].name, name))
            return &scenario->variants[index];
    ts_error_set(error, "%s has no variant '%s'; it has", scenario->name, name);
    for (uint32_t index = 0; index < scenario->variant_count; index++)
        ts_error_set(error, "%s%s %s", error->message, index ? "," : "",
                     scenario->variants[index].name);
    return NULL;
}

char *ts_scenario_recording_path(const ts_scenario *scenario, const ts_variant *variant)
{
    return ts_format("%s/recordings/%s.%s.tstep", scenario->folder ? scenario->folder : ".",
                     scenario->name, variant->name);
}
