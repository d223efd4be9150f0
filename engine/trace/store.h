// An open recording: an index of where everything is, and a cache of what was last unpacked.
#ifndef TILESTEP_TRACE_STORE_H
#define TILESTEP_TRACE_STORE_H

#include <limits.h>
#include <stdalign.h>
#include <zstd.h>

#include "trace/event_codec.h"
#include "trace/recording.h"

// Packed bytes in the file.
typedef struct ts_frame {
    uint64_t file_offset;
    uint32_t stored_size, size;
    struct ts_unpacked *unpacked; // NULL unless it is in the cache
} ts_frame;

typedef struct ts_record_place {
    uint32_t distance; // in steps, from the first of its piece
    uint32_t offset;   // of the record's length
} ts_record_place;

typedef struct ts_unpacked {
    ts_frame *frame;
    struct ts_unpacked *newer;
    bool was_used;
    size_t cost;
    ts_record_place *records; // of a piece
    uint32_t next_record;     // where a walk in order will most likely go on
    alignas(ts_record_place) uint8_t bytes[];
} ts_unpacked;

// One track's events within one segment.
typedef struct ts_piece {
    ts_frame frame;
    uint64_t first_step, last_step;
    uint64_t touched, written; // ts_region_bit of the regions that its events touch and write
    uint32_t track, event_count;
} ts_piece;

typedef struct ts_segment {
    uint64_t first_step, last_step;
    ts_frame order; // for each step, the uint16_t index of the piece that holds its event
    ts_piece *pieces;
    uint32_t piece_count;
} ts_segment;

typedef struct ts_track {
    uint32_t name;  // a block, TS_TRACK_WRITES or TS_TRACK_MARKS
    uint32_t index; // among the launch's tracks
    TS_VECTOR(ts_piece *) pieces;
} ts_track;

// A launch's events from its beginning, or from one of its resumptions.
typedef struct ts_stored_spell {
    struct ts_stored_launch *launch;
    uint64_t steps_before, last_step; // the latter only if it is set aside
    bool is_set_aside;
    const struct ts_stored_spell *previous; // NULL for the first
    size_t item;                            // its place in the run, if it is not
} ts_stored_spell;

typedef struct ts_stored_launch {
    ts_recorded_launch public;
    bool can_run, has_ended;
    ts_stored_spell first_spell;
    ts_stored_spell *latest_spell;
    const ts_summary *summary; // or NULL
    TS_VECTOR(ts_segment *) segments;
    TS_VECTOR(ts_track *) tracks;
    ts_names track_index;
} ts_stored_launch;

typedef struct ts_stored_transfer {
    ts_transfer transfer; // without its contents
    uint32_t launches_before;
    size_t item; // its place in the run
    bool has_bytes, has_flags;
    ts_frame contents;
} ts_stored_transfer;

typedef struct ts_stored_allocation {
    uint64_t size;
    TS_VECTOR(ts_stored_transfer *) writes; // and readbacks
} ts_stored_allocation;

// A module, a transfer, a launch, a resumed spell, work or a host event, in its place in the run.
typedef struct ts_run_item {
    ts_chunk_type type;
    void *object; // NULL for a host event: it is the next of the run's
} ts_run_item;

typedef struct ts_stored_run {
    ts_recorded_run public;
    uint64_t file_begin, file_end;
    bool has_ended;
    TS_VECTOR(ts_run_item) items;
    TS_VECTOR(const ts_module *) modules;
    TS_VECTOR(const ts_recorded_launch *) launches;
    TS_VECTOR(ts_stored_allocation) allocations;
    TS_VECTOR(ts_host_event) host_events;
} ts_stored_run;

typedef struct ts_stored_module {
    uint64_t checksum; // runs of the same program share it
    ts_module *module;
} ts_stored_module;

typedef struct ts_stored_attachment {
    const char *name;
    ts_frame frame;
} ts_stored_attachment;

struct ts_recording {
    int descriptor;
    uint32_t version;
    uint64_t read_to; // the end of the last whole chunk
    bool is_complete; // the last chunk closed the file
    ts_error damage;
    uint64_t index_bytes;
    ts_arena arena;
    TS_VECTOR(ts_stored_run *) runs;
    TS_VECTOR(ts_stored_launch *) launches; // of all runs
    TS_VECTOR(ts_stored_module) modules;
    TS_VECTOR(ts_stored_attachment) attachments;
    ts_stored_launch *open_launch;

    ZSTD_DCtx *unpacker;
    ts_buffer packed;
    ts_unpacked *oldest, *newest;
    size_t cache_bytes;
};

static inline uint64_t ts_flag_bytes(uint64_t size)
{
    return (size + CHAR_BIT - 1) / CHAR_BIT;
}

// Keeps the first cause only, and returns false.
bool ts_report_damage(ts_recording *recording, const char *format, ...) TS_PRINTF(2);
// Counts memory that the recording's contents call for; false, as damage, once past the limit.
bool ts_charge(ts_recording *recording, uint64_t bytes);
bool ts_read_at(const ts_recording *recording, uint64_t offset, void *bytes, size_t size);

typedef enum ts_chunk_state {
    TS_CHUNK_WHOLE,
    TS_CHUNK_INCOMPLETE,
    TS_CHUNK_CORRUPT,
} ts_chunk_state;
ts_chunk_state ts_read_chunk(const ts_recording *recording, uint64_t offset,
                             ts_chunk_header *header, ts_buffer *payload);

// index.c: adds the chunk at `read_to` to the index. False if it is not valid.
bool ts_index_chunk(ts_recording *recording, const ts_chunk_header *header, const void *payload);
void ts_index_free(ts_recording *recording);
const ts_track *ts_find_track(const ts_stored_launch *launch, uint32_t name); // or NULL

// cache.c. A failure is reported as damage. What they return lasts until the next call of any.
bool ts_unpack_into(ts_recording *recording, const ts_frame *frame, void *bytes);
const uint8_t *ts_unpack(ts_recording *recording, ts_frame *frame);
ts_unpacked *ts_unpack_piece(ts_recording *recording, ts_piece *piece);
bool ts_unpack_transfer(ts_recording *recording, ts_stored_transfer *stored, ts_transfer *transfer);
void ts_cache_free(ts_recording *recording);

// walk.c: goes through a launch's events, or through one track's, in either direction.
typedef struct ts_walk {
    ts_recording *recording;
    const ts_stored_launch *launch;
    const ts_track *track; // NULL for all blocks
    bool backwards;
    uint64_t limit;           // the last step to look at; 0 for no limit
    uint32_t kinds;           // a bit for each kind to stop at; 0 for all
    uint64_t touches, writes; // region bits: if set, pieces that lack them may be passed over
    uint64_t step;            // where it starts, then the step of the event last returned
    size_t part;              // private: the segment or piece that it was last in
} ts_walk;
// Moves to the next event beyond `step`. False at the end or at damage, with `step` unspecified.
bool ts_walk_next(ts_walk *walk, ts_held_event *held);

#endif
