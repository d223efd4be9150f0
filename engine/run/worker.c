// Runs a target in a forked process, so that a device fault or a hang never reaches the caller.
//
// The worker's standard error is a pipe to its parent. A NUL byte on it says that the recording has
// grown, anything else is error text, and its end is the worker's.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run/comparison.h"
#include "run/target_kind.h"
#include "run/worker.h"
#include "trace/spool.h"

enum { WATCH_MILLISECONDS = 40, READ_BYTES = 4096, MAX_ERROR_BYTES = 1024 * 1024 };

struct ts_worker {
    pid_t process; // 0 once it has ended
    int pipe;
    bool was_cancelled, failed;
    ts_run *run; // in memory that both processes share
    ts_buffer error;
};

// Only ever set in the worker's process, where a signal handler has nowhere else to put it.
static volatile sig_atomic_t cancel_requested;

static void request_cancel(int signal_number)
{
    cancel_requested = signal_number;
}

typedef struct watch {
    pid_t parent;
    int recording;
} watch;

static void *watch_over(void *context)
{
    const watch *watched = context;
    for (off_t told = 0; getppid() == watched->parent; poll(NULL, 0, WATCH_MILLISECONDS)) {
        struct stat status;
        if (!fstat(watched->recording, &status) && status.st_size != told) {
            told = status.st_size;
            ts_write_all(STDERR_FILENO, "", 1);
        }
    }
    kill(0, SIGKILL);
    return NULL;
}

// The parent's handlers would restore a terminal that is not this process's to touch.
static void take_over_signals(void)
{
    static const int inherited[] = {SIGHUP, SIGQUIT, SIGILL,  SIGABRT, SIGFPE,  SIGSEGV,
                                    SIGBUS, SIGCHLD, SIGCONT, SIGTSTP, SIGWINCH};
    for (size_t index = 0; index < TS_COUNT(inherited); index++)
        signal(inherited[index], SIG_DFL);
    struct sigaction action = {.sa_handler = request_cancel, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGPIPE, &action, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void work(ts_worker_task *task, void *context, watch *watched, int pipe_end,
                           ts_run *run)
{
    setpgid(0, 0); // so that one signal ends the compiler and a whole program too
    int nothing = open("/dev/null", O_RDWR);
    if (isatty(STDIN_FILENO))
        dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(pipe_end, STDERR_FILENO);
    close(pipe_end);
    take_over_signals();
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch_over, watched);
    ts_error error = {0};
    if (task(context, watched->recording, &cancel_requested, run, &error))
        _exit(EXIT_SUCCESS);
    ts_blame_temporary_folder(&error);
    ts_write_all(STDERR_FILENO, error.message, strlen(error.message));
    _exit(EXIT_FAILURE);
}

static bool fork_worker(ts_worker *worker, ts_worker_task *task, void *context, int recording)
{
    int ends[2];
    void *shared =
        mmap(NULL, sizeof *worker->run, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return false;
    worker->run = shared;
    if (pipe(ends))
        return false;
    watch watched = {getpid(), recording};
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t process = fork();
    if (!process) {
        close(ends[0]);
        work(task, context, &watched, ends[1], worker->run);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    worker->pipe = ends[0];
    if (process < 0)
        return false;
    worker->process = process;
    setpgid(process, process);
    fcntl(worker->pipe, F_SETFL, O_NONBLOCK);
    fcntl(worker->pipe, F_SETFD, FD_CLOEXEC);
    return true;
}

static ts_worker *idle_worker(void)
{
    return ts_copy(&(ts_worker){.pipe = -1}, sizeof(ts_worker));
}

static ts_worker *start_writing(int descriptor, ts_worker_task *task, void *context,
                                ts_recording **recording, ts_error *error)
{
    ts_worker *worker = idle_worker();
    if (fork_worker(worker, task, context, descriptor)) {
        *recording = ts_recording_follow(descriptor);
        return worker;
    }
    ts_error_set(error, "cannot start a worker process: %s", strerror(errno));
    close(descriptor);
    ts_worker_close(worker);
    return NULL;
}

ts_worker *ts_worker_start_task(ts_worker_task *task, void *context, ts_recording **recording,
                                ts_error *error)
{
    int descriptor = ts_unlinked_file(error);
    return descriptor < 0 ? NULL : start_writing(descriptor, task, context, recording, error);
}

static bool take_in_rest(void *unused, int descriptor, const volatile sig_atomic_t *cancel,
                         ts_run *run, ts_error *error)
{
    (void)unused;
    run->origin.is_arriving = true;
    ts_write_all(STDERR_FILENO, "", 1);
    return ts_spool_rest(STDIN_FILENO, descriptor, cancel, error);
}

static bool record_target(void *target, int descriptor, const volatile sig_atomic_t *cancel,
                          ts_run *run, ts_error *error)
{
    ts_run_spec spec = ts_run_spec_of(target, cancel);
    spec.descriptor = descriptor;
    spec.keeps_contents = ts_has_expectations(&spec.target->options.expectations);
    return ts_make_run(&spec, run, error);
}

ts_worker *ts_worker_start(ts_target *target, ts_recording **recording, ts_error *error)
{
    if (target->state->is_growing) {
        target->state->is_growing = false;
        return start_writing(dup(target->state->spool), take_in_rest, NULL, recording, error);
    }
    if (!ts_target_is_recording(target) || ts_asks_for_new_run(&target->options))
        return ts_worker_start_task(record_target, target, recording, error);
    *recording = ts_target_open_recording(target, error);
    return *recording ? idle_worker() : NULL;
}

int ts_worker_descriptor(const ts_worker *worker)
{
    return worker->pipe;
}

static void reap(ts_worker *worker)
{
    int status = 0;
    while (waitpid(worker->process, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->pipe);
    worker->pipe = -1;
    worker->process = 0;
    worker->failed = status != 0;
    if (WIFSIGNALED(status) && worker->was_cancelled)
        ts_buffer_printf(&worker->error, "the run was cancelled");
    else if (WIFSIGNALED(status))
        ts_buffer_printf(&worker->error, "the worker process died: %s",
                         strsignal(WTERMSIG(status)));
}

ts_worker_status ts_worker_poll(ts_worker *worker)
{
    while (worker->process) {
        char piece[READ_BYTES];
        ssize_t size = read(worker->pipe, piece, sizeof piece);
        if (size < 0)
            break;
        if (!size)
            reap(worker);
        for (ssize_t at = 0; at < size; at++)
            if (piece[at] && worker->error.size < MAX_ERROR_BYTES)
                ts_buffer_add(&worker->error, &piece[at], 1);
    }
    return (ts_worker_status){
        .ended = !worker->process,
        .origin = worker->run ? worker->run->origin : (ts_run_origin){0},
        .error = worker->failed ? ts_buffer_text(&worker->error) : NULL,
    };
}

ts_worker_status ts_worker_wait(ts_worker *worker)
{
    while (!ts_worker_poll(worker).ended)
        poll(&(struct pollfd){.fd = worker->pipe, .events = POLLIN}, 1, -1);
    return ts_worker_poll(worker);
}

void ts_worker_cancel(ts_worker *worker)
{
    if (worker->process && worker->was_cancelled)
        kill(-worker->process, SIGKILL);
    else if (worker->process)
        kill(worker->process, SIGTERM);
    worker->was_cancelled = true;
}

void ts_worker_close(ts_worker *worker)
{
    if (!worker)
        return;
    if (worker->process) {
        kill(-worker->process, SIGKILL);
        reap(worker);
    }
    if (worker->pipe >= 0)
        close(worker->pipe);
    if (worker->run)
        munmap(worker->run, sizeof *worker->run);
    free(worker->error.data);
    free(worker);
}
