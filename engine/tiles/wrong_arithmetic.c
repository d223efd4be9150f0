// Names the line at fault where a cell has its reference's inputs, and yet another value.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tiles/sides.h"

// Two uses in one term, by the reference's first uses of the same inputs.
typedef struct pair {
    const ts_use *uses[2];
} pair;

// The use after this one, if the two are the factors of a product.
static const ts_use *partner_of(const ts_side *side, size_t i)
{
    const ts_use *use = &side->uses.items[i];
    return i + 1 < side->uses.count && use[1].term == use->term &&
                   (use->read - use->term->reads) % 2 == 0 && use->term->read_count % 2 == 0 &&
                   strcmp(use[1].buffer, use->buffer) != 0
               ? use + 1
               : NULL;
}

static pair pair_in(const ts_side *reference, const ts_use *one, const ts_use *other)
{
    one = ts_side_use(reference, one, NULL);
    other = ts_side_use(reference, other, NULL);
    return one < other ? (pair){{one, other}} : (pair){{other, one}};
}

static const ts_use *first_mismatched(const ts_side *suspect, const ts_side *reference)
{
    ts_table pairs = {0};
    for (size_t i = 0; i < reference->uses.count; i++) {
        if (partner_of(reference, i)) {
            pair key = pair_in(reference, &reference->uses.items[i], partner_of(reference, i));
            ts_table_entry(&pairs, &key, sizeof key, sizeof key);
        }
    }
    const ts_use *found = NULL;
    for (size_t i = 0; pairs.entries.count && !found && i < suspect->uses.count; i++) {
        if (!partner_of(suspect, i))
            continue;
        pair key = pair_in(reference, &suspect->uses.items[i], partner_of(suspect, i));
        found = ts_table_find(&pairs, &key, sizeof key) ? NULL : &suspect->uses.items[i];
    }
    ts_table_free(&pairs);
    return found;
}

static bool has_word(const char *words, const char *word, size_t length)
{
    for (; *words; words += strspn(words, " ")) {
        size_t each = strcspn(words, " ");
        if (each == length && !strncmp(words, word, length))
            return true;
        words += each;
    }
    return false;
}

static bool does(const ts_computation *computation, const char *word, size_t length)
{
    for (size_t i = 0; i < computation->fold_count; i++) {
        const char *words = computation->folds[i].terms->operations;
        if (has_word(words, word, length) ||
            (has_word("mul add", word, length) &&
             (has_word(words, "fma", strlen("fma")) || has_word(words, "mad", strlen("mad")))))
            return true;
    }
    // These come with a faster or steadier way to the same result.
    return has_word("store fma mad atomic mma wmma wgmma max fmaxf sub", word, length);
}

// The first fold with an operation that the other computation never does.
static const ts_fold *first_unmatched(const ts_computation *own, const ts_computation *other,
                                      const char **word)
{
    for (const ts_fold *fold = own->folds; fold < own->folds + own->fold_count; fold++)
        for (*word = fold->terms->operations; **word;
             *word += strcspn(*word, " "), *word += strspn(*word, " "))
            if (!does(other, *word, strcspn(*word, " ")))
                return fold;
    return NULL;
}

// A constant is likeliest to be wrong where something is done once, as a scale is applied.
static const ts_term *likeliest_term(const ts_computation *computation)
{
    for (size_t i = computation->fold_count; i--;)
        if (strcmp(computation->folds[i].terms->operations, "store") != 0)
            return computation->folds[i].terms;
    return NULL;
}

ts_blame ts_blame_arithmetic(const ts_side *suspect, const ts_side *reference, ts_buffer *text)
{
    const ts_use *use = first_mismatched(suspect, reference);
    if (use) {
        ts_buffer_printf(text,
                         "it took %s[%" PRIu64 "] with %s[%" PRIu64 "] (line %" PRIu32
                         "), which the reference did not",
                         use->buffer, use->element, use[1].buffer, use[1].element,
                         use->term->location.line);
        return ts_blame_term(use->tiles, use->term);
    }
    ts_uses repeated = ts_uses_repeated(suspect, reference);
    ts_use again = repeated.count ? repeated.items[0] : (ts_use){0};
    free(repeated.items);
    if (again.term) {
        ts_buffer_printf(
            text, "it used %s[%" PRIu64 "] again (line %" PRIu32 "), which the reference used once",
            again.buffer, again.element, again.term->location.line);
        return ts_blame_term(again.tiles, again.term);
    }
    const char *word;
    ts_buffer_printf(text, "it has the reference's inputs, so the arithmetic differs");
    const ts_computation *own = suspect->computation;
    if (own->not_finite_count) {
        const ts_not_finite *cause = &own->not_finite[own->not_finite_count - 1];
        return (ts_blame){ts_tiles_launch(suspect->tiles), cause->location, cause->step,
                          cause->block, cause->thread};
    }
    const ts_fold *fold = first_unmatched(suspect->computation, reference->computation, &word);
    if (fold) {
        ts_buffer_printf(text, ": the reference has no `%.*s` (line %" PRIu32 ")",
                         (int)strcspn(word, " "), word, fold->location.line);
        return ts_blame_term(suspect->tiles, fold->terms);
    }
    fold = first_unmatched(reference->computation, suspect->computation, &word);
    if (fold)
        ts_buffer_printf(text, ": it lacks the `%.*s` of the reference's line %" PRIu32,
                         (int)strcspn(word, " "), word, fold->location.line);
    const ts_term *term = likeliest_term(suspect->computation);
    ts_blame blame = term ? ts_blame_term(suspect->tiles, term)
                          : ts_blame_access(suspect->tiles, &suspect->computation->result);
    ts_buffer_printf(text, "; it ends at line %" PRIu32, blame.location.line);
    return blame;
}
