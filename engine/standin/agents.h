// Who is known to come after whom: the clocks of streams, events and host threads.
//
// Work runs as it is queued, which is one of the orders that CUDA allows. The clocks say which
// other orders it allows, and the checker looks for races among those.
#ifndef TILESTEP_STANDIN_AGENTS_H
#define TILESTEP_STANDIN_AGENTS_H

#include "standin/runtime.h"

// For each agent, how many pieces of its work are over. Zeroed it knows nothing.
typedef TS_VECTOR(uint32_t) work_clock;

// A stream or a host thread.
typedef struct agent {
    uint32_t index;
    work_clock clock;
    work_clock asked; // for query_work
    char *name;
    bool is_stream;
    bool is_blocking; // it and the legacy default stream wait for each other
    uint32_t idle_wait_line;
} agent;

typedef struct host_thread {
    agent *self;
    agent *acting;         // `self`, or the stream whose host function it is running
    agent *default_stream; // its per-thread one; NULL until it is used
    struct access_log *accesses;
} host_thread;

// agents.c. All of these are called under the lock.

void join_clock(work_clock *clock, const work_clock *other);
void copy_clock(work_clock *clock, const work_clock *other);
// It starts from what `creator` knows, which may be NULL. It takes over `name`.
agent *new_agent(const agent *creator, char *name);
void retire_agent(agent *retired);
agent *legacy_stream(void);

// Puts a stream behind all that a call by this thread has to follow, and then returns it.
agent *enter_stream(agent *stream);
void stream_waits_for(agent *stream, const work_clock *clock);
// Counts a piece of work, and reports it. The caller fills in its kind, call, place and spans.
void add_work(agent *doer, ts_work work);
// Likewise for the current call, in a stream.
void queue_work(agent *stream, ts_work_kind kind, const ts_extent *spans, size_t span_count);

void host_waits_for(const work_clock *clock);
void host_waits_for_stream(agent *stream);
void host_waits_for_device(void);
bool has_been_waited_for(const work_clock *clock); // by any thread, as far as streams go
bool is_after_all_work(const agent *thread);

// host_threads.c

host_thread *this_thread(void);
host_thread **all_threads(size_t *count);
bool host_is_alone(void); // there is one thread, and no stream has called a host function
// Tells of a lock, an atomic or the like. What the threads that use one object know is pooled.
void meet_at(const volatile void *object);
// Between these, the thread's code is the stream's work. They are called under the lock.
void begin_host_function(agent *stream);
void end_host_function(void);

// host_accesses.c

void note_host_access(const volatile void *address, size_t size, bool writes, const void *code);
void flush_host_accesses(void); // under the lock, before any clock or allocation changes
void refresh_host_watch(void);  // under the lock, after they have
void watch_host_memory(const allocation *memory);

// streams.c

agent *stream_agent(cudaStream_t stream); // of a valid handle
// Set while a call that was compiled for per-thread default streams is under way.
extern _Thread_local bool default_is_per_thread;
// What a query answers of work that ends at `clock`. `asked` is for it to keep its state in.
cudaError_t query_work(const work_clock *clock, work_clock *asked);

#endif
