// Hands events to a second thread in batches, so that checking them overlaps with reading them.
#ifndef TILESTEP_CHECK_RELAY_H
#define TILESTEP_CHECK_RELAY_H

#include "check/launch.h"

typedef struct event_relay event_relay;

// The thread starts only once a batch is full, so a short launch has none.
event_relay *ts_relay_open(launch_runner *runner, const ts_program *program);
void ts_relay_event(event_relay *relay, const ts_event *event);
// Returns once the runner has seen every event so far and is idle.
void ts_relay_drain(event_relay *relay);
void ts_relay_close(event_relay *relay); // drains it first

#endif
