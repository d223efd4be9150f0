// What each piece of work has touched, as the check for races between streams keeps it.
#ifndef TILESTEP_CHECK_STREAM_USES_H
#define TILESTEP_CHECK_STREAM_USES_H

#include "check/stream_flags.h"
#include "check/stream_spans.h"

// Bytes of one chunk that a kernel has touched, and that no later kernel in its order has since.
typedef struct chunk_use {
    byte_set bytes;
    work_access access;
    struct chunk_use *next;
} chunk_use;

typedef struct span_use {
    work_access access;
    span_set spans;
} span_use;

typedef struct agent_uses {
    uint32_t agent;
    TS_VECTOR(span_use) spans;        // in the agent's order
    const past_work *reader, *writer; // its latest kernels that did either
} agent_uses;

typedef struct buffer {
    uint64_t size;
    buffer_naming naming;
    unsigned skew;
    chunk_use **chunks; // NULL until a kernel touches it
    TS_VECTOR(agent_uses) agents;
    // For the work under way:
    const past_work *visitor;
    agent_uses *own;
    TS_VECTOR(span_use) rivals;
    bool has_rival_reader, has_rival_writer; // among kernels
} buffer;

typedef struct known_place {
    uint32_t key[2]; // module, site
    ts_place place;
} known_place;

typedef struct waiting_fences {
    const ts_launch *launch;
    launch_fences fences;
} waiting_fences;

// Zeroed, it is of a launch that starts in its turn.
typedef struct early_start {
    uint32_t agent, number; // of the launch before
    uint32_t end;           // of the instructions that come before the wait
} early_start;

typedef struct stream_check {
    finding_list *findings;
    ts_arena arena;
    TS_VECTOR(buffer) buffers;
    ts_table places, texts;
    chunk_use *spare;
    stream_flags flags;
    early_start early;
    TS_VECTOR(waiting_fences) waiting;
} stream_check;

// In stream_races.c.
bool ts_is_settled(const past_work *later, const work_access *earlier);
void ts_judge_stream_race(stream_check *check, const stream_race *race);
void ts_visit_buffer(buffer *memory, const past_work *work);
const char *ts_kept_text(stream_check *check, const char *text);
void ts_drop_chunk_use(stream_check *check, chunk_use **link);
uint64_t ts_chunk_count(const buffer *memory);
void ts_take_spans(stream_check *check, work_access access, const ts_extent *spans, size_t count);

// In early_starts.c.
bool ts_is_before_wait(early_start *early, const launch_check *check, const observation *seen);

// In stream_launches.c: its parts of the run_analysis.
uint32_t ts_stream_begin_launch(void *state, launch_check *launch);
void ts_stream_summary(void *state, const launch_check *summarised, const ts_summary *summary);
void ts_stream_observe(void *state, launch_check *launch, const observation *seen);
void ts_stream_set_aside(void *state, launch_check *launch);
void ts_stream_end_launch(void *state, launch_check *launch, const ts_status *status);

#endif
