// Evaluates names, cells and operators against a recorded run.
#include "lesson/evaluate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SHOWN_LEAVES = 64, MAX_TEXT_BYTES = 64 * 1024, SEEK_WORK = 16 };

ts_evaluated ts_evaluation_fail(ts_evaluator *evaluator, const char *format, ...)
{
    if (!evaluator->failed) {
        ts_buffer message = {0};
        va_list arguments;
        va_start(arguments, format);
        ts_buffer_vprintf(&message, format, arguments);
        va_end(arguments);
        ts_error_clear(&evaluator->error);
        evaluator->error.message = message.data;
        evaluator->failed = true;
    }
    return ts_evaluated_from(0);
}

bool ts_spend(ts_evaluator *evaluator, uint64_t work)
{
    if (work > evaluator->work_left)
        ts_evaluation_fail(evaluator, "this run is too large to narrate");
    evaluator->work_left -= TS_MIN(work, evaluator->work_left);
    return !evaluator->failed;
}

const ts_launch *ts_launch_of(const ts_evaluator *evaluator, uint32_t launch)
{
    return &evaluator->run->launches[launch]->launch;
}

ts_moment ts_launch_end(const ts_evaluator *evaluator, ts_moment moment)
{
    moment.step = evaluator->run->launches[moment.launch]->event_count;
    return moment;
}

ts_timeline *ts_timeline_at(ts_evaluator *evaluator, ts_moment moment)
{
    if (!evaluator->timeline || evaluator->timeline_launch != moment.launch) {
        if (evaluator->timeline)
            ts_timeline_close(evaluator->timeline);
        evaluator->timeline =
            ts_timeline_open(evaluator->recording, evaluator->run_index, moment.launch);
        evaluator->timeline_launch = moment.launch;
    }
    if (ts_timeline_step(evaluator->timeline) != moment.step) {
        ts_spend(evaluator, SEEK_WORK);
        ts_timeline_seek(evaluator->timeline, moment.step);
    }
    return evaluator->timeline;
}

static bool is_place(ts_evaluated term)
{
    return term.kind == TS_EVALUATED_MEMORY || term.kind == TS_EVALUATED_VARIABLE;
}

static bool is_aggregate(const ts_type *type)
{
    return type->kind == TS_TYPE_ARRAY || type->kind == TS_TYPE_STRUCT;
}

// Reads a leaf, and says whether all of it has been written.
static bool read_leaf(ts_evaluator *evaluator, ts_evaluated leaf,
                      uint8_t bytes[TS_MAX_ACCESS_BYTES])
{
    ts_timeline *timeline = ts_timeline_at(evaluator, leaf.moment);
    size_t size = TS_MIN(leaf.type->size, TS_MAX_ACCESS_BYTES);
    bool written[TS_MAX_ACCESS_BYTES];
    if (leaf.kind == TS_EVALUATED_MEMORY) {
        ts_timeline_read(timeline, leaf.index, leaf.moment.block, leaf.offset, size, bytes,
                         written);
        return !memchr(written, false, size);
    }
    const ts_module *module = ts_launch_of(evaluator, leaf.moment.launch)->module;
    uint64_t whole_size = module->variables[leaf.index].type->size;
    if (!ts_spend(evaluator, whole_size / TS_MAX_ACCESS_BYTES))
        return false;
    uint8_t *whole = ts_alloc(whole_size, 1);
    bool *whole_written = ts_alloc(whole_size, sizeof *whole_written);
    ts_timeline_variable(timeline, leaf.moment.block, leaf.moment.thread, leaf.index, whole,
                         whole_written);
    memcpy(bytes, whole + leaf.offset, size);
    bool is_written = !memchr(whole_written + leaf.offset, false, size);
    free(whole);
    free(whole_written);
    return is_written;
}

uint64_t ts_evaluated_leaf_count(ts_evaluated term)
{
    return is_place(term) ? ts_leaf_count(term.type) : 1;
}

ts_evaluated ts_evaluated_leaf(ts_evaluated term, uint64_t index)
{
    if (is_place(term)) {
        ts_leaf leaf = ts_leaf_by_index(term.type, index, NULL);
        term.type = leaf.type;
        term.offset += leaf.offset;
    }
    return term;
}

bool ts_evaluated_is_written(ts_evaluator *evaluator, ts_evaluated term)
{
    uint8_t bytes[TS_MAX_ACCESS_BYTES];
    for (uint64_t index = 0; is_place(term) && index < ts_evaluated_leaf_count(term); index++)
        if (!ts_spend(evaluator, 1) || !read_leaf(evaluator, ts_evaluated_leaf(term, index), bytes))
            return false;
    return true;
}

double ts_evaluated_number(ts_evaluator *evaluator, ts_evaluated term)
{
    uint8_t bytes[TS_MAX_ACCESS_BYTES];
    if (term.kind == TS_EVALUATED_NUMBER)
        return term.number;
    if (term.kind == TS_EVALUATED_TEXT || ts_evaluated_leaf_count(term) != 1)
        return ts_evaluation_fail(evaluator, "a number is needed, not a %s",
                                  is_place(term) ? term.type->name : "text")
            .number;
    term = ts_evaluated_leaf(term, 0);
    return read_leaf(evaluator, term, bytes) ? ts_value_number(term.type, bytes) : NAN;
}

bool ts_evaluated_truth(ts_evaluator *evaluator, ts_evaluated term)
{
    double number = ts_evaluated_number(evaluator, term);
    return number != 0 && !isnan(number);
}

uint32_t ts_evaluated_index(ts_evaluator *evaluator, ts_evaluated term, uint64_t limit,
                            const char *what)
{
    double number = ts_evaluated_number(evaluator, term);
    if (number >= 0 && number < (double)TS_MIN(limit, TS_NONE) && number == floor(number))
        return (uint32_t)number;
    ts_evaluation_fail(evaluator, "there is no %s %g; there are %" PRIu64, what, number, limit);
    return 0;
}

static void add_number(double number, bool hex, ts_buffer *text)
{
    bool is_whole = number == floor(number) && fabs(number) < (double)INT64_MAX;
    if (isnan(number))
        ts_buffer_printf(text, "undefined");
    else if (is_whole)
        ts_buffer_printf(text, hex ? "0x%" PRIx64 : "%" PRId64, (int64_t)number);
    else
        ts_buffer_printf(text, "%g", number);
}

void ts_evaluated_text(ts_evaluator *evaluator, ts_evaluated term, bool hex, ts_buffer *text)
{
    if (text->size > MAX_TEXT_BYTES)
        ts_evaluation_fail(evaluator, "a text is longer than the limit of %d bytes",
                           MAX_TEXT_BYTES);
    else if (term.kind == TS_EVALUATED_TEXT)
        ts_buffer_printf(text, "%s", term.text);
    else if (term.kind == TS_EVALUATED_NUMBER)
        add_number(term.number, hex, text);
    uint64_t count = is_place(term) && !evaluator->failed ? ts_evaluated_leaf_count(term) : 0;
    for (uint64_t index = 0; index < TS_MIN(count, MAX_SHOWN_LEAVES); index++) {
        uint8_t bytes[TS_MAX_ACCESS_BYTES];
        ts_evaluated leaf = ts_evaluated_leaf(term, index);
        ts_buffer_printf(text, "%s", index ? " " : "");
        if (read_leaf(evaluator, leaf, bytes))
            ts_value_text(leaf.type, bytes, hex, text);
        else
            ts_buffer_printf(text, "unwritten");
    }
    if (count > MAX_SHOWN_LEAVES)
        ts_buffer_printf(text, " ...");
}

// Of several with one name, it prefers one that is in scope where the thread stands.
uint32_t ts_variable_named(ts_evaluator *evaluator, ts_moment moment, const char *name)
{
    const ts_launch *launch = ts_launch_of(evaluator, moment.launch);
    const ts_module *module = launch->module;
    uint32_t site =
        ts_timeline_thread(ts_timeline_at(evaluator, moment), moment.block, moment.thread).site;
    uint32_t instruction = site == TS_NONE ? TS_NONE : module->sites[site].instruction;
    uint32_t found = TS_NONE;
    for (uint32_t index = 0; index < module->variable_count; index++) {
        const ts_variable *variable = &module->variables[index];
        bool is_in_scope =
            instruction >= variable->scope_first && instruction < variable->scope_end;
        if (!strcmp(variable->name, name) &&
            (is_in_scope || (found == TS_NONE && variable->function == launch->kernel)))
            found = index;
    }
    return found;
}

static bool look_up_fact(ts_evaluator *evaluator, ts_moment moment, const char *name,
                         double *number)
{
    const ts_launch *launch = ts_launch_of(evaluator, moment.launch);
    ts_thread thread =
        ts_timeline_thread(ts_timeline_at(evaluator, moment), moment.block, moment.thread);
    ts_thread_status status = thread.status;
    const struct {
        const char *name;
        double number;
    } facts[] = {
        {"tid", moment.thread},
        {"bid", moment.block},
        {"block_size", (double)ts_volume(launch->block)},
        {"grid_size", (double)ts_volume(launch->grid)},
        {"line", thread.site == TS_NONE ? 0 : launch->module->sites[thread.site].location.line},
        {"started", status != TS_THREAD_NOT_STARTED},
        {"running", status == TS_THREAD_RUNNING},
        {"waiting", status == TS_THREAD_AT_BARRIER},
        {"exited", status == TS_THREAD_EXITED},
        {"on_gpu", evaluator->run->info.backend == TS_BACKEND_GPU},
        {"finished", evaluator->run->status.ending == TS_END_FINISHED},
    };
    for (size_t index = 0; index < TS_COUNT(facts); index++) {
        if (!strcmp(facts[index].name, name)) {
            *number = facts[index].number;
            return true;
        }
    }
    return false;
}

static ts_evaluated look_up(ts_evaluator *evaluator, const ts_context *context, const char *name)
{
    ts_evaluated term = {.moment = context->moment};
    const ts_launch *launch = ts_launch_of(evaluator, term.moment.launch);
    for (const ts_binding *binding = context->bindings; binding; binding = binding->outer)
        if (!strcmp(binding->name, name))
            return ts_evaluated_from(binding->number);
    for (term.index = 0; term.index < launch->region_count; term.index++) {
        const ts_region *region = &launch->regions[term.index];
        if (region->name && !strcmp(region->name, name)) {
            term.kind = TS_EVALUATED_MEMORY;
            term.type = region->type;
            return term;
        }
    }
    term.index = ts_variable_named(evaluator, term.moment, name);
    if (term.index != TS_NONE) {
        term.kind = TS_EVALUATED_VARIABLE;
        term.type = launch->module->variables[term.index].type;
        return term;
    }
    if (look_up_fact(evaluator, term.moment, name, &term.number))
        return term;
    return ts_evaluation_fail(evaluator, "%s has no buffer or variable '%s'",
                              launch->module->functions[launch->kernel].source_name, name);
}

static ts_evaluated element_of(ts_evaluator *evaluator, ts_evaluated array, ts_evaluated index)
{
    // A buffer of one element is described as that element, and is still written sum[0].
    if (array.kind == TS_EVALUATED_MEMORY && array.type->kind != TS_TYPE_ARRAY && !array.offset) {
        ts_evaluated_index(evaluator, index, 1, "element");
        return array;
    }
    if (!is_place(array) || !array.type || array.type->kind != TS_TYPE_ARRAY)
        return ts_evaluation_fail(evaluator, "only an array takes an index");
    uint32_t position = ts_evaluated_index(evaluator, index, array.type->count, "element");
    array.type = array.type->element;
    array.offset += position * array.type->size;
    return evaluator->failed ? ts_evaluated_from(0) : array;
}

static ts_evaluated field_of(ts_evaluator *evaluator, ts_evaluated whole, const char *name)
{
    bool is_struct =
        is_place(whole) && whole.type && is_aggregate(whole.type) && whole.type->fields;
    for (uint64_t index = 0; is_struct && index < whole.type->count; index++) {
        const ts_field *field = &whole.type->fields[index];
        if (!strcmp(field->name, name)) {
            whole.type = field->type;
            whole.offset += field->offset;
            return whole;
        }
    }
    return ts_evaluation_fail(evaluator, "there is no field '%s'", name);
}

static double apply(ts_expression_kind kind, double left, double right)
{
    switch (kind) {
    case TS_EXPRESSION_EQUAL:
        return left == right;
    case TS_EXPRESSION_UNEQUAL:
        return left != right;
    case TS_EXPRESSION_AT_MOST:
        return left <= right;
    case TS_EXPRESSION_AT_LEAST:
        return left >= right;
    case TS_EXPRESSION_LESS:
        return left < right;
    case TS_EXPRESSION_GREATER:
        return left > right;
    case TS_EXPRESSION_ADD:
        return left + right;
    case TS_EXPRESSION_SUBTRACT:
        return left - right;
    case TS_EXPRESSION_MULTIPLY:
        return left * right;
    case TS_EXPRESSION_DIVIDE:
        return left / right;
    default:
        return fmod(left, right);
    }
}

ts_evaluated ts_evaluate(ts_evaluator *evaluator, const ts_context *context,
                         const ts_expression *node)
{
    const ts_expression *left = node->parts[0], *right = node->parts[1];
    if (!ts_spend(evaluator, 1))
        return ts_evaluated_from(0);
    switch (node->kind) {
    case TS_EXPRESSION_NUMBER:
        return ts_evaluated_from(node->number);
    case TS_EXPRESSION_TEXT:
        return (ts_evaluated){.kind = TS_EVALUATED_TEXT, .text = node->name};
    case TS_EXPRESSION_NAME:
        return look_up(evaluator, context, node->name);
    case TS_EXPRESSION_CALL:
        return ts_evaluate_call(evaluator, context, node);
    case TS_EXPRESSION_INDEX: {
        ts_evaluated array = ts_evaluate(evaluator, context, left);
        return element_of(evaluator, array, ts_evaluate(evaluator, context, right));
    }
    case TS_EXPRESSION_FIELD:
        return field_of(evaluator, ts_evaluate(evaluator, context, left), node->name);
    case TS_EXPRESSION_NOT:
        return ts_evaluated_from(!ts_evaluate_truth(evaluator, context, left));
    case TS_EXPRESSION_NEGATE:
        return ts_evaluated_from(-ts_evaluate_number(evaluator, context, left));
    case TS_EXPRESSION_OR:
        return ts_evaluated_from(ts_evaluate_truth(evaluator, context, left) ||
                                 ts_evaluate_truth(evaluator, context, right));
    case TS_EXPRESSION_AND:
        return ts_evaluated_from(ts_evaluate_truth(evaluator, context, left) &&
                                 ts_evaluate_truth(evaluator, context, right));
    default: {
        double first = ts_evaluate_number(evaluator, context, left);
        return ts_evaluated_from(
            apply(node->kind, first, ts_evaluate_number(evaluator, context, right)));
    }
    }
}

double ts_evaluate_number(ts_evaluator *evaluator, const ts_context *context,
                          const ts_expression *node)
{
    return ts_evaluated_number(evaluator, ts_evaluate(evaluator, context, node));
}

bool ts_evaluate_truth(ts_evaluator *evaluator, const ts_context *context,
                       const ts_expression *node)
{
    return ts_evaluated_truth(evaluator, ts_evaluate(evaluator, context, node));
}

ts_evaluated ts_evaluate_text(ts_evaluator *evaluator, ts_moment moment, const char *expression)
{
    if (evaluator->failed)
        return ts_evaluated_from(0);
    const ts_expression *node =
        ts_expression_parse(expression, &evaluator->scratch, &evaluator->error);
    evaluator->failed = !node;
    return node ? ts_evaluate(evaluator, &(ts_context){moment, NULL}, node) : ts_evaluated_from(0);
}
