#include "schedule/fix/candidates.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

enum { FARTHEST_LINES = 12, OUTER_BLOCKS = 2, MOST_PLACES = 8 };

typedef struct guesser {
    ts_source_lines *source;
    const ts_finding *finding;
    uint32_t lines[2]; // of the earlier and the later side
    ts_candidate_fixes found;
} guesser;

static const char *text_at(const guesser *guess, uint32_t line)
{
    return guess->source->lines.items[line - 1];
}

static int indent_of(const char *text)
{
    return (int)strspn(text, " \t");
}

// The last character before any comment, or 0.
static char last_code(const char *text)
{
    const char *end = strstr(text, "//");
    for (end = end ? end : text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        end--;
    return end > text ? end[-1] : '\0';
}

static uint32_t code_before(const guesser *guess, uint32_t line)
{
    while (--line && !last_code(text_at(guess, line)))
        continue;
    return line;
}

static int open_parentheses(const char *text)
{
    int depth = 0;
    for (; *text; text++)
        depth += (*text == '(') - (*text == ')');
    return depth;
}

// Whether a statement can go before a line without changing what an `if` or a loop governs.
static bool is_between_statements(const guesser *guess, uint32_t line)
{
    const uint32_t before = line <= guess->source->lines.count ? code_before(guess, line) : 0;
    if (!before)
        return false;
    const char *earlier = text_at(guess, before), *text = text_at(guess, line);
    text += indent_of(text);
    return strchr(";{}", last_code(earlier)) && *earlier != '}' && open_parentheses(earlier) <= 0 &&
           *text != '#' && strncmp(text, "else", strlen("else")) != 0;
}

// These give a line to insert before, or 0.
static uint32_t place_before(const guesser *guess, uint32_t line)
{
    for (uint32_t place = line; place && place + FARTHEST_LINES > line; place--)
        if (is_between_statements(guess, place))
            return place;
    return 0;
}

static uint32_t place_after(const guesser *guess, uint32_t line)
{
    for (uint32_t place = line + 1; place < line + FARTHEST_LINES; place++)
        if (is_between_statements(guess, place))
            return place;
    return 0;
}

// The nearest line in that direction that is indented less, as the head or the end of the block is.
static uint32_t edge_of_block(const guesser *guess, uint32_t line, int direction)
{
    for (uint32_t at = line + direction; at && at <= guess->source->lines.count; at += direction) {
        const int indent = indent_of(text_at(guess, at));
        if (last_code(text_at(guess, at)) && indent < indent_of(text_at(guess, line)))
            return indent ? at : 0;
    }
    return 0;
}

static ts_edit insertion(const guesser *guess, uint32_t line, const char *statement)
{
    const char *text = text_at(guess, line);
    if (!last_code(text) || text[indent_of(text)] == '}') {
        uint32_t start = place_before(guess, code_before(guess, line));
        text = text_at(guess, start ? start : line);
    }
    return (ts_edit){
        line, true,
        ts_arena_format(&guess->source->arena, "%.*s%s", indent_of(text), text, statement)};
}

static bool same_edits(const ts_candidate_fix *a, const ts_candidate_fix *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = a->edits[i].line == b->edits[i].line && !strcmp(a->edits[i].text, b->edits[i].text);
    return same;
}

static void offer(guesser *guess, const ts_candidate_fix *fix)
{
    for (size_t i = 0; i < guess->found.count; i++)
        if (same_edits(&guess->found.items[i], fix))
            return;
    if (fix->count)
        TS_PUSH(guess->found, *fix);
}

static void offer_at(guesser *guess, const char *name, const char *statement, uint32_t line,
                     uint32_t other_line)
{
    ts_candidate_fix fix = {name};
    if (line)
        fix.edits[fix.count++] = insertion(guess, line, statement);
    if (other_line && other_line != line)
        fix.edits[fix.count++] = insertion(guess, other_line, statement);
    offer(guess, &fix);
}

// After one side or before the other, and then outside the blocks that hold them.
static void offer_between(guesser *guess, const char *name, const char *statement)
{
    uint32_t earlier = guess->lines[0], later = guess->lines[1];
    for (int level = 0; level <= OUTER_BLOCKS; level++) {
        offer_at(guess, name, statement, earlier ? place_after(guess, earlier) : 0, 0);
        offer_at(guess, name, statement, later ? place_before(guess, later) : 0, 0);
        earlier = earlier ? edge_of_block(guess, earlier, 1) : 0;
        later = later ? edge_of_block(guess, later, -1) : 0;
    }
}

// `replacement` has \1 and \2 for the pattern's groups.
static const char *rewritten(const guesser *guess, const char *text, const char *pattern,
                             const char *replacement)
{
    regex_t compiled;
    regmatch_t groups[4];
    if (regcomp(&compiled, pattern, REG_EXTENDED))
        return NULL;
    const bool matches = !regexec(&compiled, text, TS_COUNT(groups), groups, 0);
    regfree(&compiled);
    if (!matches)
        return NULL;
    ts_arena *arena = &guess->source->arena;
    const char *result = ts_arena_copy(arena, text, (size_t)groups->rm_so);
    for (const char *at = replacement; *at; at++) {
        const regmatch_t *group = *at == '\\' ? &groups[*++at - '0'] : NULL;
        result =
            ts_arena_format(arena, "%s%.*s", result, group ? (int)(group->rm_eo - group->rm_so) : 1,
                            group ? text + group->rm_so : at);
    }
    return ts_arena_format(arena, "%s%s", result, text + groups->rm_eo);
}

// On the lines from `first` to `last`.
static void offer_rewrite(guesser *guess, const char *name, uint32_t first, uint32_t last,
                          const char *pattern, const char *replacement)
{
    ts_candidate_fix fix = {name};
    for (uint32_t line = first; line <= last && fix.count < TS_MAX_CANDIDATE_EDITS; line++) {
        const char *text = rewritten(guess, text_at(guess, line), pattern, replacement);
        if (text)
            fix.edits[fix.count++] = (ts_edit){line, false, text};
    }
    offer(guess, &fix);
}

#define CELL "(\\*?[A-Za-z_][][A-Za-z0-9_.>-]*|[A-Za-z_][A-Za-z0-9_]*\\[[^;=]*\\])"

// An update whose value nothing else uses.
static void offer_atomics(guesser *guess, uint32_t line)
{
    static const char *const forms[][2] = {
        {"^([ \t]*)" CELL "\\+\\+;", "\\1atomicAdd(&\\2, 1);"},
        {"^([ \t]*)\\+\\+" CELL ";", "\\1atomicAdd(&\\2, 1);"},
        {"^([ \t]*)\\*([A-Za-z0-9_]+) \\+= ([^;]*);", "\\1atomicAdd(\\2, \\3);"},
        {"^([ \t]*)" CELL " \\+= ([^;]*);", "\\1atomicAdd(&\\2, \\3);"},
    };
    const size_t before = guess->found.count;
    for (size_t i = 0; i < TS_COUNT(forms) && guess->found.count == before; i++)
        offer_rewrite(guess, "an atomic", line, line, forms[i][0], forms[i][1]);
}

static void offer_fences(guesser *guess)
{
    const uint32_t release = place_after(guess, guess->lines[0]);
    const uint32_t acquire = place_before(guess, guess->lines[1]);
    const uint32_t head = edge_of_block(guess, guess->lines[1], -1);
    const uint32_t outer_acquire = head ? place_before(guess, head) : 0;
    offer_at(guess, "a fence", "__threadfence();", acquire, 0);
    offer_at(guess, "a fence", "__threadfence();", release, 0);
    offer_at(guess, "two fences", "__threadfence();", release, acquire);
    offer_at(guess, "two fences", "__threadfence();", release, outer_acquire);
}

static bool advises(const guesser *guess, const char *words)
{
    return strstr(guess->finding->remedy, words);
}

static void offer_for_threads(guesser *guess)
{
    const ts_party *a = &guess->finding->parties[0], *b = &guess->finding->parties[1];
    const uint32_t first = TS_MIN(guess->lines[0], guess->lines[1]);
    const uint32_t last = TS_MAX(guess->lines[0], guess->lines[1]);
    if (a->block != b->block) {
        offer_rewrite(guess, "a wider scope", first, last, "(atomic[A-Za-z]+)_block", "\\1");
        offer_rewrite(guess, "a wider scope", 1, (uint32_t)guess->source->lines.count,
                      "__threadfence_block", "__threadfence");
    }
    offer_rewrite(guess, "a plain load", first, last, "__ldg\\(&([^()]*)\\)", "\\1");
    if (advises(guess, "fence.proxy"))
        offer_between(guess, "a proxy fence",
                      "asm volatile(\"fence.proxy.async;\" ::: \"memory\");");
    if (advises(guess, "__threadfence"))
        offer_fences(guess);
    if (a->kind != b->kind && (advises(guess, "atomic") || first == last)) {
        offer_atomics(guess, guess->lines[0]);
        offer_atomics(guess, guess->lines[1]);
    }
    if (a->block == b->block && advises(guess, "__syncwarp"))
        offer_between(guess, "a __syncwarp", "__syncwarp();");
    if (a->block == b->block && advises(guess, "wait"))
        offer_between(guess, "a wait and a barrier",
                      "asm volatile(\"cp.async.wait_all;\" ::: \"memory\"); __syncthreads();");
    if (a->block == b->block)
        offer_between(guess, "a barrier", "__syncthreads();");
}

// A party that stands in a function of another file counts at the call that led there.
static uint32_t line_in(const guesser *guess, const char *file, const ts_place *place,
                        const ts_place *call)
{
    const ts_place *own = place->line && !strcmp(place->file, file) ? place : call;
    return own && own->line && !strcmp(own->file, file) && own->line <= guess->source->lines.count
               ? own->line
               : 0;
}

ts_candidate_fixes ts_fixes_to_try(ts_source_lines *source, const char *file,
                                   const ts_finding *finding)
{
    guesser guess = {source, finding};
    for (uint32_t i = 0; i < finding->party_count; i++)
        guess.lines[i] =
            line_in(&guess, file, &finding->parties[i].place, &finding->parties[i].call);
    const bool is_race = finding->kind == TS_FINDING_DATA_RACE;
    if (is_race && finding->party_count == 2 && guess.lines[0] && guess.lines[1])
        offer_for_threads(&guess);
    for (uint32_t i = 0; i < TS_MIN(finding->location_count, (uint32_t)MOST_PLACES); i++) {
        uint32_t line = line_in(&guess, file, &finding->locations[i], NULL);
        if (line && advises(&guess, "cluster"))
            offer_at(
                &guess, "a barrier of the cluster",
                "asm volatile(\"barrier.cluster.arrive; barrier.cluster.wait;\" ::: \"memory\");",
                place_after(&guess, line), 0);
        if (!line || !is_race || finding->party_count == 2 || !advises(&guess, "cuda") ||
            !(finding->party_count ? strstr(text_at(&guess, line), "<<<") != NULL : i == 0))
            continue;
        // The host's own accesses mostly stand in a loop, which one wait serves.
        const uint32_t head = edge_of_block(&guess, line, -1);
        offer_at(&guess, "a wait", "cudaDeviceSynchronize();",
                 head ? place_before(&guess, head) : 0, 0);
        offer_at(&guess, "a wait", "cudaDeviceSynchronize();", place_before(&guess, line), 0);
    }
    return guess.found;
}
