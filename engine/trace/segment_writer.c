// Sorts a launch's events into tracks, and packs what has gathered as a segment.
#include "trace/segment_writer.h"

#include <stdlib.h>

#include "trace/event_codec.h"

enum {
    FULL_PIECE_BYTES = 256 * 1024, // what a seek has to unpack to see one event
    FULL_SEGMENT_BYTES = TS_MAX_SEGMENT_BYTES / 2,
    FIRST_SEGMENT_BYTES = 2 * 1024, // small, so that a short or truncated file shows something
    SEGMENT_GROWTH = 4,
    TRACKS_PER_EVENT = 3,
    KEPT_BUFFERS = 64, // memory that is given back has to be faulted in again
};

typedef struct piece {
    uint32_t track, index;
    uint32_t event_count, first, last; // the latter two count the segment's events from 0
    uint64_t touched, written;
    ts_buffer records;
} piece;

struct ts_segment_writer {
    TS_VECTOR(piece *) pieces;
    ts_names piece_of_track;
    piece *latest;
    TS_VECTOR(uint16_t) order;
    ts_buffer record;
    ts_buffer kept[KEPT_BUFFERS]; // the records of the previous segment's first pieces, emptied
    size_t bytes, full_bytes;
};

void ts_add_frame(ts_buffer *payload, ZSTD_CCtx *packer, const void *bytes, size_t size)
{
    size_t room = ZSTD_compressBound(size);
    void *packed = ts_resize(NULL, room, 1);
    size_t stored = ZSTD_compress2(packer, packed, room, bytes, size);
    if (ZSTD_isError(stored)) // with that much room, only for lack of memory
        abort();
    ts_add_number(payload, size);
    ts_add_number(payload, stored);
    ts_buffer_add(payload, packed, stored);
    free(packed);
}

ts_segment_writer *ts_segment_writer_open(void)
{
    ts_segment_writer *writer = ts_alloc(1, sizeof *writer);
    writer->full_bytes = FIRST_SEGMENT_BYTES;
    return writer;
}

static void start_afresh(ts_segment_writer *writer)
{
    for (size_t i = 0; i < writer->pieces.count; i++) {
        piece *done = writer->pieces.items[i];
        ts_buffer_clear(&done->records);
        if (i < KEPT_BUFFERS)
            writer->kept[i] = done->records;
        else
            free(done->records.data);
        free(done);
    }
    ts_names_free(&writer->piece_of_track);
    writer->pieces.count = writer->order.count = writer->bytes = 0;
    writer->latest = NULL;
}

void ts_segment_writer_close(ts_segment_writer *writer)
{
    start_afresh(writer);
    for (size_t i = 0; i < KEPT_BUFFERS; i++)
        free(writer->kept[i].data);
    free(writer->pieces.items);
    free(writer->order.items);
    free(writer->record.data);
    free(writer);
}

static piece *piece_of(ts_segment_writer *writer, uint32_t track)
{
    uint32_t index = ts_names_get(&writer->piece_of_track, (const char *)&track, sizeof track);
    if (index != TS_NONE)
        return writer->pieces.items[index];
    piece *added = ts_alloc(1, sizeof *added);
    added->track = track;
    added->index = (uint32_t)writer->pieces.count;
    added->first = added->last = (uint32_t)writer->order.count;
    if (added->index < KEPT_BUFFERS)
        added->records = writer->kept[added->index];
    TS_PUSH(writer->pieces, added);
    ts_names_set(&writer->piece_of_track, (const char *)&added->track, sizeof track, added->index);
    return added;
}

static void append_record(ts_segment_writer *writer, piece *to, const ts_event *event)
{
    size_t before = to->records.size, size = writer->record.size;
    uint8_t *start = ts_buffer_room(&to->records, 2 * TS_MAX_NUMBER_BYTES + size);
    uint8_t *at = ts_put_number(ts_put_number(start, writer->order.count - to->last), size);
    memcpy(at, writer->record.data, size);
    size += (size_t)(at - start);
    to->records.size = before + size;
    writer->bytes += size;
    to->last = (uint32_t)writer->order.count;
    to->event_count++;
    if (ts_kind_has_region(event->kind) && event->region < TS_REGION_LOCAL) {
        to->touched |= ts_region_bit(event->region);
        to->written |= ts_kind_is_write(event->kind) ? ts_region_bit(event->region) : 0;
    }
}

// Repeats the event in the other tracks that it belongs to, if any.
static void append_repeat(ts_segment_writer *writer, const ts_launch *launch, const ts_event *event)
{
    if (ts_kind_is_write(event->kind) && event->region < launch->region_count &&
        launch->regions[event->region].space != TS_SPACE_SHARED)
        append_record(writer, piece_of(writer, TS_TRACK_WRITES), event);
    if (event->peer && ts_kind_has_region(event->kind))
        append_record(writer, piece_of(writer, ts_owning_block(event)), event);
    if (!(TS_MARK_KINDS >> event->kind & 1))
        return;
    if (!ts_kind_has_lanes(event->kind)) {
        ts_event bare = *event;
        bare.data = NULL;
        ts_event_encode(launch, &bare, &writer->record);
    }
    append_record(writer, piece_of(writer, TS_TRACK_MARKS), event);
}

bool ts_segment_writer_add(ts_segment_writer *writer, const ts_launch *launch,
                           const ts_event *event)
{
    if (!writer->latest || writer->latest->track != event->block)
        writer->latest = piece_of(writer, event->block);
    ts_event_encode(launch, event, &writer->record);
    append_record(writer, writer->latest, event);
    append_repeat(writer, launch, event);
    TS_PUSH(writer->order, (uint16_t)writer->latest->index);
    return writer->bytes >= writer->full_bytes ||
           writer->latest->records.size >= FULL_PIECE_BYTES ||
           writer->order.count == TS_MAX_SEGMENT_EVENTS ||
           writer->pieces.count + TRACKS_PER_EVENT > TS_MAX_SEGMENT_PIECES;
}

bool ts_segment_writer_pack(ts_segment_writer *writer, ZSTD_CCtx *packer, ts_buffer *payload)
{
    if (!writer->order.count)
        return false;
    ts_add_number(payload, writer->order.count);
    ts_add_frame(payload, packer, writer->order.items, writer->order.count * sizeof(uint16_t));
    ts_add_number(payload, writer->pieces.count);
    for (size_t i = 0; i < writer->pieces.count; i++) {
        const piece *next = writer->pieces.items[i];
        const uint64_t fields[] = {next->track, next->event_count, next->first,
                                   next->last,  next->touched,     next->written};
        for (size_t field = 0; field < TS_COUNT(fields); field++)
            ts_add_number(payload, fields[field]);
        ts_add_frame(payload, packer, next->records.data, next->records.size);
    }
    if (writer->bytes >= writer->full_bytes || writer->bytes >= FULL_PIECE_BYTES)
        writer->full_bytes = TS_MIN(writer->full_bytes * SEGMENT_GROWTH, FULL_SEGMENT_BYTES);
    start_afresh(writer);
    return true;
}
