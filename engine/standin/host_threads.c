#include "standin/host_threads.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "run/process.h"
#include "standin/agents.h"
#include "standin/built_code.h"
#include "standin/call_site.h"
#include "standin/host_accesses.h"
#include "standin/process.h"

// Objects that share a slot order more than they should, which can hide a race but not invent one.
enum { MEETING_SLOTS = 1021 };

typedef struct known_thread {
    host_thread thread;
    bool is_pooled;   // it has the agent of the thread that made it
    bool lends_agent; // to such threads
    pthread_t id;
    void *(*function)(void *), *argument;
} known_thread;

static TS_VECTOR(host_thread *) threads;
static _Thread_local host_thread *current;
static work_clock meetings[MEETING_SLOTS];
static atomic_uint companions; // threads that have not been joined, and host functions ever run

static known_thread *add_thread(agent *self)
{
    known_thread *added = ts_alloc(1, sizeof *added);
    *added = (known_thread){{.self = self, .acting = self}};
    TS_PUSH(threads, &added->thread);
    return added;
}

host_thread *this_thread(void)
{
    static agent *first;
    if (!first)
        first = new_agent(NULL, ts_copy_text("the host"));
    if (!current)
        current = &add_thread(first)->thread;
    return current;
}

host_thread **all_threads(size_t *count)
{
    *count = threads.count;
    return threads.items;
}

bool host_is_alone(void)
{
    return !companions;
}

static bool begin_change(void)
{
    if (!can_enter_runtime())
        return false;
    runtime_lock();
    flush_host_accesses();
    return true;
}

static void end_change(void)
{
    refresh_host_watch();
    runtime_unlock();
}

void meet_at(const volatile void *object)
{
    if (host_is_alone() || !begin_change())
        return;
    work_clock *pooled = &meetings[(uintptr_t)object % MEETING_SLOTS];
    work_clock *own = &this_thread()->acting->clock;
    join_clock(pooled, own);
    join_clock(own, pooled);
    end_change();
}

agent *begin_host_function(agent *stream)
{
    static bool is_counted;
    companions += !is_counted;
    is_counted = true;
    agent *acting = this_thread()->acting;
    this_thread()->acting = stream;
    return acting;
}

// A library's pool, such as OpenMP's, hands work to its threads in ways that cannot be seen.
static bool is_pool_thread(void *(*function)(void *))
{
    Dl_info library;
    return !is_in_executable((void *)function) && dladdr((void *)function, &library) &&
           !strstr(library.dli_fname, "c++");
}

static void *run_thread(void *context)
{
    known_thread *started = context;
    current = &started->thread;
    return started->function(started->argument);
}

// The C++ library makes these two calls for std::thread, so they take the C library's names.
int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument)
{
    static unsigned count;
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    bool is_in_host_function = current && current->acting != current->self;
    bool shares_agent = !is_in_host_function && is_pool_thread(function);
    static atomic_flag has_joined;
    if (!shares_agent && ts_is_in_command() && !atomic_flag_test_and_set(&has_joined)) {
        runtime_start(); // or this thread could not be told from its creator
        hook_library_calls(as_pointer(getauxval(AT_ENTRY)));
    }
    if (!current || !begin_change()) // the driver's threads, for one, are none of the program's
        return create(id, attributes, function, argument);
    agent *creator = this_thread()->self;
    known_thread *added =
        add_thread(shares_agent ? creator
                                : new_agent(&this_thread()->acting->clock,
                                            ts_format("host thread %u", ++count)));
    ((known_thread *)this_thread())->lends_agent |= shares_agent;
    added->is_pooled = shares_agent;
    added->function = function;
    added->argument = argument;
    companions += !shares_agent;
    int cause = create(id, attributes, run_thread, added);
    if (!cause)
        added->id = *id;
    end_change();
    return cause;
}

static known_thread *find_thread(pthread_t id)
{
    known_thread *found = NULL;
    // The id of a detached thread may come again, so the latest counts.
    for (size_t i = 0; i < threads.count; i++) {
        known_thread *each = (known_thread *)threads.items[i];
        if (each->function && pthread_equal(each->id, id))
            found = each;
    }
    return found;
}

static void forget_thread(known_thread *ended)
{
    size_t kept = 0;
    for (size_t i = 0; i < threads.count; i++)
        if (threads.items[i] != &ended->thread)
            threads.items[kept++] = threads.items[i];
    threads.count = kept;
    join_clock(&this_thread()->acting->clock, &ended->thread.self->clock);
    companions -= !ended->is_pooled;
    if (!ended->is_pooled && !ended->lends_agent)
        retire_agent(ended->thread.self);
    free(ended->thread.accesses);
    free(ended);
}

int pthread_join(pthread_t id, void **result)
{
    __typeof__(pthread_join) *join = dlsym(RTLD_NEXT, "pthread_join");
    known_thread *joined = NULL;
    if (current && begin_change()) { // once it is joined, a new thread may have its id
        joined = find_thread(id);
        end_change();
    }
    int cause = join(id, result);
    if (!cause && joined && begin_change()) {
        forget_thread(joined);
        end_change();
    }
    return cause;
}
