// The simulator's filter: every core runs and checks parts of a launch. How a launch is cut into
// parts does not depend on the number of cores, and so neither does the result.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "check/parts.h"
#include "session/origins.h"
#include "session/session_state.h"

enum { MOST_PARTS = 512, NANOSECONDS = 1000000000, NANOSECONDS_PER_POLL = NANOSECONDS / 40 };

typedef struct shared_work {
    ts_backend *backend;
    const ts_launch *launch;
    ts_parted_launch *parted;
    uint32_t cluster_count, part_count;
    atomic_uint next_part;
    atomic_bool is_given_up;
    uint64_t digests[MOST_PARTS]; // of each part's findings
    uint16_t *parts;              // per block

    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    uint32_t running; // workers
} shared_work;

typedef struct worker {
    shared_work *work;
    ts_part_checker *checker;
    ts_origins origins;
    uint32_t part;
} worker;

// The order of printed lines is that of the one-core run, which only it can tell.
static bool report(void *context, ts_event *event)
{
    worker *self = context;
    if (event->kind == TS_EVENT_BLOCK_END)
        self->work->parts[event->block] = (uint16_t)self->part;
    bool goes_on = event->kind != TS_EVENT_PRINT;
    uint32_t lanes = event->mask, others = lanes;
    do {
        event->mask = others;
        others = ts_origins_take(&self->origins, event);
        goes_on &= ts_part_checker_take(self->checker, event);
    } while (others);
    event->mask = lanes;
    return goes_on;
}

static bool keep_going(void *context)
{
    return !((worker *)context)->work->is_given_up;
}

static uint32_t first_cluster(const shared_work *work, uint32_t part)
{
    return (uint32_t)((uint64_t)work->cluster_count * part / work->part_count);
}

static void *run_parts(void *context)
{
    shared_work *work = context;
    worker self = {work, ts_part_checker_open(work->parted), {.launch = work->launch}};
    while (!work->is_given_up && (self.part = work->next_part++) < work->part_count) {
        uint32_t first = first_cluster(work, self.part);
        if (work->backend->run_part(work->backend, work->launch,
                                    &(ts_reporter){&self, report, keep_going}, first,
                                    first_cluster(work, self.part + 1) - first))
            work->digests[self.part] = ts_part_checker_end_part(self.checker);
        else
            work->is_given_up = true;
    }
    ts_part_checker_close(self.checker);
    ts_origins_free(&self.origins);
    pthread_mutex_lock(&work->lock);
    work->running--;
    pthread_cond_signal(&work->has_ended);
    pthread_mutex_unlock(&work->lock);
    return NULL;
}

// The caller's thread stays free, since only it may talk to the sink.
static void run_on_all_cores(shared_work *work, const ts_reporter *reporter)
{
    uint32_t wanted = TS_MIN(ts_core_count(), work->part_count), started = 0;
    pthread_t *threads = ts_alloc(wanted, sizeof *threads);
    pthread_mutex_lock(&work->lock);
    while (started < wanted && !pthread_create(&threads[started], NULL, run_parts, work))
        started++;
    work->is_given_up |= !started;
    for (work->running = started; work->running;) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + NANOSECONDS_PER_POLL) / NANOSECONDS;
        until.tv_nsec = (until.tv_nsec + NANOSECONDS_PER_POLL) % NANOSECONDS;
        pthread_cond_timedwait(&work->has_ended, &work->lock, &until);
        work->is_given_up |= !reporter->keep_going(reporter->context);
    }
    pthread_mutex_unlock(&work->lock);
    while (started)
        pthread_join(threads[--started], NULL);
    free(threads);
}

// The first part with each set of findings is an example.
static void list_doubts(const shared_work *work, ts_arena *arena, ts_filter_result *result)
{
    bool is_example[MOST_PARTS];
    for (uint32_t part = 0; part < work->part_count; part++) {
        is_example[part] = work->digests[part];
        for (uint32_t earlier = 0; is_example[part] && earlier < part; earlier++)
            is_example[part] = work->digests[earlier] != work->digests[part];
        result->has_doubts |= is_example[part];
    }
    uint32_t blocks = work->launch->traced_count;
    bool *doubted = ts_arena_alloc(arena, blocks, sizeof *doubted);
    result->doubted = doubted;
    result->examples = ts_arena_alloc(arena, blocks, sizeof *result->examples);
    for (uint32_t block = 0; block < blocks; block++) {
        doubted[block] = work->digests[work->parts[block]];
        result->examples[block] = is_example[work->parts[block]];
    }
}

ts_status ts_filter_on_all_cores(ts_backend *backend, const ts_launch *launch,
                                 const ts_filter_request *request, ts_filter_result *result)
{
    if (!backend->begin_parts(backend, launch))
        return (ts_status){TS_END_REFUSED, ""};
    shared_work work = {backend,
                        launch,
                        ts_parted_launch_open(launch, request->written),
                        launch->traced_count / ts_cluster_size(launch),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .has_ended = PTHREAD_COND_INITIALIZER};
    work.part_count = TS_MIN(work.cluster_count, (uint32_t)MOST_PARTS);
    work.parts = ts_arena_alloc(request->arena, launch->traced_count, sizeof *work.parts);
    run_on_all_cores(&work, request->reporter);
    *result = (ts_filter_result){0};
    bool stands = !work.is_given_up &&
                  ts_parted_launch_summary(work.parted, request->arena, &result->summary);
    if (stands)
        list_doubts(&work, request->arena, result);
    else
        backend->end_filter(backend, launch, false);
    ts_parted_launch_close(work.parted);
    return (ts_status){stands ? TS_END_FINISHED : TS_END_REFUSED, ""};
}
