// Checks a launch's clusters apart from each other, on several threads. That is a whole check as
// long as no cluster touches a byte that another writes, short of atomics that commute.
#ifndef TILESTEP_CHECK_PARTS_H
#define TILESTEP_CHECK_PARTS_H

#include "event/event.h"

typedef struct ts_parted_launch ts_parted_launch;
typedef struct ts_part_checker ts_part_checker;

// `written` is as in ts_filter_request.
ts_parted_launch *ts_parted_launch_open(const ts_launch *launch, const uint8_t *const *written);
// Once its checkers are closed. False if the stores are too scattered to list.
bool ts_parted_launch_summary(ts_parted_launch *parted, ts_arena *arena, ts_summary *summary);
void ts_parted_launch_close(ts_parted_launch *parted);

// For one thread, which gives it one cluster's events after another's, the lowest first.
ts_part_checker *ts_part_checker_open(ts_parted_launch *parted);
// False if clusters depend on each other, or seem to wait for each other.
bool ts_part_checker_take(ts_part_checker *checker, const ts_event *event);
// A digest of what it has found since the last call, short of notes on cost; 0 for nothing.
uint64_t ts_part_checker_end_part(ts_part_checker *checker);
void ts_part_checker_close(ts_part_checker *checker);

#endif
