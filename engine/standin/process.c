#include "standin/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/process.h"
#include "standin/backlog.h"
#include "standin/built_code.h"
#include "standin/call.h"
#include "standin/call_site.h"
#include "standin/host_accesses.h"
#include "standin/host_heap.h"
#include "standin/host_threads.h"
#include "standin/observer.h"
#include "standin/tracing.h"
#include "standin/watcher.h"

runtime_state runtime;

static pthread_once_t started = PTHREAD_ONCE_INIT, ends_at_exit = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int complaints;
static ts_writer *writer;
static pid_t owner; // a forked child leaves the recording alone
static atomic_bool is_running;
static _Thread_local bool holds_lock;
static atomic_bool has_had_call;
static bool is_early_fork; // made before the first call, so that CUDA itself would work in it

// For trouble that no recording can carry.
static _Noreturn void complain(const ts_error *error)
{
    if (complaints >= 0)
        ts_write_all(complaints, error->message, strlen(error->message));
    else
        fprintf(stderr, "tilestep: %s\n", error->message);
    _exit(TS_PROGRAM_STOPPED);
}

static bool is_child_of_command(void)
{
    return runtime.spec.command_process && runtime.spec.command_process != owner;
}

// A program that gives up, or launches nothing, has left undone what the user wanted checked.
static void finish_with_status(int status)
{
    ts_buffer why = {0};
    watcher_collect();
    if (status)
        ts_buffer_printf(&why, "the program ended with status %d %s.", status,
                         runtime.launches ? "and may have left work undone"
                                          : "before it launched a kernel");
    else if (!runtime.launches && !is_child_of_command()) // which may only look for a GPU
        ts_buffer_printf(&why, "the program launched no kernel.");
    if (why.size)
        watcher_quote_output(&why);
    bool is_fault = status && !runtime.launches;
    if (why.size && !is_fault) {
        why.data[0] = 'T';
        runtime_record(TS_HOST_UNCHECKED, why.data, why.size);
    }
    runtime_finish(is_fault ? &(ts_status){TS_END_FAULT, why.data} : NULL);
    free(why.data);
}

static void finish_at_exit(int status, void *unused)
{
    (void)unused;
    if (getpid() != owner)
        return;
    finish_all_work();
    watcher_flush_streams();
    runtime_lock();
    if (runtime.cancelled) // the signal may have cut a wait of the program's short
        runtime_stop(TS_END_CANCELLED, "the run was cancelled");
    warn_of_lost_output();
    finish_with_status(status);
    ts_error error = {0};
    if (!runtime.spec.command_process && !check_anything_traced(&error))
        complain(&error);
    runtime_unlock();
}

void runtime_exit(int status)
{
    if (can_enter_runtime())
        finish_at_exit(status, NULL);
    _exit(status);
}

static void begin_run(void)
{
    if (runtime.spec.descriptor >= 0) {
        writer = ts_writer_open(runtime.spec.descriptor);
        runtime.recording = ts_writer_sink(writer);
    }
    ts_sink sink = observer_sink();
    runtime.spec.cancel = &runtime.cancelled;
    ts_live_begin(&runtime.live, &runtime.spec, &sink);
}

static void leave_run_to_parent(void)
{
    is_running = false;
    if (!writer)
        return;
    runtime.recording = (ts_sink){0};
    runtime.sticky_error = cudaErrorInitializationError; // as with CUDA itself
    is_early_fork = !has_had_call;
}

// Before the program's static objects are built, so that the run ends after their destructors.
static void end_run_at_exit(void)
{
    on_exit(finish_at_exit, NULL);
}

static void start(void)
{
    ts_error error = {0};
    owner = getpid();
    if (!ts_inherit_spec(&runtime.spec, &complaints, &error) ||
        !ts_live_open(&runtime.live, &runtime.spec, &error))
        complain(&error);
    ts_error_clear(&error);
    begin_run();
    pthread_once(&ends_at_exit, end_run_at_exit);
    if (writer) {
        watcher_start();
        hook_sudden_exits();
    }
    if (runtime.spec.detail != TS_DETAIL_OUTPUT && !runtime.hosts_language)
        watch_host_heap();
    pthread_atfork(NULL, NULL, leave_run_to_parent);
    this_thread();
    is_running = writer;
}

// It fails, as with CUDA itself, but the child has no recording to say so in.
void note_launch_in_fork(void)
{
    static const char why[] = "a child that was forked after CUDA had started launches a kernel, "
                              "which fails (cudaErrorInitializationError)";
    if (writer && getpid() != owner && complaints >= 0 && !lseek(complaints, 0, SEEK_END))
        ts_write_all(complaints, why, strlen(why));
}

void runtime_start(void)
{
    if (is_early_fork)
        complain(
            &(ts_error){"a forked child uses CUDA, which tilestep follows only in an executable; "
                        "see 'tilestep build --help'"});
    has_had_call = true;
    pthread_once(&started, start);
}

// A process of a command may fork or choose its GPU first, or never use CUDA at all.
void runtime_load(void)
{
    pthread_once(&ends_at_exit, end_run_at_exit);
    if (!ts_is_in_command())
        pthread_once(&started, start);
}

void runtime_lock(void)
{
    pthread_mutex_lock(&lock);
    holds_lock = true;
}

bool runtime_try_lock(void)
{
    holds_lock = !pthread_mutex_trylock(&lock);
    return holds_lock;
}

void runtime_unlock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&lock);
}

bool runtime_holds_lock(void)
{
    return holds_lock;
}

bool can_enter_runtime(void)
{
    return is_running && !holds_lock;
}

void runtime_finish(const ts_status *status)
{
    if (!runtime.live.session)
        return;
    watcher_collect();
    flush_host_accesses();
    is_running = false;
    observer_end_run_with(status);
    ts_session_close(runtime.live.session);
    runtime.live.session = NULL;
    runtime.recording = (ts_sink){0};
    runtime.sticky_error = cudaErrorCudartUnloading;
    ts_error error = {0};
    if (writer && !ts_writer_close(writer, &error))
        complain(&error);
    watcher_stop();
}

void runtime_end_early(const char *why)
{
    reveal_device_results();
    fflush(NULL);
    if (!writer)
        fprintf(stderr, "tilestep: %s\n", why);
    runtime_finish(&(ts_status){TS_END_FINISHED, why});
    _exit(EXIT_SUCCESS);
}

void runtime_stop(ts_ending ending, const char *format, ...)
{
    ts_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    reveal_device_results();
    if (!writer) {
        fflush(stdout);
        fprintf(stderr, "tilestep: %s\n", ts_buffer_text(&message));
    }
    runtime_finish(&(ts_status){ending, ts_buffer_text(&message)});
    _exit(TS_PROGRAM_STOPPED);
}

static _Noreturn void stop_at_call(const char *what, const char *why)
{
    ts_host_line place = line_of_call();
    runtime_stop(TS_END_FAULT, "%sthe program %s, which tilestep %s",
                 place.line ? ts_format("%s:%u: ", place.file, place.line) : "", what, why);
}

void stop_at_uncovered(const char *what)
{
    stop_at_call(what, "does not cover");
}

void stop_unless_simulated(const char *what)
{
    if (is_on_gpu())
        stop_at_call(what, "covers only on the simulator (--on sim)");
}

void require(bool succeeded, const ts_error *error)
{
    if (!succeeded)
        runtime_stop(TS_END_FAULT, "%s", error->message);
}

void runtime_record(ts_host_kind kind, const char *text, size_t size)
{
    if (!runtime.recording.host)
        return;
    ts_host_event event = {kind, runtime.launches, text, (uint32_t)size, "", 0};
    if (kind == TS_HOST_BAD_COPY || kind == TS_HOST_BAD_LAUNCH || kind == TS_HOST_FAILED_CALL ||
        kind >= TS_HOST_UNCHECKED) {
        ts_host_line place = line_of_call();
        event.file = place.file;
        event.line = place.line;
    }
    runtime.recording.host(runtime.recording.context, &event);
}

static void tell(ts_host_kind kind, const char *format, va_list arguments)
{
    ts_buffer text = {0};
    ts_buffer_vprintf(&text, format, arguments);
    if (writer)
        runtime_record(kind, text.data, text.size);
    else
        fprintf(stderr, "tilestep: %s\n", text.data);
    free(text.data);
}

void runtime_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(TS_HOST_NOTICE, format, arguments);
    va_end(arguments);
}

void runtime_unchecked(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tell(TS_HOST_UNCHECKED, format, arguments);
    va_end(arguments);
}

// Of the GPU back end, which a build may lack.
void *ts_cuda_function(const char *name) __attribute__((weak));

void *driver_function(const char *name)
{
    return is_on_gpu() ? ts_cuda_function(name) : NULL;
}

// The builder points each CUDA call that the stand-in lacks at this.
void tilestep_not_covered(const char *name)
{
    call_begin(name);
    stop_at_uncovered(ts_format("calls %s", name));
}

#ifdef __SANITIZE_ADDRESS__
// In a sanitized build of tilestep, the program's own leaks must not change its exit status.
int __lsan_is_turned_off(void)
{
    return 1;
}
#endif
