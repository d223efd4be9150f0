// Compares an access with the earlier ones to its bytes, lane by lane only where they overlap.
#include "check/order.h"
#include "check/race.h"

// An access that races with this many instructions has told all that it can.
enum { ENOUGH_RIVALS = 32 };

// One piece of the current access, against one history.
typedef struct meeting {
    launch_check *check;
    ts_table *races;
    const observation *seen;
    const piece *part;
    const history *past;
    uint32_t counted[RACE_FLOAT_SUM + 1]; // lanes, by form: each counts once per history
    bool has_lanes_at;
    uint32_t lanes_at[CHUNK_BYTES];
} meeting;

static bool are_atomic_together(const accessor *a, const accessor *b, bool same_block)
{
    return a->strength == STRENGTH_ATOMIC && b->strength == STRENGTH_ATOMIC &&
           cover_each_other(a, b, same_block ? SAME_BLOCK : OTHER_BLOCK);
}

// Returns the race if this example is the best so far.
static race *count_race(ts_table *races, race_key key, distance apart)
{
    race *found = ts_table_entry(races, &key, sizeof key, sizeof *found);
    if (key.earlier == key.later && key.form != RACE_OBSERVED) {
        key.later->meets_itself = true;
        key.later->stores_differ |= key.form != RACE_SAME_VALUE;
    }
    if (found->count++ && apart <= found->apart)
        return NULL;
    found->arrival = found->arrival ? found->arrival : races->entries.count;
    found->apart = apart;
    return found;
}

static uint32_t lanes_touching(meeting *meet, unsigned first, unsigned width)
{
    if (!meet->has_lanes_at) {
        meet->has_lanes_at = true;
        memset(meet->lanes_at, 0, sizeof meet->lanes_at);
        TS_EACH_LANE (lane, meet->part->lanes)
            meet->lanes_at[lane_byte(meet->part->pattern, lane)] |= 1U << lane;
    }
    // Accesses are aligned to their widths, so one that overlaps starts at a multiple of its own.
    unsigned own_width = meet->seen->accessor->width;
    uint32_t lanes = 0;
    for (unsigned byte = first - first % own_width; byte < TS_MIN(first + width, CHUNK_BYTES);
         byte += own_width)
        lanes |= meet->lanes_at[byte];
    return lanes;
}

static bool stores_same_value(const meeting *meet, unsigned earlier_byte, uint32_t lane)
{
    const ts_event *event = meet->seen->event;
    const accessor *earlier = meet->past->accessor;
    if (event->kind != TS_EVENT_STORE || earlier->kind != TS_EVENT_STORE || !event->data)
        return false;
    if (earlier->stores_differ && earlier != meet->seen->accessor)
        return false; // only the latest of its values is known
    unsigned width = meet->seen->accessor->width, byte = lane_byte(meet->part->pattern, lane);
    unsigned low = TS_MAX(byte, earlier_byte);
    unsigned high = TS_MIN(TS_MIN(byte + width, earlier_byte + earlier->width), CHUNK_BYTES);
    return low < high && !memcmp(stored_values(meet->past) + low,
                                 event->data + (size_t)lane * width + (low - byte), high - low);
}

static bool uses_read_only_cache(const meeting *meet)
{
    return meet->past->accessor->is_read_only || meet->seen->accessor->is_read_only;
}

// False if the two accesses are in good order.
static bool find_form(const meeting *meet, const thread_access *earlier, unsigned earlier_byte,
                      uint32_t lane, race_form *form)
{
    const observation *seen = meet->seen;
    uint32_t thread = seen->event->warp * TS_WARP_SIZE + lane;
    bool same_block = earlier->block == seen->block->index;
    precedence order = ts_precedence(meet->check, earlier, seen->block, thread);
    if (order == ORDERED) {
        bool is_own = same_block && earlier->thread == thread && seen->accessor->writes;
        *form = is_own ? RACE_OWN_READ_ONLY : RACE_READ_ONLY;
        return uses_read_only_cache(meet);
    }
    if (are_atomic_together(earlier->accessor, seen->accessor, same_block))
        *form = RACE_FLOAT_SUM;
    else if (order == OBSERVED)
        *form = RACE_OBSERVED;
    else if (stores_same_value(meet, earlier_byte, lane))
        *form = RACE_SAME_VALUE;
    else
        *form = order == UNORDERED ? RACE_PLAIN : RACE_LACKS_READERS_FENCE;
    return *form != RACE_FLOAT_SUM ||
           (earlier->accessor->adds_floats && seen->accessor->adds_floats);
}

static void meet_lane(meeting *meet, const thread_access *earlier, unsigned earlier_byte,
                      uint32_t lane)
{
    const observation *seen = meet->seen;
    race_form form;
    if (!find_form(meet, earlier, earlier_byte, lane, &form))
        return;
    if (meet->counted[form] >> lane & 1)
        return;
    meet->counted[form] |= 1U << lane;

    distance apart = earlier->thread / TS_WARP_SIZE == seen->event->warp ? SAME_WARP : SAME_BLOCK;
    race *found = count_race(meet->races, (race_key){earlier->accessor, seen->accessor, form},
                             earlier->block == seen->block->index ? apart : OTHER_BLOCK);
    if (!found)
        return;
    const accessor *who = earlier->accessor;
    found->parties[0] = (ts_party){
        earlier->step, who->kind,       earlier->block,  earlier->thread, who->site,
        who->origin,   earlier->region, earlier->offset, who->width,      .call_site = who->call};
    found->parties[1] = ts_party_of(meet->check, seen, lane);
}

// Whether a record can be passed over without a look at its lanes.
static bool is_plainly_ordered(const meeting *meet, const record *entry)
{
    const observation *seen = meet->seen;
    const block_order *order = seen->block->order;
    if (uses_read_only_cache(meet))
        return false;
    if (entry->block != seen->block->index)
        return ts_block_precedes(meet->check, entry->block, entry->step, seen->block);
    if (entry->step < order->barrier_step)
        return true;
    if (are_atomic_together(meet->past->accessor, seen->accessor, true) &&
        !(meet->past->accessor->adds_floats && seen->accessor->adds_floats))
        return true;
    if (entry->warp != seen->event->warp)
        return false;
    bool are_own_cells = same_pattern(entry->pattern, meet->part->pattern) &&
                         meet->past->accessor->width == seen->accessor->width &&
                         !(entry->lanes & ~meet->part->lanes) && !seen->footprint->lanes_meet;
    return are_own_cells || entry->step < order->warp_steps[entry->warp];
}

static void meet_record(meeting *meet, const record *entry, race_form worst)
{
    const ts_event *event = meet->seen->event;
    accessor *who = meet->past->accessor;
    int64_t chunk =
        meet->seen->chunk + meet->part->chunk - meet->check->first_chunks[event->region];
    int64_t origin =
        chunk * CHUNK_BYTES - region_skew(&meet->check->launch->regions[event->region]);
    TS_EACH_LANE (other, entry->lanes) {
        unsigned byte = lane_byte(entry->pattern, other);
        thread_access earlier = {entry->step, entry->block,  entry->warp * TS_WARP_SIZE + other,
                                 who,         event->region, origin + byte};
        TS_EACH_LANE (lane, lanes_touching(meet, byte, who->width) & ~meet->counted[worst])
            meet_lane(meet, &earlier, byte, lane);
    }
}

static void meet_history(meeting *meet)
{
    const history *past = meet->past;
    memset(meet->counted, 0, sizeof meet->counted);
    bool is_safe = are_atomic_together(past->accessor, meet->seen->accessor, meet->seen->is_shared);
    race_form worst = is_safe ? RACE_FLOAT_SUM : RACE_PLAIN; // a lane that meets it is done
    unsigned first = lowest_byte(meet->part->bytes), last = highest_byte(meet->part->bytes);
    for (const record *entry = past->records + past->count; entry-- != past->records;) {
        if (entry->last < first || entry->first > last || is_plainly_ordered(meet, entry))
            continue;
        meet_record(meet, entry, worst);
        if (meet->counted[worst] == meet->part->lanes)
            return;
    }
}

static bool can_conflict(const accessor *a, const accessor *b, bool is_shared)
{
    if (!a->writes && !b->writes)
        return false;
    return !are_atomic_together(a, b, is_shared) || (a->adds_floats && b->adds_floats);
}

void ts_meet_earlier(launch_check *check, ts_table *races, const history *chunk,
                     const observation *seen, const piece *part)
{
    meeting meet; // set up only when needed: most accesses meet nothing
    meet.check = NULL;
    unsigned rivals = 0;
    for (const history *past = chunk; past && rivals < ENOUGH_RIVALS; past = past->next) {
        if (!(past->bytes & part->bytes) ||
            !can_conflict(past->accessor, seen->accessor, seen->is_shared))
            continue;
        if (!meet.check) {
            meet.check = check;
            meet.races = races;
            meet.seen = seen;
            meet.part = part;
            meet.has_lanes_at = false;
        }
        meet.past = past;
        meet_history(&meet);
        rivals += meet.counted[RACE_PLAIN] && past->accessor->strength == STRENGTH_PLAIN;
    }
}

void ts_meet_own_lanes(launch_check *check, ts_table *races, const observation *seen,
                       const piece *part)
{
    accessor *who = seen->accessor;
    if (!can_conflict(who, who, true))
        return;
    const uint8_t *data = seen->event->data;
    uint8_t first_at[CHUNK_BYTES];
    memset(first_at, TS_WARP_SIZE, sizeof first_at);
    TS_EACH_LANE (lane, part->lanes) {
        uint8_t *first = &first_at[lane_byte(part->pattern, lane)];
        if (*first == TS_WARP_SIZE) {
            *first = (uint8_t)lane;
            continue;
        }
        race_form form = who->adds_floats ? RACE_FLOAT_SUM : RACE_PLAIN;
        if (who->kind == TS_EVENT_STORE && data &&
            !memcmp(data + *first * who->width, data + lane * who->width, who->width))
            form = RACE_SAME_VALUE;
        race *found = count_race(races, (race_key){who, who, form}, SAME_WARP);
        if (found) {
            found->parties[0] = ts_party_of(check, seen, *first);
            found->parties[1] = ts_party_of(check, seen, lane);
        }
    }
}

// The step at which `lane` last touched its cell through this history, or 0.
static uint64_t latest_own_step(const history *past, const observation *seen, const piece *part,
                                uint32_t lane)
{
    for (const record *entry = past->records + past->count; entry-- != past->records;)
        if (entry->block == seen->block->index && entry->warp == seen->event->warp &&
            (entry->lanes >> lane & 1) &&
            lane_byte(entry->pattern, lane) == lane_byte(part->pattern, lane))
            return entry->step;
    return 0;
}

// The read through which `lane` last touched its cell, or NULL if it wrote or never touched it.
static accessor *latest_own_read(const history *chunk, const observation *seen, const piece *part,
                                 uint32_t lane)
{
    accessor *latest = NULL;
    uint64_t latest_step = 0;
    for (const history *past = chunk; past; past = past->next) {
        uint64_t step = past->bytes & part->bytes ? latest_own_step(past, seen, part, lane) : 0;
        if (step > latest_step) {
            latest = past->accessor;
            latest_step = step;
        }
    }
    return latest && !latest->writes ? latest : NULL;
}

void ts_relate_to_read(const history *chunk, const observation *seen, const piece *part)
{
    accessor *who = seen->accessor;
    if (who->kind == TS_EVENT_STORE && !who->updates) {
        accessor *read = latest_own_read(chunk, seen, part, first_lane(part->lanes));
        who->updates = read != NULL;
        if (read)
            read->is_rewritten = true;
    }
    if (!who->is_compare_and_swap)
        return;
    bool has_unmarked = false;
    for (const history *past = chunk; past; past = past->next)
        has_unmarked |= !past->accessor->writes && !past->accessor->is_guess;
    TS_EACH_LANE (lane, has_unmarked ? part->lanes : 0) {
        accessor *read = latest_own_read(chunk, seen, part, lane);
        if (read)
            read->is_guess = true;
    }
}
