// Carries a spec to the stand-in, through the environment and inherited descriptors.
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "base/paths.h"
#include "run/descendants.h"
#include "run/process.h"
#include "run/target_kind.h"

// Texts need not be UTF-8, so each has a variable of its own beside the numbers.
#define NUMBERS "TILESTEP_RUN"
#define TEXT(name) NUMBERS "_" name

typedef struct passed_spec {
    ts_run_spec spec;
    ts_target_options options;
    int error_file, schedule;
} passed_spec;

#define NUMBER_FIELDS(X)                                                                           \
    X(options.arch)                                                                                \
    X(options.arch_suffix)                                                                         \
    X(options.stop_after)                                                                          \
    X(spec.command_process)                                                                        \
    X(options.optimize)                                                                            \
    X(options.compiler_flags.count)                                                                \
    X(options.launches.first)                                                                      \
    X(options.launches.count)                                                                      \
    X(spec.on)                                                                                     \
    X(spec.is_forceable)                                                                           \
    X(spec.is_optimized_for_gpu)                                                                   \
    X(spec.seed)                                                                                   \
    X(spec.skips_others)                                                                           \
    X(spec.keeps_contents)                                                                         \
    X(spec.detail) X(spec.filter) X(spec.max_events) X(spec.blocks.first) X(spec.blocks.count)
#define DESCRIPTOR_FIELDS(X)                                                                       \
    X(spec.descriptor) X(spec.echo) X(spec.progress) X(error_file) X(schedule)

static void put_text(const char *variable, const char *text)
{
    if (text)
        setenv(variable, text, 1);
    else
        unsetenv(variable);
}

// A copy of the descriptor that survives exec and the diversion of the standard streams.
static int pass_on(int descriptor)
{
    return descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD, STDERR_FILENO + 1);
}

static bool write_schedule(const ts_schedule *schedule, int *descriptor, ts_error *error)
{
    *descriptor = ts_unlinked_file(error);
    return *descriptor >= 0 &&
           (ts_write_all(*descriptor, schedule->items, schedule->count * sizeof(ts_turn)) ||
            ts_fail(error, "cannot pass on the schedule: %s", strerror(errno)));
}

// A command has no source. A name in the working folder stands for one, since files are named from
// there, and the command's processes may be anywhere.
static char *source_of(const ts_target *target)
{
    char *real = realpath(target->source ? target->source : ".", NULL);
    char *source = target->source ? ts_copy_text(real ? real : target->source)
                                  : ts_format("%s/%s", real ? real : ".", target->title);
    free(real);
    return source;
}

bool ts_pass_on_spec(const ts_run_spec *spec, int error_file, ts_error *error)
{
    const ts_target *target = spec->target;
    passed_spec given = {*spec, target->options, error_file, -1};
    if (spec->schedule && !write_schedule(spec->schedule, &given.schedule, error))
        return false;
    ts_settle_arch(&given.options);
    ts_buffer numbers = {0};
    ts_json_open(&numbers, NULL, '{');
    ts_json_real(&numbers, "max_seconds", spec->max_seconds);
#define PASS_ON(field) given.field = pass_on(given.field);
#define PUT(field) ts_json_signed(&numbers, #field, (int64_t)given.field);
    DESCRIPTOR_FIELDS(PASS_ON)
    DESCRIPTOR_FIELDS(PUT)
    NUMBER_FIELDS(PUT)
    ts_json_close(&numbers, '}');
    char *source = source_of(target);
    put_text(NUMBERS, numbers.data);
    put_text(TEXT("SOURCE"), source);
    put_text(TEXT("FOLDER"), spec->process_folder);
    put_text(TEXT("NAMES"), spec->process_names);
    put_text(TEXT("COMMAND"), spec->command_process ? "1" : NULL);
    put_text(TEXT("ORDER"), spec->order);
    put_text(TEXT("KERNEL"), given.options.launch.kernel);
    for (size_t i = 0; i < given.options.compiler_flags.count; i++) {
        char *variable = ts_format(TEXT("FLAG%zu"), i);
        put_text(variable, given.options.compiler_flags.items[i]);
        free(variable);
    }
    free(source);
    free(numbers.data);
    return true;
}

static const char *take_text(const char *variable, ts_arena *arena)
{
    const char *text = getenv(variable);
    return text ? ts_arena_format(arena, "%s", text) : NULL;
}

static const ts_schedule *read_schedule(int descriptor, ts_arena *arena, ts_error *error)
{
    struct stat status;
    size_t size = fstat(descriptor, &status) ? 0 : (size_t)status.st_size;
    size_t count = size / sizeof(ts_turn);
    ts_schedule schedule = {ts_arena_alloc(arena, count + 1, sizeof(ts_turn)), count, count};
    if (pread(descriptor, schedule.items, size, 0) != (ssize_t)size) {
        ts_error_set(error, "cannot read the schedule: %s", strerror(errno));
        return NULL;
    }
    close(descriptor);
    return ts_arena_copy(arena, &schedule, sizeof schedule);
}

bool ts_is_in_command(void)
{
    return getenv(TEXT("COMMAND"));
}

static bool join_command(ts_run_spec *spec, int *error_file, ts_error *error)
{
    ts_target *target = spec->target;
    if (getpid() != spec->command_process) {
        char *program = realpath("/proc/self/exe", NULL);
        target->title = ts_arena_format(&target->state->arena, "%s" TS_CHILD_PROCESS "%ld)",
                                        program ? ts_file_name(program) : "", (long)getpid());
        free(program);
    }
    if (!spec->process_folder)
        return true;
    ts_error unnamed = {0};
    char *name = ts_expand_process_name(spec->process_names ? spec->process_names : "", &unnamed);
    bool joined = ts_open_process_files(spec->process_folder, name ? name : "", &spec->descriptor,
                                        error_file, error) &&
                  (name || ts_fail(error, "%s: %s", target->title, unnamed.message));
    ts_error_clear(&unnamed);
    free(name);
    return joined;
}

bool ts_inherit_spec(ts_run_spec *spec, int *error_file, ts_error *error)
{
    ts_arena arena = {0};
    const char *text = take_text(NUMBERS, &arena), *source = take_text(TEXT("SOURCE"), &arena);
    json_t *numbers = text && source ? json_loads(text, 0, NULL) : NULL;
    *error_file = -1;
    const char *complaints = getenv(TEXT("COMPLAINTS"));
    if (!numbers && complaints)
        *error_file = open(complaints, O_WRONLY | O_CLOEXEC);
    if (!numbers)
        return ts_fail(error, complaints
                                  ? "the program starts itself as a child, which tilestep follows "
                                    "only in an executable; see 'tilestep build --help'"
                                  : "this program is to be started by tilestep");
    passed_spec given = {.spec.order = take_text(TEXT("ORDER"), &arena),
                         .spec.process_folder = take_text(TEXT("FOLDER"), &arena),
                         .spec.process_names = take_text(TEXT("NAMES"), &arena),
                         .options.launch.kernel = take_text(TEXT("KERNEL"), &arena)};
#define TAKE(field) given.field = json_integer_value(json_object_get(numbers, #field));
#define HIDE(field)                                                                                \
    if (!given.spec.command_process && !fcntl(given.field, F_SETFD, FD_CLOEXEC))                   \
        given.field = ts_high_descriptor(given.field);
    NUMBER_FIELDS(TAKE)
    DESCRIPTOR_FIELDS(TAKE)
    DESCRIPTOR_FIELDS(HIDE)
    given.spec.max_seconds = json_number_value(json_object_get(numbers, "max_seconds"));
    json_decref(numbers);
    const char **flags = ts_arena_alloc(&arena, given.options.compiler_flags.count, sizeof *flags);
    for (size_t i = 0; i < given.options.compiler_flags.count; i++)
        flags[i] = take_text(ts_arena_format(&arena, TEXT("FLAG%zu"), i), &arena);
    given.options.compiler_flags.items = flags;

    *spec = given.spec;
    *error_file = given.error_file;
    ts_target *target = spec->target = ts_new_target(source, &given.options);
    target->kind = &ts_program_kind;
    target->source = target->path;
    ts_arena_adopt(&target->state->arena, &arena);
    if (!spec->command_process) {
        unsetenv(NUMBERS); // the program's own children lack the descriptors
        setenv(
            TEXT("COMPLAINTS"),
            ts_arena_format(&target->state->arena, "/proc/%ld/fd/%d", (long)getpid(), *error_file),
            true);
    } else if (!join_command(spec, error_file, error)) {
        return false;
    }
    return given.schedule < 0 || (spec->command_process && spec->command_process != getpid()) ||
           (spec->schedule = read_schedule(given.schedule, &target->state->arena, error));
}
