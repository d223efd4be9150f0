// A race detector that is plain in place of fast, to hold the real one to: a full vector clock for
// each thread, and every access compared with every earlier one. It takes one small launch.
#ifndef TILESTEP_PLAIN_RACES_H
#define TILESTEP_PLAIN_RACES_H

#include "event/event.h"

enum { PLAIN_MAX_THREADS = 288, PLAIN_MAX_LINES = 256 };

typedef enum plain_verdict { PLAIN_ORDERED, PLAIN_LACKS_READERS_FENCE, PLAIN_RACE } plain_verdict;

typedef struct plain_races plain_races;

plain_races *plain_races_open(const ts_launch *launch);
void plain_races_take(plain_races *races, const ts_event *event);
// The worst that was seen between accesses at two lines.
plain_verdict plain_races_between(const plain_races *races, uint32_t line, uint32_t other_line);
void plain_races_close(plain_races *races);

#endif
