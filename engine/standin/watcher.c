// A thread that puts the program's output into the recording, and closes it on a crash or Ctrl-C.
#include "standin/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/process.h"
#include "standin/crashes.h"
#include "standin/process.h"

enum {
    PIECE_BYTES = 64 * 1024,
    PAUSE_MILLISECONDS = 50,
    QUOTED_BYTES = 400,
    QUOTED_LINES = 4,
};
#define MAX_RECORDED_OUTPUT (16 * TS_MIB)

typedef struct stream {
    int descriptor;
    ts_host_kind kind;
    int reading_end;
    int original;    // where it led before
    ts_buffer taken; // from the pipe, but not yet recorded
    ts_buffer tail;  // its last QUOTED_BYTES
} stream;

static stream streams[] = {{.descriptor = STDOUT_FILENO, .kind = TS_HOST_OUTPUT},
                           {.descriptor = STDERR_FILENO, .kind = TS_HOST_ERROR_OUTPUT}};
// Emptying the pipes never waits for the stand-in's lock, so a full pipe cannot stall a CUDA call.
static pthread_mutex_t streams_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t output_bytes;
static bool is_watching;
static pid_t watched_process;

static void keep_tail(ts_buffer *tail, const char *piece, size_t size)
{
    ts_buffer_add(tail, piece, size);
    if (tail->size > QUOTED_BYTES) {
        memmove(tail->data, tail->data + tail->size - QUOTED_BYTES, QUOTED_BYTES + 1);
        tail->size = QUOTED_BYTES;
    }
}

void watcher_echo(int descriptor, const char *bytes, size_t size)
{
    int to = runtime.spec.command_process ? streams[descriptor == STDERR_FILENO].original
                                          : runtime.spec.echo;
    if (to >= 0)
        ts_write_all(to, bytes, size);
}

static void empty_pipe(stream *from)
{
    static char piece[PIECE_BYTES];
    ssize_t size;
    do {
        size = read(from->reading_end, piece, sizeof piece);
        if (size <= 0)
            return;
        watcher_echo(from->descriptor, piece, (size_t)size);
        if (output_bytes < MAX_RECORDED_OUTPUT)
            ts_buffer_add(&from->taken, piece, (size_t)size);
        keep_tail(&from->tail, piece, (size_t)size);
        output_bytes += (uint64_t)size;
    } while (size == sizeof piece);
}

static void take_output(bool record)
{
    static bool limit_told;
    pthread_mutex_lock(&streams_lock);
    for (stream *each = streams; each < streams + TS_COUNT(streams); each++) {
        empty_pipe(each);
        if (record && each->taken.size) {
            runtime_record(each->kind, each->taken.data, each->taken.size);
            ts_buffer_clear(&each->taken);
        }
    }
    if (record && output_bytes >= MAX_RECORDED_OUTPUT && !limit_told) {
        runtime_notice("only the first %llu MiB of the program's output are recorded",
                       MAX_RECORDED_OUTPUT / TS_MIB);
        limit_told = true;
    }
    pthread_mutex_unlock(&streams_lock);
}

void watcher_collect(void)
{
    if (is_watching && runtime.recording.host) // a forked child has no recording
        take_output(true);
}

void watcher_quote_output(ts_buffer *text)
{
    pthread_mutex_lock(&streams_lock);
    const stream *quoted = &streams[streams[1].tail.size != 0];
    const char *start = ts_buffer_text(&quoted->tail), *end = start + quoted->tail.size;
    while (end > start && (unsigned char)end[-1] <= ' ')
        end--;
    const char *first = end;
    for (int lines = 0; first > start && (first[-1] != '\n' || ++lines < QUOTED_LINES);)
        first--;
    if (first < end)
        ts_buffer_printf(text, " Its standard %s ends:\n%.*s",
                         quoted == streams ? "output" : "error", (int)(end - first), first);
    pthread_mutex_unlock(&streams_lock);
}

void watcher_flush_streams(void)
{
    if (is_watching)
        fflush(stdout);
}

static void *watch(void *unused)
{
    struct pollfd pipes[] = {{streams[0].reading_end, POLLIN, 0},
                             {streams[1].reading_end, POLLIN, 0}};
    for (bool has_crashed = false; !has_crashed;) {
        poll(pipes, TS_COUNT(pipes), PAUSE_MILLISECONDS);
        take_output(false);
        bool has_lock = runtime_try_lock();
        has_crashed = record_any_crash(has_lock);
        if (!has_lock)
            continue;
        watcher_collect();
        if (runtime.cancelled && !has_crashed)
            runtime_stop(TS_END_CANCELLED, "the run was cancelled");
        runtime_unlock();
    }
    return unused;
}

static void on_cancel(int number)
{
    if (getpid() != watched_process)
        raise(number);
    runtime.cancelled = 1;
}

static void catch_signals(void)
{
    catch_crashes();
    struct sigaction action = {.sa_handler = on_cancel, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void divert(stream *diverted)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        runtime_stop(TS_END_FAULT, "cannot take the program's output: %s", strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    diverted->reading_end = ts_high_descriptor(ends[0]);
    diverted->original =
        ts_high_descriptor(fcntl(diverted->descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    // The writing end stays open, so that the pipe never reads as ended.
    dup2(ends[1], diverted->descriptor);
}

void watcher_stop(void)
{
    for (size_t i = 0; is_watching && runtime.spec.command_process && i < TS_COUNT(streams); i++)
        dup2(streams[i].original, streams[i].descriptor);
}

void watcher_start(void)
{
    pthread_t thread;
    for (size_t i = 0; i < TS_COUNT(streams); i++)
        divert(&streams[i]);
    fflush(stdout);
    setvbuf(stdout, NULL, _IOLBF, 0); // as on a terminal, so that a crash loses no whole line
    watched_process = getpid();
    is_watching = true;
    catch_signals();
    int cause = pthread_create(&thread, NULL, watch, NULL);
    if (cause)
        runtime_stop(TS_END_FAULT, "cannot start a thread: %s", strerror(cause));
    pthread_detach(thread);
}
