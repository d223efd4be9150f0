#include "run/descendants.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/output.h"
#include "base/paths.h"
#include "run/process.h"

enum { POLL_MILLISECONDS = 10, QUOTED_BYTES = 600, MESSAGE_BYTES = 4096, POLLS_FOR_STATUS = 100 };

typedef struct command {
    const ts_run_spec *spec;
    ts_passing_folder folder;
    char *driver_users;
    int output;  // what it prints, unless that is echoed; or -1
    pid_t child; // 0 once it has ended
    int status;
    bool was_told_to_stop;

    int descriptor;
    ts_writer *writer;
    ts_run_info first; // less its texts
    uint32_t runs, launches;
    ts_buffer kernels; // the names of the first few
    bool has_traced, has_own_run;
    TS_VECTOR(uint32_t) without_launch;
    ts_names saved; // the names of the outputs written so far
    ts_arena arena;
    ts_error trouble; // the first reason why the runs are not all that happened
} command;

static int open_file(const command *running, uint32_t number, ts_process_file which)
{
    char *path = ts_process_file_path(running->folder.path, number, which);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return descriptor;
}

static const char *read_text(command *running, uint32_t number, ts_process_file which)
{
    char text[MESSAGE_BYTES];
    int descriptor = open_file(running, number, which);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, sizeof text);
    if (descriptor >= 0)
        close(descriptor);
    return ts_arena_copy(&running->arena, text, size > 0 ? (size_t)size : 0);
}

// The process that still writes the recording, or 0.
static pid_t writer_of(int recording)
{
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(recording, F_GETLK, &lock) || lock.l_type == F_UNLCK ? 0 : TS_MAX(lock.l_pid, 1);
}

static void pause_briefly(command *running, pid_t awaited)
{
    if (ts_run_is_cancelled(running->spec)) {
        if (running->child && !running->was_told_to_stop)
            kill(running->child, SIGTERM);
        else if (!running->child && awaited > 1)
            kill(awaited, SIGTERM);
        running->was_told_to_stop = true;
    }
    poll(NULL, 0, POLL_MILLISECONDS);
    if (running->child && waitpid(running->child, &running->status, WNOHANG))
        running->child = 0;
}

static void note_trouble(command *running, const char *why)
{
    if (*why && !running->trouble.message)
        ts_error_set(&running->trouble, "%s", why);
}

static bool is_unremarkable(const ts_recorded_run *run)
{
    for (uint32_t i = 0; i < run->host_event_count; i++)
        if (run->host_events[i].kind >= TS_HOST_UNCHECKED ||
            (run->host_events[i].kind >= TS_HOST_BAD_COPY &&
             run->host_events[i].kind <= TS_HOST_FAILED_CALL))
            return false;
    return !run->launch_count && run->status.ending == TS_END_FINISHED;
}

static void note_run(command *running, const ts_recorded_run *run)
{
    if (!running->runs++) {
        running->first = (ts_run_info){run->info.backend, .seed = run->info.seed};
        running->first.device = ts_arena_format(&running->arena, "%s", run->info.device);
        running->first.order = ts_arena_format(&running->arena, "%s", run->info.order);
    }
    running->has_own_run |=
        !ts_is_of_child_process(&run->info) && run->status.ending != TS_END_CUT_OFF;
    for (uint32_t i = 0; i < run->launch_count; i++) {
        const ts_launch *launch = &run->launches[i]->launch;
        const char *name = launch->module->functions[launch->kernel].source_name;
        running->has_traced |= launch->traced_count != 0;
        running->launches++;
        if (running->kernels.size < QUOTED_BYTES &&
            !strstr(ts_buffer_text(&running->kernels), name))
            ts_buffer_printf(&running->kernels, "%s%s", running->kernels.size ? ", " : "", name);
    }
}

static void save_apart(command *running, uint32_t number, ts_recording *recording)
{
    const char *name = read_text(running, number, TS_PROCESS_NAME);
    ts_error error = {0};
    if (ts_names_get(&running->saved, name, strlen(name)) != TS_NONE)
        ts_error_set(&error, "two processes came to the name %s; add %%p to it", name);
    else
        running->spec->save_process(name, recording, &error);
    ts_names_set(&running->saved, name, strlen(name), 0);
    note_trouble(running, error.message ? error.message : "");
    ts_error_clear(&error);
}

// Only a process's parent learns which signal ended it.
static void explain_cut(command *running, const ts_recorded_run *run)
{
    if (run->status.ending != TS_END_CUT_OFF)
        return;
    bool is_own = !ts_is_of_child_process(&run->info);
    for (int i = 0; is_own && running->child && i < POLLS_FOR_STATUS; i++)
        pause_briefly(running, 0);
    if (is_own && !running->child)
        ts_note_death(running->descriptor, running->status);
    ts_write_death(running->descriptor, "the process was killed by a signal or replaced by exec.");
}

// A run is passed on while it grows, from its first launch on. One with none waits until `is_last`.
static void take_process(command *running, uint32_t number, int descriptor, bool is_last)
{
    ts_recording *recording = ts_recording_follow(descriptor);
    bool is_taken = false, is_apart = running->spec->process_names;
    uint64_t copied = 0;
    for (pid_t writer = 1; writer;) {
        writer = writer_of(descriptor);
        ts_recording_refresh(recording);
        const ts_recorded_run *run =
            ts_recording_run_count(recording) ? ts_recording_run(recording, 0) : NULL;
        is_taken =
            run && (run->launch_count || (is_last && (!running->runs || !is_unremarkable(run))));
        if (is_taken && !is_apart)
            copied = ts_writer_continue_run(running->writer, recording, 0, copied);
        if (writer)
            pause_briefly(running, writer);
    }
    if (is_taken)
        note_run(running, ts_recording_run(recording, 0));
    else if (!is_last)
        TS_PUSH(running->without_launch, number);
    if (is_taken && !is_apart)
        explain_cut(running, ts_recording_run(recording, 0));
    if (is_taken && is_apart)
        save_apart(running, number, recording);
    note_trouble(running, read_text(running, number, TS_PROCESS_ERROR));
    ts_recording_close(recording);
    char *path = ts_process_file_path(running->folder.path, number, TS_PROCESS_RUN);
    if (is_taken && truncate(path, 0)) // the name stays, so that no other process takes its number
        note_trouble(running, strerror(errno));
    free(path);
}

static void take_processes(command *running)
{
    for (uint32_t number = 0;;) {
        bool has_ended = !running->child;
        int named = open_file(running, number, TS_PROCESS_NAME); // the last that a process makes
        if (named >= 0) {
            close(named);
            take_process(running, number, open_file(running, number, TS_PROCESS_RUN), false);
            number++;
        } else if (has_ended) {
            int begun = open_file(running, number++, TS_PROCESS_RUN);
            if (begun < 0)
                break;
            close(begun);
            note_trouble(running, "a process ended just as it began to use CUDA.");
        } else {
            pause_briefly(running, 0);
        }
    }
    for (size_t i = 0; i < running->without_launch.count; i++) {
        uint32_t number = running->without_launch.items[i];
        take_process(running, number, open_file(running, number, TS_PROCESS_RUN), true);
    }
}

static void describe_ending(const command *running, ts_buffer *text)
{
    ts_buffer_printf(text, "%s ", running->spec->target->title);
    if (WIFSIGNALED(running->status))
        ts_buffer_printf(text, "was ended by a signal (%s).", strsignal(WTERMSIG(running->status)));
    else if (running->status)
        ts_buffer_printf(text, "ended with status %d.", WEXITSTATUS(running->status));
    else
        ts_buffer_printf(text, running->runs ? "launched no kernel."
                                             : "made no call to the CUDA runtime.");
    char tail[QUOTED_BYTES + 1] = "";
    off_t size = running->output < 0 ? 0 : lseek(running->output, 0, SEEK_END);
    if (size <= 0 ||
        pread(running->output, tail, QUOTED_BYTES, TS_MAX(size - QUOTED_BYTES, 0)) <= 0)
        return;
    const char *start = size > QUOTED_BYTES && strchr(tail, '\n') ? strchr(tail, '\n') + 1 : tail;
    ts_buffer_printf(text, " Its output ends:\n%.*s",
                     (int)strlen(start) - ts_has_suffix(start, "\n"), start);
}

// What no process could say for itself stands in a run of its own, so that no check is complete.
static void add_run_for_trouble(command *running)
{
    const char *why = running->trouble.message;
    ts_sink sink = ts_writer_sink(running->writer);
    ts_run_info info = running->first;
    info.driver = info.scenario = info.variant = "";
    info.title =
        ts_arena_format(&running->arena, "%s" TS_PROCESS_TREE, running->spec->target->title);
    sink.run_begin(sink.context, &info);
    sink.host(sink.context,
              &(ts_host_event){TS_HOST_UNCHECKED, 0, why, (uint32_t)strlen(why), "", 0});
    sink.run_end(sink.context, &(ts_status){TS_END_FINISHED, ""});
}

static bool conclude(command *running, ts_error *error)
{
    const ts_run_spec *spec = running->spec;
    ts_error unentered = {0};
    if (!ts_all_were_entered(running->driver_users, &unentered))
        note_trouble(running, unentered.message);
    ts_error_clear(&unentered);
    if (!running->has_own_run && (!running->launches || running->status)) {
        ts_buffer text = {0};
        describe_ending(running, &text);
        note_trouble(running, text.data);
        free(text.data);
    }
    if (running->trouble.message && (!running->runs || spec->process_names))
        return ts_fail(error, "%s", running->trouble.message);
    if (running->trouble.message)
        add_run_for_trouble(running);
    return running->has_traced || running->trouble.message || spec->detail == TS_DETAIL_OUTPUT ||
           !running->launches || ts_run_is_cancelled(spec) ||
           ts_fail(error, TS_NOTHING_TRACED, running->launches, running->kernels.data);
}

// Returns only if it fails.
static void become_command(const ts_run_spec *given, const ts_replacements *libraries,
                           const char *folder, const char *driver_users, ts_error *error)
{
    ts_run_spec spec = *given;
    spec.descriptor = spec.echo = spec.progress = -1;
    spec.command_process = getpid();
    spec.process_folder = folder;
    if (libraries->driver && spec.on == TS_ON_ANY) // it must not take that for a GPU's
        spec.on = TS_ON_SIM;
    ts_hook_python(&spec, libraries);
    if (ts_pass_on_spec(&spec, -1, error) && ts_enter_descendants(libraries, driver_users, error))
        ts_execute_command(&spec, error);
}

static bool start(command *running, const ts_replacements *libraries, ts_error *error)
{
    const ts_run_spec *spec = running->spec;
    running->driver_users = ts_format("%s/driver-users", running->folder.path);
    if (!ts_write_file(running->driver_users, "", 0, error) ||
        (spec->echo < 0 && (running->output = ts_unlinked_file(error)) < 0))
        return false;
    running->child = fork();
    if (running->child)
        return running->child > 0 || ts_fail(error, "cannot start a process: %s", strerror(errno));
    ts_prepare_child();
    dup2(spec->echo < 0 ? running->output : spec->echo, STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    become_command(spec, libraries, running->folder.path, running->driver_users, error);
    dprintf(STDERR_FILENO, "%s\n", error->message);
    _exit(TS_PROGRAM_STOPPED);
}

static bool record_command(const ts_run_spec *spec, const ts_replacements *libraries,
                           int descriptor, ts_error *error)
{
    command running = {spec, .output = -1, .descriptor = descriptor};
    if (!ts_passing_folder_open(&running.folder, error))
        return false;
    bool ran = start(&running, libraries, error);
    if (ran) {
        ts_error unwritten = {0};
        running.writer = ts_writer_open(descriptor);
        take_processes(&running);
        ran = conclude(&running, error);
        ran = ts_writer_close(running.writer, ran ? error : &unwritten) && ran;
        ts_error_clear(&unwritten);
    }
    if (running.output >= 0)
        close(running.output);
    ts_passing_folder_close(&running.folder);
    ts_names_free(&running.saved);
    ts_error_clear(&running.trouble);
    ts_arena_free(&running.arena);
    free(running.without_launch.items);
    free(running.driver_users);
    free(running.kernels.data);
    return ran;
}

bool ts_run_command(const ts_run_spec *spec, int descriptor, ts_error *error)
{
    ts_replacements libraries = {0};
    bool ran = ts_find_replacements(spec, &libraries, error);
    if (ran && spec->replaces_process)
        become_command(spec, &libraries, NULL, "", error);
    ran = ran && !spec->replaces_process && record_command(spec, &libraries, descriptor, error);
    ts_replacements_free(&libraries);
    return ran;
}
