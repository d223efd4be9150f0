// Unpacks frames on demand, and keeps those in recent use.
#include <inttypes.h>
#include <stdlib.h>

#include "trace/store.h"

// A walk in order needs all the pieces of a segment at once.
#define CACHE_BYTES (TS_MAX_SEGMENT_BYTES * 3 / 2)

static bool report_frame(ts_recording *recording, const ts_frame *frame)
{
    return ts_report_damage(recording, "the recording is damaged: invalid data at byte %" PRIu64,
                            frame->file_offset);
}

bool ts_unpack_into(ts_recording *recording, const ts_frame *frame, void *bytes)
{
    ts_buffer_clear(&recording->packed);
    void *packed = ts_buffer_extend(&recording->packed, frame->stored_size);
    return (ts_read_at(recording, frame->file_offset, packed, frame->stored_size) &&
            ZSTD_decompressDCtx(recording->unpacker, bytes, frame->size, packed,
                                frame->stored_size) == frame->size) ||
           report_frame(recording, frame);
}

static void enqueue(ts_recording *recording, ts_unpacked *entry)
{
    entry->newer = NULL;
    *(recording->oldest ? &recording->newest->newer : &recording->oldest) = entry;
    recording->newest = entry;
}

// The oldest entry goes, unless it was used since it last came up: then it queues again.
static void shrink_to(ts_recording *recording, size_t bytes)
{
    while (recording->oldest && recording->cache_bytes > bytes) {
        ts_unpacked *entry = recording->oldest;
        recording->oldest = entry->newer;
        if (entry->was_used) {
            entry->was_used = false;
            enqueue(recording, entry);
            continue;
        }
        recording->cache_bytes -= entry->cost;
        entry->frame->unpacked = NULL;
        free(entry);
    }
}

void ts_cache_free(ts_recording *recording)
{
    shrink_to(recording, 0);
    ZSTD_freeDCtx(recording->unpacker);
    free(recording->packed.data);
}

static bool locate_records(const ts_piece *piece, ts_unpacked *entry)
{
    ts_scanner records = ts_scanner_over(entry->bytes, piece->frame.size);
    uint64_t distance = 0;
    for (uint32_t i = 0; i < piece->event_count; i++) {
        uint64_t gap = ts_take_up_to(&records, TS_MAX_SEGMENT_EVENTS);
        distance += gap;
        entry->records[i] =
            (ts_record_place){(uint32_t)distance, (uint32_t)(records.at - entry->bytes)};
        uint64_t size = ts_take_number(&records);
        ts_take_raw(&records, size);
        if (!ts_require(&records, size && (gap == 0) == (i == 0)))
            return false;
    }
    return distance == piece->last_step - piece->first_step;
}

// `piece` is NULL for a frame that holds no records.
static ts_unpacked *load(ts_recording *recording, ts_frame *frame, const ts_piece *piece)
{
    size_t size = ts_round_up(frame->size, sizeof(ts_record_place));
    size_t cost =
        sizeof(ts_unpacked) + size + (piece ? piece->event_count * sizeof(ts_record_place) : 0);
    shrink_to(recording, CACHE_BYTES - TS_MIN(cost, CACHE_BYTES));
    ts_unpacked *entry = ts_resize(NULL, cost, 1);
    *entry = (ts_unpacked){.frame = frame, .cost = cost, .was_used = true};
    entry->records = (ts_record_place *)(entry->bytes + size);
    if (!ts_unpack_into(recording, frame, entry->bytes) ||
        (piece && !locate_records(piece, entry))) {
        report_frame(recording, frame);
        free(entry);
        return NULL;
    }
    recording->cache_bytes += cost;
    enqueue(recording, entry);
    frame->unpacked = entry;
    return entry;
}

static ts_unpacked *fetch(ts_recording *recording, ts_frame *frame, const ts_piece *piece)
{
    if (!frame->unpacked)
        return load(recording, frame, piece);
    frame->unpacked->was_used = true;
    return frame->unpacked;
}

const uint8_t *ts_unpack(ts_recording *recording, ts_frame *frame)
{
    const ts_unpacked *entry = fetch(recording, frame, NULL);
    return entry ? entry->bytes : NULL;
}

ts_unpacked *ts_unpack_piece(ts_recording *recording, ts_piece *piece)
{
    return fetch(recording, &piece->frame, piece);
}

bool ts_unpack_transfer(ts_recording *recording, ts_stored_transfer *stored, ts_transfer *transfer)
{
    *transfer = stored->transfer;
    if (!stored->has_bytes && !stored->has_flags)
        return true;
    const uint8_t *contents = ts_unpack(recording, &stored->contents);
    if (!contents)
        return false;
    if (stored->has_bytes)
        transfer->bytes = contents;
    if (stored->has_flags)
        transfer->written = contents + (stored->has_bytes ? transfer->size : 0);
    return true;
}
