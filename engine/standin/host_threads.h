// The program's threads, and what they learn from each other.
#ifndef TILESTEP_STANDIN_HOST_THREADS_H
#define TILESTEP_STANDIN_HOST_THREADS_H

#include "standin/agents.h"

typedef struct host_thread {
    agent *self;
    agent *acting; // `self`, or the stream whose host function it is running
    struct access_log *accesses;
} host_thread;

host_thread *this_thread(void);
host_thread **all_threads(size_t *count);
bool host_is_alone(void); // there is one thread, and no stream has called a host function
// Tells of a lock, an atomic or the like. What the threads that use one object know is pooled.
void meet_at(const volatile void *object);
// Under the lock: makes the thread's code the stream's work. Returns the `acting` to go back to.
agent *begin_host_function(agent *stream);

#endif
