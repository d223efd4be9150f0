// A ring of event batches between the thread that reads a run and the one that checks it.
#include "check/relay.h"

#include <pthread.h>
#include <stdlib.h>

enum { BATCHES = 8, BATCH_EVENTS = 2048 };

typedef struct batch {
    ts_event *events;
    size_t count;
    ts_arena payloads; // what the events point to
} batch;

struct event_relay {
    launch_runner *runner;
    const ts_program *program;
    batch filling;
    bool has_thread;
    pthread_t thread;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    batch ring[BATCHES];
    uint64_t sent, done;
    bool is_closing;
};

event_relay *ts_relay_open(launch_runner *runner, const ts_program *program)
{
    event_relay *relay = ts_alloc(1, sizeof *relay);
    relay->runner = runner;
    relay->program = program;
    relay->filling.events = ts_resize(NULL, BATCH_EVENTS, sizeof(ts_event));
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->changed, NULL);
    return relay;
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
    event_relay *relay = context;
    pthread_mutex_lock(&relay->lock);
    while (!relay->is_closing) {
        if (relay->done == relay->sent) {
            pthread_cond_wait(&relay->changed, &relay->lock);
            continue;
        }
        batch *next = &relay->ring[relay->done % BATCHES];
        pthread_mutex_unlock(&relay->lock);
        check_batch(relay->runner, next);
        pthread_mutex_lock(&relay->lock);
        relay->done++;
        pthread_cond_broadcast(&relay->changed);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

static void send_batch(event_relay *relay)
{
    if (!relay->has_thread)
        relay->has_thread = pthread_create(&relay->thread, NULL, check_batches, relay) == 0;
    if (!relay->has_thread) {
        check_batch(relay->runner, &relay->filling);
        return;
    }
    pthread_mutex_lock(&relay->lock);
    while (relay->sent - relay->done == BATCHES)
        pthread_cond_wait(&relay->changed, &relay->lock);
    batch *slot = &relay->ring[relay->sent++ % BATCHES], empty = *slot;
    *slot = relay->filling;
    pthread_cond_broadcast(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
    if (!empty.events)
        empty.events = ts_resize(NULL, BATCH_EVENTS, sizeof(ts_event));
    relay->filling = empty;
}

// Only the lanes of the mask are sure to be readable.
static void *keep_lanes(batch *into, const void *lanes, uint32_t mask, size_t width)
{
    size_t count = mask ? TS_WARP_SIZE - (size_t)__builtin_clz(mask) : 0;
    return lanes ? ts_arena_copy(&into->payloads, lanes, count * width) : NULL;
}

static void keep_payloads(event_relay *relay, ts_event *event)
{
    batch *into = &relay->filling;
    event->offsets.list = keep_lanes(into, event->offsets.list, event->mask, sizeof(int64_t));
    if ((KIND(STORE) | KIND(ATOMIC) | KIND(WARP)) >> event->kind & 1) {
        size_t width = relay->program->sites[event->site].width;
        event->data = keep_lanes(into, event->data, event->mask, width);
        event->after = keep_lanes(into, event->after, event->mask, width);
    } else if (event->kind == TS_EVENT_ABORT && event->data) {
        event->data = ts_arena_copy(&into->payloads, event->data, event->size);
    } else {
        event->data = NULL; // no analysis reads any other data
    }
}

void ts_relay_event(event_relay *relay, const ts_event *event)
{
    ts_event *kept = &relay->filling.events[relay->filling.count++];
    *kept = *event;
    if (event->data || event->offsets.list)
        keep_payloads(relay, kept);
    if (relay->filling.count == BATCH_EVENTS)
        send_batch(relay);
}

void ts_relay_drain(event_relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    while (relay->done != relay->sent)
        pthread_cond_wait(&relay->changed, &relay->lock);
    pthread_mutex_unlock(&relay->lock);
    check_batch(relay->runner, &relay->filling);
}

void ts_relay_close(event_relay *relay)
{
    ts_relay_drain(relay);
    pthread_mutex_lock(&relay->lock);
    relay->is_closing = true;
    pthread_cond_broadcast(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
    if (relay->has_thread)
        pthread_join(relay->thread, NULL);
    for (size_t i = 0; i < BATCHES; i++)
        free(relay->ring[i].events);
    free(relay->filling.events);
    pthread_cond_destroy(&relay->changed);
    pthread_mutex_destroy(&relay->lock);
    free(relay);
}
