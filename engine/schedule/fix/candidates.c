#include "schedule/fix/candidates.h"

#include <regex.h>
#include <string.h>

#include "schedule/fix/guesser.h"

enum { OUTER_BLOCKS = 2 };

// After one side or before the other, and then outside the blocks that hold them.
static void offer_between(ts_guesser *guess, const char *name, const char *statement)
{
    uint32_t earlier = guess->lines[0], later = guess->lines[1];
    for (int level = 0; level <= OUTER_BLOCKS; level++) {
        ts_offer_at(guess, name, statement, earlier ? ts_place_after(guess, earlier) : 0, 0);
        ts_offer_at(guess, name, statement, later ? ts_place_before(guess, later) : 0, 0);
        earlier = earlier ? ts_edge_of_block(guess, earlier, 1) : 0;
        later = later ? ts_edge_of_block(guess, later, -1) : 0;
    }
}

// `replacement` has \1 and \2 for the pattern's groups.
static const char *rewritten(const ts_guesser *guess, const char *text, const char *pattern,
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
static void offer_rewrite(ts_guesser *guess, const char *name, uint32_t first, uint32_t last,
                          const char *pattern, const char *replacement)
{
    ts_candidate_fix fix = {name};
    for (uint32_t line = first; line <= last && fix.count + 1 < TS_MAX_CANDIDATE_EDITS; line++) {
        const char *text = rewritten(guess, ts_text_at(guess, line), pattern, replacement);
        if (text)
            fix.edits[fix.count++] = (ts_edit){line, false, text};
    }
    ts_offer_fix(guess, &fix);
}

static void offer_atomic(ts_guesser *guess, uint32_t line)
{
    ts_candidate_fix fix = {"an atomic"};
    ts_add_atomic(guess, line, &fix);
    ts_offer_fix(guess, &fix);
}

// One finding may stand for several gaps, and then goes only when all are closed.
static void offer_all_at_once(ts_guesser *guess)
{
    ts_candidate_fix barriers = {"barriers"}, both = {"an atomic and barriers"};
    ts_add_barriers_around(guess, &barriers);
    ts_offer_fix(guess, &barriers);
    for (uint32_t i = 0; i < guess->place_count; i++)
        ts_add_atomic(guess, guess->places[i], &both);
    ts_add_barriers_around(guess, &both);
    ts_offer_fix(guess, &both);
}

static bool advises(const ts_guesser *guess, const char *words)
{
    return strstr(guess->finding->remedy, words);
}

static void offer_fences(ts_guesser *guess)
{
    const uint32_t release = ts_place_after(guess, guess->lines[0]);
    const uint32_t acquire = ts_place_before(guess, guess->lines[1]);
    const uint32_t head = ts_edge_of_block(guess, guess->lines[1], -1);
    const uint32_t outer_acquire = head ? ts_place_before(guess, head) : 0;
    ts_offer_at(guess, "a fence", "__threadfence();", acquire, 0);
    ts_offer_at(guess, "a fence", "__threadfence();", release, 0);
    ts_offer_at(guess, "two fences", "__threadfence();", release, acquire);
    ts_offer_at(guess, "two fences", "__threadfence();", release, outer_acquire);
    // A lock may lack a fence that only the other order of its holders needs.
    if (advises(guess, "the lock.")) {
        ts_offer_at(guess, "a fence", "__threadfence();", ts_place_before(guess, guess->lines[0]),
                    0);
        ts_offer_at(guess, "a fence", "__threadfence();", ts_place_after(guess, guess->lines[1]),
                    0);
    }
}

static void offer_for_threads(ts_guesser *guess)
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
    ts_offer_release_after_wait(guess);
    if (advises(guess, "fence.proxy"))
        offer_between(guess, "a proxy fence",
                      "asm volatile(\"fence.proxy.async;\" ::: \"memory\");");
    if (advises(guess, "__threadfence"))
        offer_fences(guess);
    if (a->kind != b->kind && (advises(guess, "atomic") || first == last)) {
        offer_atomic(guess, guess->lines[0]);
        offer_atomic(guess, guess->lines[1]);
    }
    if (a->block == b->block && advises(guess, "__syncwarp"))
        offer_between(guess, "a __syncwarp", "__syncwarp();");
    if (a->block == b->block && advises(guess, "wait") && !advises(guess, "parity"))
        offer_between(guess, "a wait and a barrier",
                      "asm volatile(\"cp.async.wait_all;\" ::: \"memory\"); __syncthreads();");
    if (a->block != b->block)
        return;
    if (first == last)
        ts_offer_read_then_write(guess, first);
    offer_between(guess, "a barrier", "__syncthreads();");
    offer_all_at_once(guess);
    ts_offer_barrier_across_branch(guess, ts_place_before(guess, last));
}

// A party that stands in a function of another file counts at the call that led there.
static uint32_t line_in(const ts_guesser *guess, const char *file, const ts_place *place,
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
    ts_guesser guess = {source, finding};
    for (uint32_t i = 0; i < finding->party_count; i++)
        guess.lines[i] =
            line_in(&guess, file, &finding->parties[i].place, &finding->parties[i].call);
    for (uint32_t i = 0; i < finding->location_count && guess.place_count < TS_MAX_FIXED_PLACES;
         i++)
        if ((guess.places[guess.place_count] = line_in(&guess, file, &finding->locations[i], NULL)))
            guess.place_count++;
    if (advises(&guess, "parity"))
        ts_offer_parity_of_ring(&guess);
    for (uint32_t i = 0; finding->kind == TS_FINDING_BARRIER_DIVERGENCE && i < guess.place_count;
         i++)
        ts_offer_barrier_out_of_branch(&guess, guess.places[i]);
    const bool is_race = finding->kind == TS_FINDING_DATA_RACE;
    if (is_race && finding->party_count == 2 && guess.lines[0] && guess.lines[1])
        offer_for_threads(&guess);
    for (uint32_t i = 0; i < TS_MIN(finding->location_count, (uint32_t)TS_MAX_FIXED_PLACES); i++) {
        uint32_t line = line_in(&guess, file, &finding->locations[i], NULL);
        if (line && advises(&guess, "cluster"))
            ts_offer_at(
                &guess, "a barrier of the cluster",
                "asm volatile(\"barrier.cluster.arrive; barrier.cluster.wait;\" ::: \"memory\");",
                ts_place_after(&guess, line), 0);
        if (!line || !is_race || finding->party_count == 2 || !advises(&guess, "cuda") ||
            !(finding->party_count ? strstr(ts_text_at(&guess, line), "<<<") != NULL : i == 0))
            continue;
        // The host's own accesses mostly stand in a loop, which one wait serves.
        const uint32_t head = ts_edge_of_block(&guess, line, -1);
        ts_offer_at(&guess, "a wait", "cudaDeviceSynchronize();",
                    head ? ts_place_before(&guess, head) : 0, 0);
        ts_offer_at(&guess, "a wait", "cudaDeviceSynchronize();", ts_place_before(&guess, line), 0);
    }
    return guess.found;
}
