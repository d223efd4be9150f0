// Clocks, and CUDA's rules for what waits for what.
#include "standin/agents.h"

#include <stdlib.h>

static TS_VECTOR(bool) is_stream;  // by agent
static work_clock queued;          // all work so far
static work_clock in_blocking;     // what the legacy default stream has to follow
static work_clock waited_for;      // by any thread
static TS_VECTOR(uint32_t) vacant; // the indices of retired agents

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
    for (uint32_t *index = vacant.items + vacant.count; index-- != vacant.items;) {
        uint32_t taken = *index;
        if (entry(known, taken) == entry(&queued, taken)) {
            *index = vacant.items[--vacant.count];
            return taken;
        }
    }
    if (is_stream.count == TS_MAX_AGENTS)
        runtime_stop(TS_END_FAULT, "the program has more than the limit of %u streams and threads",
                     TS_MAX_AGENTS);
    TS_PUSH(is_stream, false);
    return (uint32_t)is_stream.count - 1;
}

agent *new_agent(const agent *creator, char *name)
{
    agent *fresh = ts_alloc(1, sizeof *fresh);
    if (creator)
        join_clock(&fresh->clock, &creator->clock);
    fresh->index = take_index(&fresh->clock);
    fresh->name = name;
    return fresh;
}

void retire_agent(agent *retired)
{
    TS_PUSH(vacant, retired->index);
    free(retired->clock.items);
    free(retired->asked.items);
    free(retired->name);
    free(retired);
}

agent *legacy_stream(void)
{
    static agent *legacy;
    if (!legacy) {
        legacy = new_agent(NULL, ts_copy_text("the default stream"));
        legacy->is_stream = true;
    }
    return legacy;
}

agent *enter_stream(agent *stream)
{
    join_clock(&stream->clock, &this_thread()->acting->clock);
    if (stream == legacy_stream())
        join_clock(&stream->clock, &in_blocking);
    if (stream->is_blocking) {
        join_clock(&stream->clock, &legacy_stream()->clock);
        join_clock(&in_blocking, &stream->clock);
    }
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
        raise_entry(&in_blocking, doer->index, number);
    is_stream.items[doer->index] = doer->is_stream;
    work.agent = doer->index;
    work.agent_name = doer->name;
    work.idle_wait_line = doer->idle_wait_line;
    work.clock = doer->clock.items;
    work.clock_size = (uint32_t)doer->clock.count;
    ts_session_report_work(runtime.live.session, &work);
}

void queue_work(agent *stream, ts_work_kind kind, const ts_extent *spans, size_t span_count)
{
    add_work(enter_stream(stream), (ts_work){.kind = kind,
                                             .call = call_name(),
                                             .place = line_of_call(),
                                             .spans = spans,
                                             .span_count = (uint32_t)span_count});
}

void host_waits_for(const work_clock *clock)
{
    join_clock(&this_thread()->acting->clock, clock);
    join_clock(&waited_for, clock);
}

void host_waits_for_stream(agent *stream)
{
    host_waits_for(stream == legacy_stream() ? &enter_stream(stream)->clock : &stream->clock);
}

void host_waits_for_device(void)
{
    host_waits_for(&queued);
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
