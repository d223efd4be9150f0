// Names of events and endings, and the compact form of lane offsets.
#include "event/event.h"

const char *ts_event_kind_name(ts_event_kind kind)
{
    static const char *const names[TS_EVENT_KIND_COUNT] = {
        [TS_EVENT_ENTER] = "enter",
        [TS_EVENT_LINE] = "line",
        [TS_EVENT_CALL] = "call",
        [TS_EVENT_RETURN] = "return",
        [TS_EVENT_VARIABLE] = "variable",
        [TS_EVENT_LOAD] = "load",
        [TS_EVENT_STORE] = "store",
        [TS_EVENT_ATOMIC] = "atomic",
        [TS_EVENT_FENCE] = "fence",
        [TS_EVENT_ARRIVE] = "arrive",
        [TS_EVENT_WARP] = "warp",
        [TS_EVENT_PRINT] = "print",
        [TS_EVENT_ABORT] = "abort",
        [TS_EVENT_EXIT] = "exit",
        [TS_EVENT_BAD_ACCESS] = "bad-access",
        [TS_EVENT_RELEASE] = "release",
        [TS_EVENT_BLOCK_END] = "block-end",
        [TS_EVENT_SYNC] = "sync",
        [TS_EVENT_MALLOC] = "malloc",
        [TS_EVENT_FREE] = "free",
        [TS_EVENT_WATCH] = "watch",
    };
    return names[kind];
}

const char *ts_ending_name(ts_ending ending)
{
    static const char *const names[] = {
        [TS_END_FINISHED] = "finished", [TS_END_BUDGET] = "budget",
        [TS_END_TIME_OUT] = "time-out", [TS_END_CANCELLED] = "cancelled",
        [TS_END_DEADLOCK] = "deadlock", [TS_END_ABORTED] = "aborted",
        [TS_END_FAULT] = "fault",       [TS_END_REFUSED] = "refused",
        [TS_END_CUT_OFF] = "cut-off",
    };
    return names[ending];
}

static bool describes(const ts_offsets *compact, const int64_t *list, uint32_t mask)
{
    TS_EACH_LANE (lane, mask)
        if (ts_lane_offset(compact, lane) != list[lane])
            return false;
    return true;
}

static int32_t distance(const int64_t *list, unsigned from, unsigned to)
{
    return (int32_t)((uint64_t)list[to] - (uint64_t)list[from]);
}

ts_offsets ts_compact_offsets(const int64_t list[TS_WARP_SIZE], uint32_t mask)
{
    enum { WHOLE_WARP = 5 };
    if (!mask)
        return (ts_offsets){.split = WHOLE_WARP};
    unsigned first = (unsigned)__builtin_ctz(mask);
    uint32_t others = mask & (mask - 1);
    unsigned second = others ? (unsigned)__builtin_ctz(others) : first;
    ts_offsets compact = {.split = WHOLE_WARP};
    if (others)
        compact.inner = distance(list, first, second) / (int32_t)(second - first);
    compact.base = (int64_t)((uint64_t)list[first] - (uint64_t)((int64_t)first * compact.inner));

    // The first lane that breaks the stride tells where a run ends.
    TS_EACH_LANE (lane, others) {
        if (ts_lane_offset(&compact, lane) == list[lane])
            continue;
        if (first == 0 && (lane & (lane - 1)) == 0) {
            compact.split = (uint32_t)__builtin_ctz(lane);
            compact.outer = distance(list, 0, lane);
        }
        return describes(&compact, list, mask) ? compact : (ts_offsets){.list = list};
    }
    return compact;
}
