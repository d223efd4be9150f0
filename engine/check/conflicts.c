// Compares an access with the earlier ones to its bytes, lane by lane only where they overlap.
#include "check/async.h"
#include "check/race.h"
#include "ptx/matrix.h"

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

static bool are_atomic_together(const accessor *a, const accessor *b, distance apart)
{
    return a->strength == STRENGTH_ATOMIC && b->strength == STRENGTH_ATOMIC &&
           cover_each_other(a, b, apart);
}

// How far apart two threads that reach this memory can be.
static distance widest_distance(const launch_check *check, const observation *seen)
{
    return !seen->is_shared ? OTHER_BLOCK : check->cluster_size > 1 ? SAME_CLUSTER : SAME_BLOCK;
}

static distance distance_to(const meeting *meet, const thread_access *earlier)
{
    const block_check *block = meet->seen->block;
    if (earlier->block == block->index)
        return earlier->thread / TS_WARP_SIZE == meet->seen->event->warp ? SAME_WARP : SAME_BLOCK;
    bool is_in_cluster =
        meet->check->cluster_size > 1 &&
        ts_cluster_member(meet->check->launch, earlier->block, 0) == block->leader->index;
    return is_in_cluster ? SAME_CLUSTER : OTHER_BLOCK;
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
    if (earlier->agent != meet->seen->accessor->agent)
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

static bool needs_proxy_fence(const meeting *meet)
{
    const accessor *earlier = meet->past->accessor;
    return uses_async_proxy(meet->seen->accessor) && earlier->writes && !uses_async_proxy(earlier);
}

static clock_layer fenced_layer(const meeting *meet)
{
    return meet->seen->is_shared ? LAYER_FENCED_SHARED : LAYER_FENCED_GLOBAL;
}

// Pipelines free a stage in another block by an arrival of block scope. That hands over no write,
// but it is enough before the stage is overwritten.
static precedence order_in_pipeline(const meeting *meet, const thread_access *earlier,
                                    uint32_t thread)
{
    const observation *seen = meet->seen;
    precedence order = ts_precedence(meet->check, earlier, seen->block, thread);
    bool replaces = !earlier->accessor->writes || (seen->accessor->agent && seen->accessor->writes);
    return order != ORDERED && replaces &&
                   ts_is_in_layer(meet->check, earlier, seen->block, thread, LAYER_RAN)
               ? ORDERED
               : order;
}

// A warp that has not waited for its own copies shows that when it reads them itself.
static bool meets_in_warpgroup(const meeting *meet, const thread_access *earlier)
{
    const observation *seen = meet->seen;
    const accessor *a = earlier->accessor, *b = seen->accessor;
    uint32_t warp = earlier->thread / TS_WARP_SIZE;
    if (TS_MIN(a->agent, b->agent) != TS_AGENT_COPY ||
        TS_MAX(a->agent, b->agent) != TS_AGENT_WGMMA || earlier->block != seen->block->index ||
        warp / TS_WARPGROUP_WARPS != seen->event->warp / TS_WARPGROUP_WARPS)
        return false;
    return warp != seen->event->warp || (a->writes && ts_has_waited_for(seen->block, earlier));
}

// False if the two accesses are in good order.
static bool find_form(const meeting *meet, const thread_access *earlier, unsigned earlier_byte,
                      uint32_t lane, race_form *form)
{
    const observation *seen = meet->seen;
    uint32_t thread = seen->event->warp * TS_WARP_SIZE + lane;
    bool same_block = earlier->block == seen->block->index;
    // The piece of a fragment that a lane stands for belongs to other lanes.
    if (same_block && earlier->thread == thread &&
        (earlier->accessor->is_matrix || seen->accessor->is_matrix))
        thread ^= 1;
    precedence order = meet->check->traits.has_async
                           ? order_in_pipeline(meet, earlier, thread)
                           : ts_precedence(meet->check, earlier, seen->block, thread);
    if (order == ORDERED && needs_proxy_fence(meet)) {
        *form = RACE_LACKS_PROXY_FENCE;
        return !ts_is_in_layer(meet->check, earlier, seen->block, thread, fenced_layer(meet));
    }
    if (order == ORDERED) {
        bool is_own = same_block && earlier->thread == thread && seen->accessor->writes;
        *form = is_own ? RACE_OWN_READ_ONLY : RACE_READ_ONLY;
        return uses_read_only_cache(meet);
    }
    if (are_atomic_together(earlier->accessor, seen->accessor, distance_to(meet, earlier)))
        *form = RACE_FLOAT_SUM;
    else if (meets_in_warpgroup(meet, earlier))
        *form = RACE_IN_WARPGROUP;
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

    race *found = count_race(meet->races, (race_key){earlier->accessor, seen->accessor, form},
                             distance_to(meet, earlier));
    if (!found)
        return;
    const accessor *who = earlier->accessor;
    found->parties[0] = (ts_party){
        earlier->step, who->kind,       earlier->block,  earlier->thread, who->site,
        who->origin,   earlier->region, earlier->offset, who->width,      .call_site = who->call};
    found->parties[1] = ts_party_of(meet->check, seen, lane);
    if (meet->check->traits.has_async && form == RACE_PLAIN)
        found->in_pipeline = ts_explain_in_pipeline(meet->check, earlier, seen, lane);
}

// By program order or a barrier.
static bool follows_in_block(const meeting *meet, const record *entry)
{
    const observation *seen = meet->seen;
    const block_order *order = seen->block->order;
    const accessor *earlier = meet->past->accessor, *later = seen->accessor;
    if (entry->block != seen->block->index || earlier->agent)
        return false;
    if (entry->step < order->barrier_step)
        return true;
    if (are_atomic_together(earlier, later, SAME_BLOCK) &&
        !(earlier->adds_floats && later->adds_floats))
        return true;
    if (entry->warp != seen->event->warp)
        return false;
    if (entry->step < order->warp_steps[entry->warp])
        return true;
    if (earlier->is_matrix || later->is_matrix)
        return earlier->is_matrix && later->is_matrix;
    return same_pattern(entry->pattern, meet->part->pattern) && earlier->width == later->width &&
           !(entry->lanes & ~meet->part->lanes) && !seen->footprint->lanes_meet;
}

static bool is_in_layer(const meeting *meet, const record *entry, clock_layer layer)
{
    warp_access earlier = {entry->step, entry->block, entry->warp, entry->lanes,
                           meet->past->accessor};
    return ts_lanes_know(meet->check, &earlier, meet->seen->block, meet->seen->event->warp,
                         meet->part->lanes, layer);
}

// Whether a record can be passed over without a look at its lanes.
static bool is_plainly_ordered(const meeting *meet, const record *entry)
{
    if (uses_read_only_cache(meet) ||
        (needs_proxy_fence(meet) && !is_in_layer(meet, entry, fenced_layer(meet))))
        return false;
    return follows_in_block(meet, entry) || is_in_layer(meet, entry, LAYER_KNOWN);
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
        thread_access earlier = {entry->step,
                                 entry->block,
                                 entry->warp * TS_WARP_SIZE + other,
                                 who,
                                 event->region,
                                 origin + byte,
                                 meet->seen->is_shared ? meet->seen->owner->rank : 0};
        TS_EACH_LANE (lane, lanes_touching(meet, byte, who->width) & ~meet->counted[worst])
            meet_lane(meet, &earlier, byte, lane);
    }
}

static void meet_history(meeting *meet)
{
    const history *past = meet->past;
    memset(meet->counted, 0, sizeof meet->counted);
    bool is_safe = are_atomic_together(past->accessor, meet->seen->accessor,
                                       widest_distance(meet->check, meet->seen));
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

static bool can_conflict(const accessor *a, const accessor *b, distance apart)
{
    if (!a->writes && !b->writes)
        return false;
    return !are_atomic_together(a, b, apart) || (a->adds_floats && b->adds_floats);
}

void ts_meet_earlier(launch_check *check, ts_table *races, const history *chunk,
                     const observation *seen, const piece *part)
{
    meeting meet; // set up only when needed: most accesses meet nothing
    meet.check = NULL;
    unsigned rivals = 0;
    for (const history *past = chunk; past && rivals < ENOUGH_RIVALS; past = past->next) {
        if (!(past->bytes & part->bytes) ||
            !can_conflict(past->accessor, seen->accessor, widest_distance(check, seen)))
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
    if (!can_conflict(who, who, SAME_WARP))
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
