// The functions of the little language of stops, in one table.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lesson/evaluate.h"
#include "lesson/tally.h"

typedef struct call {
    ts_evaluator *evaluator;
    const ts_context *context;
    const ts_expression *node;
    int variant; // tells apart the rows that share a function
} call;

static ts_evaluated argument(const call *at, uint32_t index)
{
    return ts_evaluate(at->evaluator, at->context, at->node->parts[index]);
}

static double number_argument(const call *at, uint32_t index)
{
    return ts_evaluated_number(at->evaluator, argument(at, index));
}

static const char *text_argument(const call *at, uint32_t index)
{
    if (index >= at->node->part_count)
        return "";
    ts_evaluated term = argument(at, index);
    if (term.kind == TS_EVALUATED_TEXT)
        return term.text;
    ts_evaluation_fail(at->evaluator, "%s() takes a text in quotes", at->node->name);
    return "";
}

static ts_evaluated take_text(ts_evaluator *evaluator, ts_buffer *text)
{
    ts_spend(evaluator, text->size);
    const char *kept = ts_arena_copy(&evaluator->scratch, text->data, text->size);
    free(text->data);
    return (ts_evaluated){.kind = TS_EVALUATED_TEXT, .text = kept};
}

// People count launches from 1.
static uint32_t launch_argument(const call *at)
{
    double number = number_argument(at, 0);
    if (number >= 1 && number <= at->evaluator->run->launch_count)
        return (uint32_t)number - 1;
    ts_evaluation_fail(at->evaluator, "there is no launch %g; they count from 1", number);
    return 0;
}

enum { IN_THREAD, IN_BLOCK, IN_LAUNCH, AT_START, AT_END };

static ts_evaluated elsewhere(const call *at)
{
    ts_evaluator *evaluator = at->evaluator;
    ts_context context = *at->context;
    ts_moment *moment = &context.moment;
    const ts_launch *launch = ts_launch_of(evaluator, moment->launch);
    uint32_t launches = evaluator->run->launch_count;
    if (at->variant == IN_THREAD) {
        moment->thread =
            ts_evaluated_index(evaluator, argument(at, 0), ts_volume(launch->block), "thread");
    } else if (at->variant == IN_BLOCK) {
        moment->block =
            ts_evaluated_index(evaluator, argument(at, 0), ts_volume(launch->grid), "block");
    } else {
        moment->launch = at->variant == IN_LAUNCH ? launch_argument(at)
                                                  : (at->variant == AT_START ? 0 : launches - 1);
        moment->step = at->variant == AT_START ? 0 : ts_launch_end(evaluator, *moment).step;
        launch = ts_launch_of(evaluator, moment->launch);
        moment->block = moment->block < ts_volume(launch->grid) ? moment->block : 0;
        moment->thread = moment->thread < ts_volume(launch->block) ? moment->thread : 0;
    }
    return ts_evaluate(evaluator, &context, at->node->parts[at->node->part_count - 1]);
}

enum { SUM, LEAST, GREATEST, COUNT, ALL, FIND, LIST };

static double fold_in(int variant, double total, double number, uint64_t index)
{
    bool holds = number != 0 && !isnan(number);
    switch (variant) {
    case SUM:
        return total + number;
    case LEAST:
        return index ? fmin(total, number) : number;
    case GREATEST:
        return index ? fmax(total, number) : number;
    case COUNT:
        return total + holds;
    case ALL:
        return total != 0 && holds;
    default:
        return total < 0 && holds ? (double)index : total;
    }
}

// Over an array, as in sum(a), or over a counter, as in sum(i, 8, a[i] * 2).
static ts_evaluated fold(const call *at)
{
    ts_evaluator *evaluator = at->evaluator;
    const ts_expression *const *parts = at->node->parts;
    bool has_counter = at->node->part_count > 1;
    if (has_counter && (at->node->part_count != 3 || parts[0]->kind != TS_EXPRESSION_NAME))
        return ts_evaluation_fail(evaluator, "write %s(ARRAY) or %s(i, N, EXPRESSION)",
                                  at->node->name, at->node->name);
    ts_evaluated over = argument(at, has_counter);
    uint64_t count = has_counter ? ts_evaluated_index(evaluator, over, TS_NONE, "count")
                                 : ts_evaluated_leaf_count(over);
    ts_binding counter = {parts[0]->name, 0, at->context->bindings};
    ts_context inner = {at->context->moment, &counter};
    double total = at->variant == ALL ? 1 : at->variant == FIND ? -1 : 0;
    ts_buffer list = {0};
    for (uint64_t index = 0; index < count && ts_spend(evaluator, 1); index++) {
        counter.number = (double)index;
        ts_evaluated item =
            has_counter ? ts_evaluate(evaluator, &inner, parts[2]) : ts_evaluated_leaf(over, index);
        if (at->variant == LIST) {
            ts_buffer_printf(&list, "%s", index ? " " : "");
            ts_evaluated_text(evaluator, item, false, &list);
        } else {
            total = fold_in(at->variant, total, ts_evaluated_number(evaluator, item), index);
        }
    }
    return at->variant == LIST ? take_text(evaluator, &list) : ts_evaluated_from(total);
}

// COUNT looks at every traced block, FIND at this one.
static ts_evaluated over_threads(const call *at)
{
    ts_context context = *at->context;
    ts_moment *moment = &context.moment;
    const ts_launch *launch = ts_launch_of(at->evaluator, moment->launch);
    uint64_t block_size = ts_volume(launch->block);
    uint64_t first = at->variant == FIND ? moment->block : launch->first_traced;
    uint64_t count = block_size * (at->variant == FIND ? 1 : launch->traced_count);
    double total = at->variant == FIND ? -1 : 0;
    for (uint64_t index = 0; index < count && !at->evaluator->failed; index++) {
        moment->block = (uint32_t)(first + index / block_size);
        moment->thread = (uint32_t)(index % block_size);
        total = fold_in(at->variant, total,
                        ts_evaluate_number(at->evaluator, &context, at->node->parts[0]), index);
    }
    return ts_evaluated_from(total);
}

static ts_evaluated written(const call *at)
{
    return ts_evaluated_from(ts_evaluated_is_written(at->evaluator, argument(at, 0)));
}

static ts_evaluated accesses(const call *at)
{
    ts_evaluated place = argument(at, 0);
    if (place.kind != TS_EVALUATED_MEMORY)
        return ts_evaluation_fail(at->evaluator, "%s() takes a cell or an array", at->node->name);
    return ts_evaluated_from(ts_tally_accesses(at->evaluator, place, (ts_access_tally)at->variant));
}

static ts_evaluated events(const call *at)
{
    return ts_evaluated_from(ts_tally_events(at->evaluator, at->context->moment,
                                             text_argument(at, 0), (ts_event_tally)at->variant));
}

enum { ABSOLUTE, EXPONENTIAL, FLOOR, ROUND };

static ts_evaluated arithmetic(const call *at)
{
    double number = number_argument(at, 0);
    double scale = at->node->part_count > 1 ? pow(10, number_argument(at, 1)) : 1;
    if (at->variant == ROUND)
        return ts_evaluated_from(round(number * scale) / scale);
    if (at->variant == EXPONENTIAL)
        return ts_evaluated_from(exp(number));
    return ts_evaluated_from(at->variant == FLOOR ? floor(number) : fabs(number));
}

static ts_evaluated hex(const call *at)
{
    ts_buffer text = {0};
    ts_evaluated_text(at->evaluator, argument(at, 0), true, &text);
    return take_text(at->evaluator, &text);
}

static ts_evaluated plural(const call *at)
{
    ts_buffer text = {0};
    double count = number_argument(at, 0);
    bool is_irregular = count != 1 && at->node->part_count > 2;
    ts_evaluated_text(at->evaluator, ts_evaluated_from(count), false, &text);
    ts_buffer_printf(&text, " %s%s", text_argument(at, is_irregular ? 2 : 1),
                     count == 1 || is_irregular ? "" : "s");
    return take_text(at->evaluator, &text);
}

typedef struct function {
    const char *name;
    uint32_t least_arguments, most_arguments;
    ts_evaluated (*run)(const call *at);
    int variant;
} function;

static const function functions[] = {
    {"thread", 2, 2, elsewhere, IN_THREAD},
    {"block", 2, 2, elsewhere, IN_BLOCK},
    {"launch", 2, 2, elsewhere, IN_LAUNCH},
    {"start", 1, 1, elsewhere, AT_START},
    {"end", 1, 1, elsewhere, AT_END},
    {"sum", 1, 3, fold, SUM},
    {"min", 1, 3, fold, LEAST},
    {"max", 1, 3, fold, GREATEST},
    {"count", 1, 3, fold, COUNT},
    {"all", 1, 3, fold, ALL},
    {"find", 1, 3, fold, FIND},
    {"list", 1, 3, fold, LIST},
    {"threads", 1, 1, over_threads, COUNT},
    {"first", 1, 1, over_threads, FIND},
    {"written", 1, 1, written, 0},
    {"reads", 1, 1, accesses, TS_TALLY_READS},
    {"writes", 1, 1, accesses, TS_TALLY_WRITES},
    {"writer", 1, 1, accesses, TS_TALLY_WRITER},
    {"printed", 0, 1, events, TS_TALLY_PRINTED},
    {"skipped", 0, 1, events, TS_TALLY_SKIPPED},
    {"turns", 0, 1, events, TS_TALLY_TURNS},
    {"lanes", 0, 1, events, TS_TALLY_LANES},
    {"atomics", 0, 1, events, TS_TALLY_ATOMICS},
    {"barriers", 0, 0, events, TS_TALLY_BARRIERS},
    {"conflicts", 0, 1, events, TS_TALLY_CONFLICTS},
    {"sectors", 0, 1, events, TS_TALLY_SECTORS},
    {"requests", 0, 1, events, TS_TALLY_REQUESTS},
    {"abs", 1, 1, arithmetic, ABSOLUTE},
    {"exp", 1, 1, arithmetic, EXPONENTIAL},
    {"floor", 1, 1, arithmetic, FLOOR},
    {"round", 1, 2, arithmetic, ROUND},
    {"hex", 1, 1, hex, 0},
    {"plural", 2, 3, plural, 0},
};

static const function *function_named(const char *name)
{
    for (size_t index = 0; index < TS_COUNT(functions); index++)
        if (!strcmp(functions[index].name, name))
            return &functions[index];
    return NULL;
}

bool ts_function_check(const ts_expression *node, ts_error *error)
{
    const function *row = function_named(node->name);
    if (row)
        return (node->part_count >= row->least_arguments &&
                node->part_count <= row->most_arguments) ||
               ts_fail(error, "%s() does not take %u argument%s", node->name, node->part_count,
                       node->part_count == 1 ? "" : "s");
    ts_error_set(error, "there is no function '%s'; there are", node->name);
    for (size_t index = 0; index < TS_COUNT(functions); index++)
        ts_error_set(error, "%s%s %s", error->message, index ? "," : "", functions[index].name);
    return false;
}

ts_evaluated ts_evaluate_call(ts_evaluator *evaluator, const ts_context *context,
                              const ts_expression *node)
{
    const function *row = function_named(node->name);
    return row->run(&(call){evaluator, context, node, row->variant});
}
