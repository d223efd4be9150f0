// Fixes for a pipeline whose waits are there, but in the wrong place or for the wrong phase.
#include <string.h>

#include "schedule/fix/guesser.h"

enum { NEARBY_LINES = 12 };

// Whole statements can change places, and so can the lines of one asm's text.
static bool can_swap(const char *a, const char *b)
{
    const char kind = ts_last_code(a);
    return (kind == ';' || kind == '"') && kind == ts_last_code(b) &&
           ts_indent_of(a) == ts_indent_of(b) && (a[ts_indent_of(a)] == '"') == (kind == '"') &&
           (b[ts_indent_of(b)] == '"') == (kind == '"');
}

static void offer_release_after(ts_guesser *guess, uint32_t from)
{
    const uint32_t end = TS_MIN(from + NEARBY_LINES, (uint32_t)guess->source->lines.count);
    uint32_t release = 0;
    for (uint32_t line = from + 1; line < end; line++) {
        const char *text = ts_text_at(guess, line);
        if (release && strstr(text, "wait") && can_swap(ts_text_at(guess, release), text))
            ts_offer_fix(guess, &(ts_candidate_fix){
                                    "the arrival moved behind the wait",
                                    {{release}, {line + 1, true, ts_text_at(guess, release)}},
                                    2});
        release = !release && strstr(text, "arrive") ? line : release;
    }
}

// A stage may also be freed just before the thread's own read of it.
static void offer_release_after_read(ts_guesser *guess, uint32_t read)
{
    const uint32_t release = ts_code_before(guess, read);
    if (release && read < guess->source->lines.count &&
        strstr(ts_text_at(guess, release), "arrive") &&
        can_swap(ts_text_at(guess, release), ts_text_at(guess, read)))
        ts_offer_fix(guess,
                     &(ts_candidate_fix){"the arrival moved behind the read",
                                         {{release}, {read + 1, true, ts_text_at(guess, release)}},
                                         2});
}

void ts_offer_release_after_wait(ts_guesser *guess)
{
    for (int side = 0; side < 2; side++) {
        offer_release_after(guess, guess->lines[side]);
        offer_release_after_read(guess, guess->lines[side]);
    }
}

// The N of the nearest `COUNTER % N` at or above a line, or NULL.
static const char *stages_for(const ts_guesser *guess, uint32_t from, const char *counter)
{
    for (uint32_t line = from; line && line + NEARBY_LINES > from; line--) {
        const char *at = ts_find_word(ts_text_at(guess, line), counter);
        for (; at; at = ts_find_word(at, counter)) {
            at += strlen(counter);
            const char *sign = at + ts_indent_of(at);
            const char *start = *sign == '%' ? sign + 1 + ts_indent_of(sign + 1) : sign,
                       *end = start;
            while (*sign == '%' && ts_is_word_letter(*end))
                end++;
            if (end > start)
                return ts_arena_copy(&guess->source->arena, start, (size_t)(end - start));
        }
    }
    return NULL;
}

// `k & 1` becomes `(k / STAGES) & 1`.
void ts_offer_parity_of_ring(ts_guesser *guess)
{
    for (uint32_t i = 0; i < guess->place_count; i++) {
        const uint32_t line = guess->places[i];
        const char *text = ts_text_at(guess, line), *end = strstr(text, " & 1"), *start = end;
        while (start && start > text && ts_is_word_letter(start[-1]))
            start--;
        const char *counter =
            start != end ? ts_arena_copy(&guess->source->arena, start, (size_t)(end - start))
                         : NULL;
        const char *stages = counter ? stages_for(guess, line, counter) : NULL;
        if (stages)
            ts_offer_fix(guess, &(ts_candidate_fix){
                                    "the parity of the stage's use",
                                    {{line, false,
                                      TS_GUESS_TEXT(guess, "%.*s(%s / %s)%s", (int)(start - text),
                                                    text, counter, stages, end)}},
                                    1});
    }
}
