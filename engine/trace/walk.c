// Goes through a launch's events, or through one track's, in either direction.
#include <inttypes.h>

#include "trace/store.h"

typedef enum visit { VISIT_TAKEN, VISIT_PASSED, VISIT_DAMAGED } visit;

static visit report_event(const ts_walk *walk, uint64_t step)
{
    ts_report_damage(walk->recording,
                     "the recording is damaged: invalid event at step %" PRIu64
                     " of launch %" PRIu32,
                     step, walk->launch->public.launch.index);
    return VISIT_DAMAGED;
}

static bool is_wanted(const ts_walk *walk, const ts_piece *piece)
{
    return (piece->touched & walk->touches) == walk->touches &&
           (piece->written & walk->writes) == walk->writes;
}

static bool is_past_limit(const ts_walk *walk, uint64_t step)
{
    return walk->limit && (walk->backwards ? step < walk->limit : step > walk->limit);
}

// The first record at `step` or later, which must not be past the piece's last.
static uint32_t record_from(const ts_piece *piece, const ts_unpacked *unpacked, uint64_t step)
{
    uint64_t distance = step - TS_MIN(step, piece->first_step);
    uint32_t low = unpacked->next_record, high = piece->event_count - 1;
    if (low <= high && unpacked->records[low].distance >= distance &&
        (!low || unpacked->records[low - 1].distance < distance))
        return low;
    for (low = 0; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (unpacked->records[middle].distance < distance)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool belongs_in(const ts_piece *piece, const ts_launch *launch, const ts_event *event)
{
    if (piece->track == TS_TRACK_MARKS)
        return TS_MARK_KINDS >> event->kind & 1;
    if (piece->track == TS_TRACK_WRITES)
        return ts_kind_is_write(event->kind) && event->region < launch->region_count;
    return event->block == piece->track || ts_owning_block(event) == piece->track;
}

static visit visit_record(ts_walk *walk, const ts_piece *piece, ts_unpacked *unpacked,
                          uint32_t index, ts_held_event *held)
{
    const ts_launch *launch = &walk->launch->public.launch;
    ts_record_place place = unpacked->records[index];
    ts_scanner record =
        ts_scanner_over(unpacked->bytes + place.offset, piece->frame.size - place.offset);
    uint64_t size = ts_take_number(&record); // checked when the piece was unpacked
    record.end = record.at + size;
    unpacked->next_record = walk->backwards ? index - 1 : index + 1;
    walk->step = piece->first_step + place.distance;
    uint8_t kind = *record.at;
    if (walk->kinds && kind < TS_EVENT_KIND_COUNT && !(walk->kinds >> kind & 1))
        return VISIT_PASSED;
    if (!ts_event_decode(launch, record, held) || !belongs_in(piece, launch, &held->event))
        return report_event(walk, walk->step);
    return VISIT_TAKEN;
}

static size_t part_count(const ts_walk *walk)
{
    return walk->track ? walk->track->pieces.count : walk->launch->segments.count;
}

static uint64_t part_last_step(const ts_walk *walk, size_t part)
{
    return walk->track ? walk->track->pieces.items[part]->last_step
                       : walk->launch->segments.items[part]->last_step;
}

// The first segment or piece that reaches `step`, or their count if none does.
static size_t part_reaching(ts_walk *walk, uint64_t step)
{
    size_t low = walk->part, high = part_count(walk);
    if (low < high && part_last_step(walk, low) >= step &&
        (!low || part_last_step(walk, low - 1) < step))
        return low;
    for (low = 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (part_last_step(walk, middle) < step)
            low = middle + 1;
        else
            high = middle;
    }
    walk->part = low;
    return low;
}

static visit visit_step(ts_walk *walk, uint64_t step, ts_held_event *held)
{
    ts_segment *segment = walk->launch->segments.items[part_reaching(walk, step)];
    const uint8_t *order = ts_unpack(walk->recording, &segment->order);
    if (!order)
        return VISIT_DAMAGED;
    uint16_t index;
    memcpy(&index, order + (step - segment->first_step) * sizeof index, sizeof index);
    if (index >= segment->piece_count)
        return report_event(walk, step);
    ts_piece *piece = &segment->pieces[index];
    walk->step = step;
    if (!is_wanted(walk, piece))
        return VISIT_PASSED;
    ts_unpacked *unpacked = ts_unpack_piece(walk->recording, piece);
    if (!unpacked)
        return VISIT_DAMAGED;
    uint32_t record = record_from(piece, unpacked, step);
    if (piece->track >= TS_TRACK_MARKS ||
        piece->first_step + unpacked->records[record].distance != step)
        return report_event(walk, step);
    return visit_record(walk, piece, unpacked, record, held);
}

// The track's piece with the nearest event at `step` or beyond it, or NULL.
static ts_piece *nearest_piece(ts_walk *walk, uint64_t step)
{
    ts_piece *const *pieces = walk->track->pieces.items;
    size_t part = part_reaching(walk, step), count = walk->track->pieces.count;
    if (part < count && (!walk->backwards || pieces[part]->first_step <= step))
        return pieces[part];
    return walk->backwards && part ? pieces[part - 1] : NULL;
}

// Looks at the track's nearest event at `step` or beyond it, or moves past where there is none.
static visit visit_track(ts_walk *walk, uint64_t step, ts_held_event *held)
{
    ts_piece *piece = nearest_piece(walk, step);
    if (!piece || is_past_limit(walk, walk->backwards ? piece->last_step : piece->first_step)) {
        walk->step = walk->backwards ? 0 : walk->launch->public.event_count;
        return VISIT_PASSED;
    }
    if (!is_wanted(walk, piece)) {
        walk->step = walk->backwards ? piece->first_step : piece->last_step;
        return VISIT_PASSED;
    }
    ts_unpacked *unpacked = ts_unpack_piece(walk->recording, piece);
    if (!unpacked)
        return VISIT_DAMAGED;
    uint32_t record = record_from(piece, unpacked, step);
    if (walk->backwards && piece->first_step + unpacked->records[record].distance > step)
        record--;
    visit result = visit_record(walk, piece, unpacked, record, held);
    return result == VISIT_TAKEN && is_past_limit(walk, walk->step) ? VISIT_PASSED : result;
}

bool ts_walk_next(ts_walk *walk, ts_held_event *held)
{
    uint64_t last = walk->launch->public.event_count;
    visit result = VISIT_PASSED;
    while (result == VISIT_PASSED) {
        if (walk->backwards ? walk->step <= 1 || !last : walk->step >= last)
            return false;
        uint64_t step = walk->backwards ? TS_MIN(walk->step - 1, last) : walk->step + 1;
        if (is_past_limit(walk, step))
            return false;
        result = walk->track ? visit_track(walk, step, held) : visit_step(walk, step, held);
    }
    return result == VISIT_TAKEN;
}
