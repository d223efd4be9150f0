// Starts a built program, and carries its options to the stand-in through the environment.
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/nvcc.h"
#include "program/build.h"
#include "program/inherit.h"

// Texts need not be UTF-8, so each has a variable of its own beside the numbers.
#define NUMBERS "TILESTEP_RUN"
#define TEXT(name) NUMBERS "_" name

#define NUMBER_FIELDS(X)                                                                           \
    X(compile.arch)                                                                                \
    X(compile.optimize)                                                                            \
    X(compile.flag_count)                                                                          \
    X(machine)                                                                                     \
    X(seed)                                                                                        \
    X(detail)                                                                                      \
    X(max_events)                                                                                  \
    X(launches.first)                                                                              \
    X(launches.count)                                                                              \
    X(blocks.first)                                                                                \
    X(blocks.count)                                                                                \
    X(recording)                                                                                   \
    X(echo)                                                                                        \
    X(progress)                                                                                    \
    X(schedule)                                                                                    \
    X(complaints)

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

static void put_options(ts_executable_options options)
{
    options.compile.arch = ts_program_arch(&options.compile);
    options.recording = pass_on(options.recording);
    options.echo = pass_on(options.echo);
    options.progress = pass_on(options.progress);
    options.complaints = pass_on(options.complaints);
    options.schedule = pass_on(options.schedule);
    json_t *numbers = json_object();
#define PUT(field) json_object_set_new(numbers, #field, json_integer((json_int_t)options.field));
    NUMBER_FIELDS(PUT)
    json_object_set_new(numbers, "max_seconds", json_real(options.max_seconds));
    char *text = json_dumps(numbers, JSON_COMPACT), *source = realpath(options.source, NULL);
    put_text(NUMBERS, text);
    put_text(TEXT("SOURCE"), source ? source : options.source);
    put_text(TEXT("ORDER"), options.order);
    put_text(TEXT("KERNEL"), options.kernel);
    for (size_t i = 0; i < options.compile.flag_count; i++) {
        char *variable = ts_format(TEXT("FLAG%zu"), i);
        put_text(variable, options.compile.flags[i]);
        free(variable);
    }
    free(source);
    free(text);
    json_decref(numbers);
}

// Input from a file gets a position of its own, so that the next run reads it all again.
static void reopen_input(void)
{
    off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int own = position < 0 ? -1 : open("/dev/stdin", O_RDONLY | O_CLOEXEC);
    if (own >= 0 && lseek(own, position, SEEK_SET) == position)
        dup2(own, STDIN_FILENO);
}

bool ts_executable_exec(const char *executable, const ts_executable_options *options,
                        ts_error *error)
{
    // The program is named as if it had been built beside its source.
    const char *extension = strrchr(options->source, '.');
    size_t length = extension ? (size_t)(extension - options->source) : strlen(options->source);
    char **arguments = ts_alloc(options->argument_count + 2, sizeof *arguments);
    arguments[0] = ts_copy(options->source, length);
    for (size_t i = 0; i < options->argument_count; i++)
        arguments[i + 1] = (char *)options->arguments[i];
    put_options(*options);
    if (options->recording >= 0)
        reopen_input();
    execv(executable, arguments);
    ts_error_set(error, "cannot start %s: %s", executable, strerror(errno));
    free(arguments[0]);
    free(arguments);
    return false;
}

// The program's own children are to see neither the variable nor the descriptors.
static const char *take_text(const char *variable, ts_arena *arena)
{
    const char *text = getenv(variable);
    if (text)
        text = ts_arena_format(arena, "%s", text);
    unsetenv(variable);
    return text;
}

bool ts_executable_inherit(ts_executable_options *options, ts_arena *arena, ts_error *error)
{
    const char *text = take_text(NUMBERS, arena);
    json_t *numbers = text ? json_loads(text, 0, NULL) : NULL;
    *options = (ts_executable_options){.source = take_text(TEXT("SOURCE"), arena),
                                       .order = take_text(TEXT("ORDER"), arena),
                                       .kernel = take_text(TEXT("KERNEL"), arena)};
#define TAKE(field) options->field = json_integer_value(json_object_get(numbers, #field));
    NUMBER_FIELDS(TAKE)
    options->max_seconds = json_real_value(json_object_get(numbers, "max_seconds"));
    json_decref(numbers);
    if (!numbers || !options->source)
        return ts_fail(error, "this program is to be started by tilestep");
    const char **flags = ts_arena_alloc(arena, options->compile.flag_count, sizeof *flags);
    for (size_t i = 0; i < options->compile.flag_count; i++)
        flags[i] = take_text(ts_arena_format(arena, TEXT("FLAG%zu"), i), arena);
    options->compile.flags = flags;
    fcntl(options->recording, F_SETFD, FD_CLOEXEC);
    fcntl(options->echo, F_SETFD, FD_CLOEXEC);
    fcntl(options->progress, F_SETFD, FD_CLOEXEC);
    fcntl(options->complaints, F_SETFD, FD_CLOEXEC);
    return true;
}

// An optimised build borrows its types from a -G build of the first source file.
static void read_debug_ptx(const ts_executable_options *options, ts_buffer *ptx)
{
    ts_error unused = {0};
    char *path = ts_nvcc_cached(options->source, &options->compile,
                                (const char *[]){"-ptx", "-G", NULL}, ".ptx", &unused);
    if (path)
        ts_read_file(path, TS_MAX_PTX_BYTES, ptx, &unused);
    ts_error_clear(&unused);
    free(path);
}

ts_program *ts_executable_program(const ts_executable_options *options, const char *ptx,
                                  ts_error *error)
{
    ts_buffer debug = {0};
    if (options->compile.optimize && options->detail != TS_DETAIL_OUTPUT &&
        ts_has_suffix(options->source, ".cu"))
        read_debug_ptx(options, &debug);
    ts_program *program = ts_program_from_ptx(options->source, ptx, debug.data, error);
    free(debug.data);
    return program;
}
