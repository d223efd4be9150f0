#include "standin/agents.h"

#include <stdlib.h>

#include "standin/backlog.h"
#include "standin/device.h"
#include "standin/host_threads.h"
#include "standin/process.h"

static TS_VECTOR(bool) is_stream;           // by agent
static work_clock queued;                   // all work so far
static work_clock on_device[MAX_DEVICES];   // what cudaDeviceSynchronize waits for
static work_clock in_blocking[MAX_DEVICES]; // what the legacy default stream has to follow
static work_clock waited_for;               // by any thread
static TS_VECTOR(uint32_t) vacant;          // the indices of retired agents

static uint32_t entry(const work_clock *clock, size_t index)
{
    return index < clock->count ? clock->items[index] : 0;
}

static void raise_entry(work_clock *clock, size_t index, uint32_t value)
{
    while (clock->count <= index)
        TS_PUSH(*clock, 0);
    clock->items[index] = TS_MAX(clock->items[index], value);
}

void join_clock(work_clock *clock, const work_clock *other)
{
    for (size_t i = other->count; i--;)
        raise_entry(clock, i, other->items[i]);
}

void copy_clock(work_clock *clock, const work_clock *other)
{
    clock->count = 0;
    join_clock(clock, other);
}

// Clocks stay short because an agent may carry on the count of one whose work it comes after.
static uint32_t take_index(const work_clock *known)
{
    for (size_t i = vacant.count; i-- > 0;) {
        uint32_t taken = vacant.items[i];
        if (entry(known, taken) == entry(&queued, taken)) {
            vacant.items[i] = vacant.items[--vacant.count];
            return taken;
        }
    }
    if (is_stream.count == TS_MAX_AGENTS)
        runtime_stop(TS_END_FAULT, "the program has more than the limit of %u streams and threads",
                     TS_MAX_AGENTS);
    TS_PUSH(is_stream, false);
    return (uint32_t)is_stream.count - 1;
}

agent *new_agent(const work_clock *known, char *name)
{
    agent *fresh = ts_alloc(1, sizeof *fresh);
    if (known)
        join_clock(&fresh->clock, known);
    fresh->index = take_index(&fresh->clock);
    fresh->name = name;
    return fresh;
}

agent *new_stream_agent(const work_clock *known, char *name, int device)
{
    agent *stream = new_agent(known, name);
    stream->is_stream = true;
    stream->device = device;
    return stream;
}

void retire_agent(agent *retired)
{
    TS_PUSH(vacant, retired->index);
    free(retired->clock.items);
    free(retired->name);
    free(retired);
}

agent *legacy_agent(int device)
{
    static agent *legacy[MAX_DEVICES];
    if (!legacy[device])
        legacy[device] =
            new_stream_agent(NULL,
                             device ? ts_format("the default stream of device %d", device)
                                    : ts_copy_text("the default stream"),
                             device);
    return legacy[device];
}

bool streams_are_tied(const agent *a, const agent *b)
{
    const agent *legacy = legacy_agent(a->device);
    return a == b || (a->device == b->device &&
                      ((a == legacy && b->is_blocking) || (b == legacy && a->is_blocking)));
}

agent *enter_stream(agent *stream)
{
    agent *legacy = legacy_agent(stream->device);
    join_clock(&stream->clock, &this_thread()->acting->clock);
    if (stream == legacy)
        join_clock(&stream->clock, &in_blocking[stream->device]);
    if (stream->is_blocking) {
        join_clock(&stream->clock, &legacy->clock);
        join_clock(&in_blocking[stream->device], &stream->clock);
    }
    join_clock(&on_device[stream->device], &stream->clock);
    return stream;
}

void stream_waits_for(agent *stream, const work_clock *clock)
{
    join_clock(&stream->clock, clock);
    enter_stream(stream);
}

void add_work(agent *doer, ts_work work)
{
    uint32_t number = entry(&doer->clock, doer->index) + 1;
    raise_entry(&doer->clock, doer->index, number);
    raise_entry(&queued, doer->index, number);
    if (doer->is_blocking)
        raise_entry(&in_blocking[doer->device], doer->index, number);
    if (doer->is_stream)
        raise_entry(&on_device[doer->device], doer->index, number);
    doer->ends_in_launch = work.kind == TS_WORK_LAUNCH;
    is_stream.items[doer->index] = doer->is_stream;
    work.agent = doer->index;
    work.agent_name = doer->name;
    work.graph_launch = doer->graph_launch;
    work.idle_wait_line = doer->idle_wait_line;
    work.clock = doer->clock.items;
    work.clock_size = (uint32_t)doer->clock.count;
    ts_session_report_work(runtime.live.session, &work);
}

void host_waits_for(const work_clock *clock)
{
    join_clock(&this_thread()->acting->clock, clock);
    join_clock(&waited_for, clock);
}

void host_waits_for_stream(agent *stream)
{
    finish_stream(stream);
    host_waits_for(stream == legacy_agent(stream->device) ? &enter_stream(stream)->clock
                                                          : &stream->clock);
}

void host_waits_for_device(int device)
{
    finish_device(device);
    host_waits_for(&on_device[device]);
}

static bool covers_streams(const work_clock *clock, const work_clock *other)
{
    for (size_t i = 0; i < other->count; i++)
        if (is_stream.items[i] && entry(clock, i) < other->items[i])
            return false;
    return true;
}

bool has_been_waited_for(const work_clock *clock)
{
    return covers_streams(&waited_for, clock);
}

bool is_after_all_work(const agent *thread)
{
    return covers_streams(&thread->clock, &queued);
}
