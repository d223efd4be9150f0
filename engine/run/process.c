#include "run/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

enum { POLL_MILLISECONDS = 5, NOT_STARTED = 127, MESSAGE_BYTES = 512, FIRST_HIGH_DESCRIPTOR = 900 };

// Input from a file gets a position of its own, so that the next run reads it all again.
static void reopen_input(void)
{
    off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int own = position < 0 ? -1 : open("/dev/stdin", O_RDONLY | O_CLOEXEC);
    if (own >= 0 && lseek(own, position, SEEK_SET) == position)
        dup2(own, STDIN_FILENO);
}

int ts_high_descriptor(int descriptor)
{
    int high = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_HIGH_DESCRIPTOR);
    return high < 0 ? descriptor : high;
}

void ts_prepare_child(void)
{
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    reopen_input();
}

void ts_execute(const char *executable, const char *name, const ts_run_spec *spec, ts_error *error)
{
    ts_texts given = spec->target->options.program_arguments;
    const char **arguments = ts_alloc(given.count + 2, sizeof *arguments);
    arguments[0] = name;
    for (size_t i = 0; i < given.count; i++)
        arguments[i + 1] = given.items[i];
    execv(executable, (char *const *)arguments);
    ts_error_set(error, "cannot start %s: %s", executable, strerror(errno));
    free(arguments);
}

// Returns only if it fails.
static void become_program(const char *executable, const ts_run_spec *spec, int error_file,
                           ts_error *error)
{
    // The program is named as if it had been built beside its source.
    const char *source = spec->target->source, *extension = strrchr(source, '.');
    char *name = ts_copy(source, extension ? (size_t)(extension - source) : strlen(source));
    if (ts_pass_on_spec(spec, error_file, error))
        ts_execute(executable, name, spec, error);
    free(name);
}

static _Noreturn void run_as_child(const char *executable, const ts_run_spec *spec, int error_file)
{
    ts_prepare_child();
    ts_error error = {0};
    become_program(executable, spec, error_file, &error);
    ts_write_all(error_file, error.message, strlen(error.message));
    _exit(NOT_STARTED);
}

static int wait_for(pid_t child, const ts_run_spec *spec)
{
    int status = 0;
    for (bool was_told = false; !waitpid(child, &status, WNOHANG);
         poll(NULL, 0, POLL_MILLISECONDS)) {
        if (ts_run_is_cancelled(spec) && !was_told) {
            kill(child, SIGTERM);
            was_told = true;
        }
        if (spec->follower) // a large module takes as long to read here as its launch does there
            ts_recording_refresh(spec->follower);
    }
    return status;
}

void ts_note_death(int descriptor, int status)
{
    if (!WIFSIGNALED(status))
        return;
    char *why = ts_format("the program was ended by signal %d (%s)%s", WTERMSIG(status),
                          strsignal(WTERMSIG(status)),
                          WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory." : ".");
    ts_write_death(descriptor, why);
    free(why);
}

static bool record_child(const char *executable, const ts_run_spec *spec, ts_error *error)
{
    int error_file = ts_unlinked_file(error);
    if (error_file < 0)
        return false;
    pid_t child = fork();
    if (!child)
        run_as_child(executable, spec, error_file);
    char message[MESSAGE_BYTES] = "";
    bool has_started = child > 0;
    if (child < 0) {
        ts_error_set(error, "cannot start %s: %s", spec->target->source, strerror(errno));
    } else {
        int status = wait_for(child, spec);
        if (WIFSIGNALED(status) && !lseek(spec->descriptor, 0, SEEK_CUR) &&
            !ts_run_is_cancelled(spec))
            has_started = ts_fail(error, "%s died as it started: %s", spec->target->source,
                                  strsignal(WTERMSIG(status)));
        else if (lseek(spec->descriptor, 0, SEEK_CUR))
            ts_note_death(spec->descriptor, status);
        if (pread(error_file, message, sizeof message - 1, 0) > 0)
            ts_error_set(error, "%s", message);
    }
    close(error_file);
    return has_started && !*message;
}

bool ts_run_process(const char *executable, const ts_run_spec *spec, int descriptor,
                    ts_error *error)
{
    ts_run_spec inherited = *spec;
    inherited.descriptor = descriptor;
    if (!spec->replaces_process)
        return record_child(executable, &inherited, error);
    become_program(executable, &inherited, -1, error);
    return false;
}
