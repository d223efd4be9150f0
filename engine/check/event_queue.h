// Hands events to a second thread in batches, so that checking them overlaps with reading them.
#ifndef TILESTEP_CHECK_EVENT_QUEUE_H
#define TILESTEP_CHECK_EVENT_QUEUE_H

#include "check/launch.h"

typedef struct event_queue event_queue;

// The thread starts only once a batch is full, so a short launch has none.
event_queue *ts_event_queue_open(launch_runner *runner, const ts_module *module);
void ts_event_queue_push(event_queue *queue, const ts_event *event);
// Returns once the runner has seen every event so far and is idle.
void ts_event_queue_drain(event_queue *queue);
void ts_event_queue_close(event_queue *queue); // drains it first

#endif
