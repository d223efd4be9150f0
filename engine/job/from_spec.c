// Builds a job from a scenario or from the command line.
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job/contents.h"
#include "job/parameters.h"

enum { QUOTED_ARGUMENT_BYTES = 60 };

// What a job's buffer was made from. Launches that are given the same argument share it.
typedef struct buffer_argument {
    const char *argument;
    const ts_type *element;
} buffer_argument;

typedef struct builder {
    ts_job *job;
    const ts_module *module;
    const ts_job_spec *spec;
    const ts_launch_settings *changes;
    const char *command;
    TS_VECTOR(buffer_argument) arguments;
    ts_slots known_slots; // of every kernel launched
    ts_error *error;
} builder;

static bool blame(builder *build, const char *argument)
{
    return ts_fail(build->error, "%.*s%s: %s", QUOTED_ARGUMENT_BYTES, argument,
                   strlen(argument) > QUOTED_ARGUMENT_BYTES ? "..." : "", build->error->message);
}

static const char *shared_argument(const builder *build, const char *name)
{
    const char *changed = ts_find_argument(build->changes->arguments, name);
    return changed ? changed : ts_find_argument(build->spec->defaults.arguments, name);
}

// A change replaces a default, and leaves alone a step that departs from that default.
static const char *argument_for(const builder *build, const ts_launch_settings *step,
                                const char *name)
{
    const char *own = ts_find_argument(step->arguments, name);
    const char *shared = shared_argument(build, name);
    return own && (!shared || ts_find_argument(build->spec->defaults.arguments, name)) ? own
                                                                                       : shared;
}

static bool make_contents(builder *build, const char *name, const char *argument,
                          const ts_type *element, ts_contents *contents)
{
    bool is_change = argument == ts_find_argument(build->changes->arguments, name);
    ts_contents_request request = {name, ts_argument_value(argument), element,
                                   is_change ? NULL : build->spec->folder};
    return ts_contents_make(&request, &build->job->arena, contents, build->error) ||
           blame(build, argument);
}

static ts_job_step write_step(uint32_t buffer, const ts_contents *contents)
{
    return (ts_job_step){
        .kind = TS_JOB_WRITE, .buffer = buffer, .size = contents->size, .bytes = contents->bytes};
}

// `symbol` is the variable that the argument fills, or TS_NONE for a new allocation.
static uint32_t buffer_for(builder *build, const char *argument, const ts_type *element,
                           uint32_t symbol)
{
    ts_job *job = build->job;
    for (uint32_t index = 0; index < build->arguments.count; index++)
        if (build->arguments.items[index].argument == argument)
            return index;
    const char *name = ts_arena_copy(&job->arena, argument, strcspn(argument, "="));
    ts_contents contents;
    if (!make_contents(build, name, argument, element, &contents))
        return TS_NONE;
    uint64_t size = symbol == TS_NONE ? contents.size : build->module->symbols[symbol].size;
    if (contents.size > size) {
        ts_error_set(build->error, "%s holds only %" PRIu64 " bytes", name, size);
        blame(build, argument);
        return TS_NONE;
    }
    uint32_t buffer = (uint32_t)job->buffers.count;
    TS_PUSH(job->buffers, (ts_job_buffer){name, size, contents.columns, 0, symbol});
    TS_PUSH(build->arguments, (buffer_argument){argument, element});
    TS_PUSH(job->steps, (ts_job_step){.kind = TS_JOB_ALLOCATE, .buffer = buffer});
    if (contents.bytes)
        TS_PUSH(job->steps, write_step(buffer, &contents));
    return buffer;
}

// "b=a" and "b=a+4" point into another argument's buffer. Returns that argument, or NULL.
static const char *aliased_argument(builder *build, const char *argument, uint64_t *elements)
{
    const char *value = ts_argument_value(argument);
    size_t length = strcspn(value, "+");
    const char *other = shared_argument(build, ts_arena_copy(&build->job->arena, value, length));
    char *end = (char *)value + length;
    *elements = *end && isdigit((unsigned char)end[1]) ? strtoull(end + 1, &end, 10) : 0;
    return other && other != argument && !*end ? other : NULL;
}

static bool fill_slot(builder *build, const ts_slot *slot, const char *argument, ts_job_step *step)
{
    const char *value = ts_argument_value(argument);
    if (!ts_slot_takes_buffer(slot, value))
        return ts_parse_leaves(slot->type, value, step->bytes + slot->offset, build->error) ||
               blame(build, argument);
    if (!strcmp(value, "null"))
        return true;
    uint64_t elements;
    const ts_type *element = ts_slot_element(slot);
    const char *other = aliased_argument(build, argument, &elements);
    uint32_t buffer = buffer_for(build, other ? other : argument, element, TS_NONE);
    uint64_t offset = other ? elements * (element && element->size ? element->size : 1) : 0;
    step->pointers[step->pointer_count++] = (ts_job_pointer){slot->offset, offset, buffer};
    return buffer != TS_NONE;
}

static bool check_names(builder *build, const ts_slots *slots)
{
    ts_texts arguments = build->changes->arguments;
    for (size_t index = 0; index < arguments.count; index++) {
        const char *argument = arguments.items[index];
        if (ts_find_variable(build->module, argument, strcspn(argument, "=")) == TS_NONE &&
            !ts_check_slot_named(slots, argument, build->error))
            return false;
    }
    return true;
}

static bool check_complete(builder *build, const ts_launch_settings *settings,
                           const ts_launch_request *request, const ts_slots *slots)
{
    // A misspelt name comes first, or the suggested command line would repeat it.
    if (!build->spec->step_count && !check_names(build, slots))
        return false;
    ts_buffer text = {0};
    for (size_t index = 0; index < slots->count; index++)
        if (!argument_for(build, settings, slots->items[index].name))
            ts_buffer_printf(&text, "%s%s", text.size ? ", " : "a value for ",
                             slots->items[index].name);
    if (!request->block.x)
        ts_buffer_printf(&text, "%sa block size", text.size ? ", and " : "");
    if (!text.size)
        return true;
    ts_buffer_printf(&text, slots->count ? ". Its parameters are:" : ".");
    ts_list_slots(slots, &text);
    if (build->command) {
        ts_buffer_printf(&text, "\nFor example:\n    %s", build->command);
        ts_suggest_options(build->module, request->kernel, slots, build->changes, &text);
    } else {
        ts_buffer_printf(&text, "\nThe scenario gives these under 'args' and 'block'.");
    }
    ts_error_set(build->error, "%s needs %s", build->module->functions[request->kernel].source_name,
                 text.data);
    free(text.data);
    return false;
}

static bool make_launch(builder *build, const ts_launch_settings *settings, ts_job_step *step)
{
    const char *name =
        build->changes->kernel ? build->changes->kernel : build->spec->defaults.kernel;
    uint32_t kernel =
        ts_find_kernel(build->module, settings->kernel ? settings->kernel : name, build->error);
    if (kernel == TS_NONE)
        return false;
    ts_arena *arena = &build->job->arena;
    ts_slots slots = ts_kernel_slots(build->module, kernel, arena);
    *step = (ts_job_step){
        .kind = TS_JOB_LAUNCH,
        .size = build->module->functions[kernel].parameter_bytes,
        .pointers = ts_arena_alloc(arena, slots.count, sizeof *step->pointers),
        .launch = {.kernel = kernel, .grid = {1, 1, 1}, .traced_count = TS_NONE},
    };
    step->bytes = ts_arena_alloc(arena, step->size, 1);
    ts_apply_settings(&build->spec->defaults, &step->launch);
    ts_apply_settings(settings, &step->launch);
    ts_apply_settings(build->changes, &step->launch);
    bool made = check_complete(build, settings, &step->launch, &slots);
    for (size_t index = 0; made && index < slots.count; index++) {
        const ts_slot *slot = &slots.items[index];
        TS_PUSH(build->known_slots, *slot);
        made = fill_slot(build, slot, argument_for(build, settings, slot->name), step);
    }
    free(slots.items);
    return made;
}

static uint32_t named_buffer(builder *build, const char *name)
{
    for (uint32_t index = 0; index < build->job->buffers.count; index++)
        if (!strcmp(build->job->buffers.items[index].name, name))
            return index;
    ts_error_set(build->error, "a step names '%s', which is no buffer of any launch", name);
    return TS_NONE;
}

static bool make_transfer(builder *build, const ts_job_spec_step *wanted, ts_job_step *step)
{
    const ts_job_buffer *buffers = build->job->buffers.items;
    uint32_t to = named_buffer(build, wanted->to);
    if (to == TS_NONE)
        return false;
    if (wanted->kind == TS_SPEC_COPY) {
        uint32_t from = named_buffer(build, wanted->from);
        if (from == TS_NONE)
            return false;
        *step = (ts_job_step){
            .kind = TS_JOB_COPY, .buffer = to, .from_buffer = from, .size = buffers[from].size};
    } else {
        ts_contents contents;
        const char *argument =
            ts_arena_format(&build->job->arena, "%s=%s", wanted->to, wanted->from);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a named buffer has an argument
        if (!make_contents(build, wanted->to, argument, build->arguments.items[to].element,
                           &contents))
            return false;
        if (!contents.bytes)
            return ts_fail(build->error, "a step cannot set %s to uninit", wanted->to);
        *step = write_step(to, &contents);
    }
    return step->size <= buffers[to].size ||
           ts_fail(build->error, "a step puts %" PRIu64 " bytes into %s, which holds %" PRIu64,
                   step->size, wanted->to, buffers[to].size);
}

static bool has_buffer(const builder *build, const char *argument)
{
    for (size_t index = 0; index < build->arguments.count; index++)
        if (build->arguments.items[index].argument == argument)
            return true;
    return false;
}

// Arguments that no parameter took fill __device__ and __constant__ variables. A scenario may
// give more than one variant needs; on the command line, a spare one is a mistake.
static bool fill_variables(builder *build, ts_texts arguments, bool must_be_used)
{
    for (size_t index = 0; index < arguments.count; index++) {
        size_t length = strcspn(arguments.items[index], "=");
        const char *name = ts_arena_copy(&build->job->arena, arguments.items[index], length);
        const char *argument = shared_argument(build, name);
        uint32_t symbol = ts_find_variable(build->module, name, length);
        if (!argument || has_buffer(build, argument))
            continue;
        if (symbol == TS_NONE) {
            if (must_be_used && !ts_check_slot_named(&build->known_slots, argument, build->error))
                return false;
            continue;
        }
        const ts_type *element = ts_innermost_element(build->module->symbols[symbol].type);
        if (buffer_for(build, argument, element, symbol) == TS_NONE)
            return false;
    }
    return true;
}

// Launches are made first, because a buffer takes its type from the parameter that points to it.
static bool build_steps(builder *build, const ts_job_spec_step *wanted, uint32_t count)
{
    ts_job_step *steps = ts_arena_alloc(&build->job->arena, count, sizeof *steps);
    for (uint32_t index = 0; index < count; index++)
        if (wanted[index].kind == TS_SPEC_LAUNCH &&
            !make_launch(build, &wanted[index].launch, &steps[index]))
            return false;
    if (!fill_variables(build, build->spec->defaults.arguments, false) ||
        !fill_variables(build, build->changes->arguments, true))
        return false;
    for (uint32_t index = 0; index < count; index++) {
        if (wanted[index].kind != TS_SPEC_LAUNCH &&
            !make_transfer(build, &wanted[index], &steps[index]))
            return false;
        TS_PUSH(build->job->steps, steps[index]);
    }
    return true;
}

ts_job *ts_job_from_spec(const ts_module *module, const ts_job_spec *spec,
                         const ts_launch_settings *changes, const char *command, ts_error *error)
{
    static const ts_launch_settings no_changes;
    static const ts_job_spec_step only_launch = {.kind = TS_SPEC_LAUNCH};
    builder build = {
        .job = ts_alloc(1, sizeof *build.job),
        .module = module,
        .spec = spec,
        .changes = changes ? changes : &no_changes,
        .command = command,
        .error = error,
    };
    TS_PUSH(build.job->modules, module);
    TS_PUSH(build.job->steps, (ts_job_step){.kind = TS_JOB_LOAD});
    bool built = spec->step_count ? build_steps(&build, spec->steps, spec->step_count)
                                  : build_steps(&build, &only_launch, 1);
    free(build.arguments.items);
    free(build.known_slots.items);
    if (built)
        return build.job;
    ts_job_free(build.job);
    return NULL;
}
