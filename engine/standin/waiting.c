#include "standin/waiting.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "standin/backlog.h"
#include "standin/call.h"
#include "standin/host_accesses.h"
#include "standin/host_threads.h"

// Seconds between two tries. The first is long, so that a program which goes straight on to answer
// gives the same run each time.
static const double first_pause = 0.02, shortest_pause = 0.0001, longest_pause = 0.05;
static const double usual_time_limit = 60;

typedef struct unfinished_work {
    agent *doer;
    go_on_function *go_on;
    void *state;
    bool is_launch;
} unfinished_work;

static TS_VECTOR(unfinished_work) unfinished; // the oldest first
static bool is_going_on;                      // a host function among the work frees the lock
static _Thread_local bool is_this_thread_going_on;
static double pause_seconds, moved_at;
static _Atomic double next_try; // 0 while nothing is set aside
static atomic_bool has_thread;

bool has_ever_set_aside(void)
{
    return has_thread;
}

bool is_anything_set_aside(void)
{
    return unfinished.count || is_going_on;
}

bool has_unfinished(bool (*matches)(const agent *doer, const void *context), const void *context)
{
    for (size_t i = 0; i < unfinished.count; i++)
        if (matches(unfinished.items[i].doer, context))
            return true;
    return false;
}

// What has been queued knows nothing of what this thread has done since.
static progress go_on_with(size_t index, ts_patience patience)
{
    unfinished_work work = unfinished.items[index];
    agent nobody = {0}, *acting = this_thread()->acting;
    this_thread()->acting = &nobody;
    progress made = work.go_on(work.state, patience);
    this_thread()->acting = acting;
    free(nobody.clock.items);
    if (made.has_ended) {
        work.doer->unfinished--;
        memmove(&unfinished.items[index], &unfinished.items[index + 1],
                (--unfinished.count - index) * sizeof work);
    }
    return made;
}

// With TS_MUST_END, the oldest launch runs until it ends or is found deadlocked.
static progress go_on_with_all(ts_patience patience)
{
    progress all = {0};
    is_going_on = is_this_thread_going_on = true;
    for (size_t i = 0; i < unfinished.count;) {
        bool is_launch = unfinished.items[i].is_launch;
        progress made = go_on_with(i, patience);
        all.has_moved |= made.has_moved || made.has_ended;
        all.is_busy |= made.is_busy;
        patience = is_launch ? TS_MAY_WAIT : patience;
        i += !made.has_ended;
    }
    all.has_moved |= work_off_backlog();
    is_going_on = is_this_thread_going_on = false;
    double now = ts_seconds();
    moved_at = all.has_moved ? now : moved_at;
    pause_seconds = all.has_moved ? shortest_pause : TS_MIN(2 * pause_seconds, longest_pause);
    next_try = unfinished.count ? now + pause_seconds : 0;
    keep_host_accesses_in_order(unfinished.count);
    return all;
}

static bool has_stood_still_for(double seconds)
{
    return seconds && ts_seconds() - moved_at > seconds;
}

void go_on_if_due(void)
{
    if (unfinished.count && !is_going_on && runtime.live.session && ts_seconds() >= next_try)
        go_on_with_all(has_stood_still_for(runtime.spec.max_seconds) ? TS_MUST_END : TS_MAY_WAIT);
}

static void sleep_for(double seconds)
{
    usleep((useconds_t)(seconds * 1e6));
}

static void *go_on_beside_host(void *unused)
{
    for (;;) {
        double due = next_try, left = due - ts_seconds();
        sleep_for(due ? TS_MAX(TS_MIN(left, first_pause), shortest_pause) : first_pause);
        if (!due || ts_seconds() < next_try)
            continue;
        call_begin("a call that was queued");
        go_on_if_due();
        call_pause();
    }
    return unused;
}

static void start_thread(void)
{
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, go_on_beside_host, NULL);
    if (cause)
        runtime_stop(TS_END_FAULT, "cannot start a thread: %s", strerror(cause));
    pthread_detach(thread);
}

void set_aside(agent *doer, go_on_function *go_on, void *state, bool is_launch)
{
    TS_PUSH(unfinished, (unfinished_work){doer, go_on, state, is_launch});
    doer->unfinished++;
    moved_at = ts_seconds();
    pause_seconds = first_pause;
    next_try = moved_at + first_pause;
    keep_host_accesses_in_order(true);
    if (!atomic_exchange(&has_thread, true))
        start_thread();
}

// The kernel knows of all threads, those of libraries too.
static bool has_other_threads(void)
{
    DIR *threads = opendir("/proc/self/task");
    unsigned count = 0, own = 2 + (runtime.spec.descriptor >= 0); // the last is the watcher
    for (const struct dirent *entry; threads && (entry = readdir(threads));)
        count += entry->d_name[0] != '.';
    if (threads)
        closedir(threads);
    return count > own;
}

static size_t count_launches(void)
{
    size_t count = 0;
    for (size_t i = 0; i < unfinished.count; i++)
        count += unfinished.items[i].is_launch;
    return count;
}

static void pause_unlocked(double seconds)
{
    const char *paused = call_pause();
    sleep_for(seconds);
    call_begin(paused);
}

void wait_until(bool (*is_over)(const void *context), const void *context)
{
    double limit = runtime.spec.max_seconds ? runtime.spec.max_seconds : usual_time_limit;
    while (!is_this_thread_going_on && runtime.live.session && !is_over(context)) {
        if (is_going_on) {
            pause_unlocked(pause_seconds);
            continue;
        }
        progress made = go_on_with_all(TS_MAY_WAIT);
        bool has_others = has_other_threads();
        if (made.has_moved && !has_others)
            continue;
        if (made.has_moved || (made.is_busy && (has_others || count_launches() > 1)))
            pause_unlocked(shortest_pause);
        else if (has_others && !has_stood_still_for(limit))
            pause_unlocked(pause_seconds);
        else if (count_launches())
            go_on_with_all(TS_MUST_END);
        else
            runtime_stop(TS_END_DEADLOCK, "%s waits for a stream that nothing will let go on",
                         call_name());
    }
}
