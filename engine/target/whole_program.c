// Builds a target that has a `main`, and records it from a child process.
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "target/state.h"

enum { POLL_MILLISECONDS = 5, NOT_STARTED = 127, MESSAGE_BYTES = 512 };

char *ts_target_executable(const ts_target *target, ts_executable_options *options, ts_error *error)
{
    const ts_target_options *given = &target->options;
    ts_session_options limits = ts_target_session_options(target);
    const char *order = ts_target_order(given);
    *options = (ts_executable_options){
        .source = target->source,
        .compile = {given->arch, given->optimize, given->compiler_flags.items,
                    given->compiler_flags.count},
        .arguments = given->program_arguments.items,
        .argument_count = given->program_arguments.count,
        .machine = order ? TS_MACHINE_SIM : given->on,
        .order = order,
        .seed = given->seed,
        .detail = given->detail,
        .max_events = limits.max_events,
        .max_seconds = limits.max_seconds,
        .kernel = given->launch.kernel,
        .launches = given->launches,
        .blocks = given->blocks,
        .recording = -1,
        .complaints = -1,
        .schedule = -1,
        .echo = given->shows_progress ? STDERR_FILENO : -1,
        .progress = given->shows_progress && isatty(STDERR_FILENO) ? STDERR_FILENO : -1,
    };
    TS_VECTOR(const char *) paths = {0};
    TS_PUSH(paths, target->source);
    for (size_t index = 0; index < given->more_sources.count; index++)
        TS_PUSH(paths, given->more_sources.items[index]);
    char *executable = ts_executable_build(paths.items, paths.count, &options->compile, error);
    free(paths.items);
    return executable;
}

static _Noreturn void become_program(const char *executable, ts_executable_options *options,
                                     int descriptor, int complaints)
{
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    ts_error error = {0};
    options->recording = descriptor;
    options->complaints = complaints;
    ts_executable_exec(executable, options, &error);
    ts_write_all(complaints, error.message, strlen(error.message));
    _exit(NOT_STARTED);
}

static void wait_for(pid_t child, const volatile sig_atomic_t *cancel)
{
    for (bool was_told = false; !waitpid(child, NULL, WNOHANG); poll(NULL, 0, POLL_MILLISECONDS)) {
        if (cancel && *cancel && !was_told) {
            kill(child, SIGTERM);
            was_told = true;
        }
    }
}

bool ts_record_executable(const char *executable, ts_executable_options options, int descriptor,
                          const volatile sig_atomic_t *cancel, ts_error *error)
{
    int complaints = ts_unlinked_file(error);
    if (complaints < 0)
        return false;
    pid_t child = fork();
    if (!child)
        become_program(executable, &options, descriptor, complaints);
    char message[MESSAGE_BYTES] = "";
    if (child < 0) {
        ts_error_set(error, "cannot start %s: %s", options.source, strerror(errno));
    } else {
        wait_for(child, cancel);
        if (pread(complaints, message, sizeof message - 1, 0) > 0)
            ts_error_set(error, "%s", message);
    }
    close(complaints);
    return child > 0 && !*message;
}

bool ts_record_whole_program(const ts_target *target, int descriptor,
                             const volatile sig_atomic_t *cancel, ts_error *error)
{
    ts_executable_options options;
    char *executable = ts_target_executable(target, &options, error);
    bool recorded =
        executable && ts_record_executable(executable, options, descriptor, cancel, error);
    free(executable);
    return recorded;
}
