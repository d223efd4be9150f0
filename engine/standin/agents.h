// Who is known to come after whom: the clocks of streams, events and host threads.
//
// Work runs as it is queued, unless it has to wait (waiting.h). That is one of the orders that CUDA
// allows; the clocks give the others, and the checker looks for races there. All needs the lock.
#ifndef TILESTEP_STANDIN_AGENTS_H
#define TILESTEP_STANDIN_AGENTS_H

#include "event/work.h"

// For each agent, how many pieces of its work are over. Zeroed it knows nothing.
typedef TS_VECTOR(uint32_t) work_clock;

// A stream, a branch of a running graph, or a host thread.
typedef struct agent {
    uint32_t index;
    work_clock clock;
    char *name;
    bool is_stream;   // or a branch
    bool is_blocking; // it and its device's legacy default stream wait for each other
    bool ends_in_launch;
    int device;
    uint32_t graph_launch; // of a branch, as in ts_work
    uint32_t idle_wait_line;
    uint32_t unfinished; // pieces of its work that are set aside
} agent;

void join_clock(work_clock *clock, const work_clock *other);
void copy_clock(work_clock *clock, const work_clock *other);
// They start from `known`, which may be NULL, and take over `name`.
agent *new_agent(const work_clock *known, char *name);
agent *new_stream_agent(const work_clock *known, char *name, int device);
void retire_agent(agent *retired);
agent *legacy_agent(int device);

bool streams_are_tied(const agent *a, const agent *b); // each one's work follows the other's
// Puts a stream behind all that a call by this thread has to follow, and then returns it.
agent *enter_stream(agent *stream);
void stream_waits_for(agent *stream, const work_clock *clock);
// Counts a piece of work, and reports it. The caller fills in its kind, call, place and spans.
void add_work(agent *doer, ts_work work);

void host_waits_for(const work_clock *clock);
// These two may free the lock for a while, if work has been set aside.
void host_waits_for_stream(agent *stream);
void host_waits_for_device(int device);
bool has_been_waited_for(const work_clock *clock); // by any thread, as far as streams go
bool is_after_all_work(const agent *thread);

#endif
