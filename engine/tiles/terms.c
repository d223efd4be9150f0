// Joins a computation's operations into terms, and folds those by line and phase.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tiles/tracer.h"

enum { MOST_NAMES = 6, READS_COMPARED = 4 };

#define ORDER_BY(field)                                                                            \
    if (a->field != b->field)                                                                      \
    return a->field < b->field ? -1 : 1

typedef struct phased_term {
    ts_term term;
    uint32_t phase;
} phased_term;

static int compare_passes(const ts_operation_done *a, const ts_operation_done *b)
{
    ORDER_BY(block);
    ORDER_BY(thread);
    ORDER_BY(statement);
    ORDER_BY(phase);
    ORDER_BY(location.source);
    ORDER_BY(location.line);
    return 0;
}

static int compare_operations(const void *left, const void *right)
{
    const ts_operation_done *a = left, *b = right;
    int order = compare_passes(a, b);
    return order ? order : (a->node > b->node) - (a->node < b->node);
}

static int compare_lines(const phased_term *a, const phased_term *b)
{
    ORDER_BY(term.block);
    ORDER_BY(phase);
    ORDER_BY(term.location.source);
    ORDER_BY(term.location.line);
    return 0;
}

static int compare_terms(const void *left, const void *right)
{
    const phased_term *a = left, *b = right;
    int order = compare_lines(a, b);
    if (order)
        return order;
    ORDER_BY(term.step);
    ORDER_BY(term.thread);
    ORDER_BY(term.reads);
    return 0;
}

static int compare_folds(const void *left, const void *right)
{
    const ts_fold *a = left, *b = right;
    if (a->terms[a->term_count - 1].step != b->terms[b->term_count - 1].step)
        return a->terms[a->term_count - 1].step < b->terms[b->term_count - 1].step ? -1 : 1;
    ORDER_BY(location.line);
    return 0;
}

static const char *join_names(ts_arena *arena, const ts_operation_done *first,
                              const ts_operation_done *end)
{
    const char *names[MOST_NAMES] = {first->name}, *joined = first->name;
    size_t count = 1;
    for (const ts_operation_done *each = first + 1; each < end && count < MOST_NAMES; each++) {
        size_t known = 0;
        while (known < count && strcmp(names[known], each->name) != 0)
            known++;
        if (known == count) {
            names[count++] = each->name;
            joined = ts_arena_format(arena, "%s %s", joined, each->name);
        }
    }
    return joined;
}

// A library function takes its argument more than once.
static bool repeats(const ts_read *read, const ts_read *reads, uint32_t count)
{
    for (uint32_t i = count - TS_MIN(count, READS_COMPARED); i < count; i++)
        if (reads[i].load.step == read->load.step &&
            reads[i].load.cell.offset == read->load.cell.offset)
            return true;
    return false;
}

static phased_term term_of(const ts_tracer *tracer, const ts_operation_done *first,
                           const ts_operation_done *end, ts_read *reads)
{
    ts_term term = {.block = first->block,
                    .thread = first->thread,
                    .location = first->location,
                    .operations = join_names(&tracer->found->arena, first, end),
                    .reads = reads};
    for (const ts_operation_done *each = first; each < end; each++) {
        term.step = TS_MAX(term.step, each->step);
        for (uint32_t i = 0; i < each->read_count; i++) {
            const ts_read *read = &tracer->reads.items[each->first_read + i];
            if (!repeats(read, reads, term.read_count))
                reads[term.read_count++] = *read;
        }
    }
    return (phased_term){term, first->phase};
}

// Whether a line stops in the middle of an expression.
static bool runs_on(const ts_source *source, uint32_t line)
{
    size_t length;
    const char *text = ts_source_line(source, line, &length);
    for (size_t i = 0; i + 1 < length; i++)
        if (text[i] == '/' && (text[i + 1] == '/' || text[i + 1] == '*'))
            length = i;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return length && strchr("=+-*/,([?\\", text[length - 1]);
}

// `sum +=` on one line and its product on the next are one term.
static bool is_rest_of_statement(const ts_module *module, const ts_operation_done *first,
                                 const ts_operation_done *next)
{
    ts_location a = first->location, b = next->location;
    if (first->block != next->block || first->thread != next->thread ||
        first->phase != next->phase || a.source != b.source || a.line == b.line || !a.line ||
        !b.line)
        return false;
    uint32_t line = TS_MIN(a.line, b.line);
    while (line < TS_MAX(a.line, b.line) && runs_on(&module->sources[a.source], line))
        line++;
    return line == TS_MAX(a.line, b.line);
}

static size_t make_terms(ts_tracer *tracer, phased_term *terms)
{
    ts_operation_done *first = tracer->operations.items, *end = first + tracer->operations.count;
    ts_read *reads = ts_arena_alloc(&tracer->found->arena, tracer->reads.count, sizeof *reads);
    qsort(first, tracer->operations.count, sizeof *first, compare_operations);
    const ts_module *module = tracer->tiles->launch->module;
    size_t count = 0;
    for (ts_operation_done *next; first < end; first = next) {
        bool has_product = first->is_product;
        for (next = first + 1;
             next < end && !(has_product && next->is_product) &&
             (!compare_passes(first, next) || is_rest_of_statement(module, first, next));
             next++)
            has_product |= next->is_product;
        terms[count] = term_of(tracer, first, next, reads);
        reads += terms[count++].term.read_count;
    }
    return count;
}

void ts_fold_terms(ts_tracer *tracer)
{
    ts_computation *found = tracer->found;
    if (!tracer->operations.count)
        return;
    phased_term *made = ts_alloc(tracer->operations.count, sizeof *made);
    found->term_count = make_terms(tracer, made);
    qsort(made, found->term_count, sizeof *made, compare_terms);
    ts_term *terms = ts_arena_alloc(&found->arena, found->term_count, sizeof *terms);
    TS_VECTOR(ts_fold) folds = {0};
    for (size_t i = 0; i < found->term_count; i++) {
        terms[i] = made[i].term;
        if (!i || compare_lines(&made[i - 1], &made[i]))
            TS_PUSH(folds,
                    (ts_fold){terms[i].block, made[i].phase, terms[i].location, &terms[i], 0});
        folds.items[folds.count - 1].term_count++;
    }
    if (folds.count)
        qsort(folds.items, folds.count, sizeof(ts_fold), compare_folds);
    found->folds = ts_arena_copy(&found->arena, folds.items, folds.count * sizeof(ts_fold));
    found->fold_count = folds.count;
    free(folds.items);
    free(made);
}
