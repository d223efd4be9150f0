// A ring of event batches between the thread that reads a run and the one that checks it.
#include "check/event_queue.h"

#include <pthread.h>
#include <stdlib.h>

enum { BATCHES = 8, BATCH_EVENTS = 2048 };

typedef struct batch {
    ts_event *events;
    size_t count;
    ts_arena payloads; // what the events point to
} batch;

struct event_queue {
    launch_runner *runner;
    const ts_module *module;
    batch filling;
    bool has_thread;
    pthread_t thread;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    batch ring[BATCHES];
    uint64_t sent, done;
    bool is_closing;
};

event_queue *ts_event_queue_open(launch_runner *runner, const ts_module *module)
{
    event_queue *queue = ts_alloc(1, sizeof *queue);
    queue->runner = runner;
    queue->module = module;
    queue->filling.events = ts_resize(NULL, BATCH_EVENTS, sizeof(ts_event));
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    return queue;
}

static void check_batch(launch_runner *runner, batch *full)
{
    for (const ts_event *event = full->events, *end = event + full->count; event < end; event++)
        ts_runner_event(runner, event);
    ts_arena_free(&full->payloads);
    full->count = 0;
}

static void *check_batches(void *context)
{
    event_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (!queue->is_closing) {
        if (queue->done == queue->sent) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        batch *next = &queue->ring[queue->done % BATCHES];
        pthread_mutex_unlock(&queue->lock);
        check_batch(queue->runner, next);
        pthread_mutex_lock(&queue->lock);
        queue->done++;
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static void send_batch(event_queue *queue)
{
    if (!queue->has_thread)
        queue->has_thread = pthread_create(&queue->thread, NULL, check_batches, queue) == 0;
    if (!queue->has_thread) {
        check_batch(queue->runner, &queue->filling);
        return;
    }
    pthread_mutex_lock(&queue->lock);
    while (queue->sent - queue->done == BATCHES)
        pthread_cond_wait(&queue->changed, &queue->lock);
    batch *slot = &queue->ring[queue->sent++ % BATCHES], empty = *slot;
    *slot = queue->filling;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    if (!empty.events)
        empty.events = ts_resize(NULL, BATCH_EVENTS, sizeof(ts_event));
    queue->filling = empty;
}

// Only the lanes of the mask are sure to be readable.
static void *keep_lanes(batch *into, const void *lanes, uint32_t mask, size_t width)
{
    size_t count = mask ? TS_WARP_SIZE - (size_t)__builtin_clz(mask) : 0;
    return lanes ? ts_arena_copy(&into->payloads, lanes, count * width) : NULL;
}

static void keep_payloads(event_queue *queue, ts_event *event)
{
    batch *into = &queue->filling;
    event->offsets.list = keep_lanes(into, event->offsets.list, event->mask, sizeof(int64_t));
    if ((KIND(STORE) | KIND(ATOMIC) | KIND(WARP) | KIND(SYNC) | KIND(MALLOC) | KIND(WATCH)) >>
            event->kind &
        1) {
        size_t width = queue->module->sites[event->site].width;
        event->data = keep_lanes(into, event->data, event->mask, width);
        event->after = keep_lanes(into, event->after, event->mask, width);
    } else if (event->kind == TS_EVENT_ABORT && event->data) {
        event->data = ts_arena_copy(&into->payloads, event->data, event->size);
    } else {
        event->data = NULL; // no analysis reads any other data
    }
}

void ts_event_queue_push(event_queue *queue, const ts_event *event)
{
    ts_event *kept = &queue->filling.events[queue->filling.count++];
    *kept = *event;
    if (event->data || event->offsets.list)
        keep_payloads(queue, kept);
    if (queue->filling.count == BATCH_EVENTS)
        send_batch(queue);
}

void ts_event_queue_drain(event_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->done != queue->sent)
        pthread_cond_wait(&queue->changed, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    check_batch(queue->runner, &queue->filling);
}

void ts_event_queue_close(event_queue *queue)
{
    ts_event_queue_drain(queue);
    pthread_mutex_lock(&queue->lock);
    queue->is_closing = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    if (queue->has_thread)
        pthread_join(queue->thread, NULL);
    for (size_t i = 0; i < BATCHES; i++)
        free(queue->ring[i].events);
    free(queue->filling.events);
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}
