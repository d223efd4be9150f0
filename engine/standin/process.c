// The start and the end of a run in the user's process, and the lock around the stand-in.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/process.h"
#include "standin/runtime.h"

runtime_state runtime;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int complaints;
static ts_writer *writer;
static pid_t owner; // a forked child leaves the recording alone

// For trouble that no recording can carry.
static _Noreturn void complain(const ts_error *error)
{
    if (complaints >= 0)
        ts_write_all(complaints, error->message, strlen(error->message));
    else
        fprintf(stderr, "tilestep: %s\n", error->message);
    _exit(TS_PROGRAM_STOPPED);
}

// A program that gives up before its first launch has shown nothing that could be called clean.
static void finish_with_status(int status)
{
    char *early = ts_format("the program ended with status %d before it launched a kernel", status);
    if (status && runtime.launches && writer)
        runtime_notice("the program ended with status %d", status);
    runtime_finish(status && !runtime.launches ? &(ts_status){TS_END_FAULT, early} : NULL);
    free(early);
}

static void finish_at_exit(int status, void *unused)
{
    (void)unused;
    if (getpid() != owner)
        return;
    watcher_flush_streams();
    runtime_lock();
    if (runtime.cancelled) // the signal may have cut a wait of the program's short
        runtime_stop(TS_END_CANCELLED, "the run was cancelled");
    warn_of_lost_output();
    finish_with_status(status);
    ts_error error = {0};
    if (!check_anything_traced(&error))
        complain(&error);
    runtime_unlock();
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

static void start(void)
{
    ts_error error = {0};
    owner = getpid();
    if (!ts_inherit_spec(&runtime.spec, &complaints, &error) ||
        !ts_live_open(&runtime.live, &runtime.spec, &error))
        complain(&error);
    ts_error_clear(&error);
    begin_run();
    // Registered before the program's static objects are built, so it runs after their destructors.
    on_exit(finish_at_exit, NULL);
    if (writer)
        watcher_start();
}

void runtime_start(void)
{
    pthread_once(&started, start);
}

void runtime_lock(void)
{
    pthread_mutex_lock(&lock);
}

bool runtime_try_lock(void)
{
    return !pthread_mutex_trylock(&lock);
}

void runtime_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void runtime_finish(const ts_status *status)
{
    if (!runtime.live.session)
        return;
    watcher_collect();
    observer_end_run_with(status);
    ts_session_close(runtime.live.session);
    runtime.live.session = NULL;
    runtime.recording = (ts_sink){0};
    runtime.sticky_error = cudaErrorCudartUnloading;
    ts_error error = {0};
    if (writer && !ts_writer_close(writer, &error))
        complain(&error);
}

void runtime_stop(ts_ending ending, const char *format, ...)
{
    ts_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    wait_for_device();
    if (!writer) {
        fflush(stdout);
        fprintf(stderr, "tilestep: %s\n", ts_buffer_text(&message));
    }
    runtime_finish(&(ts_status){ending, ts_buffer_text(&message)});
    _exit(TS_PROGRAM_STOPPED);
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
    if (kind == TS_HOST_BAD_COPY || kind == TS_HOST_BAD_LAUNCH || kind == TS_HOST_FAILED_CALL) {
        host_stack stack;
        take_stack(&stack);
        find_user_line(&stack, &event.file, &event.line);
    }
    runtime.recording.host(runtime.recording.context, &event);
}

void runtime_notice(const char *format, ...)
{
    ts_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (writer)
        runtime_record(TS_HOST_NOTICE, text.data, text.size);
    else
        fprintf(stderr, "tilestep: %s\n", text.data);
    free(text.data);
}

// The builder points each CUDA call that the stand-in lacks at this.
void tilestep_not_covered(const char *name)
{
    call_begin(name);
    runtime_stop(TS_END_FAULT, "the program calls %s, which tilestep does not cover", name);
}

#ifdef __SANITIZE_ADDRESS__
// In a sanitized build of tilestep, the program's own leaks must not change its exit status.
int __lsan_is_turned_off(void)
{
    return 1;
}
#endif
