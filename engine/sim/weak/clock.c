#include "sim/weak/clock.h"

#include <string.h>

#include "base/bounds.h"

static uint64_t key_of(const weak_stamp *stamp)
{
    return (uint64_t)stamp->block << 32 | stamp->group;
}

static bool group_has(const weak_clock *clock, weak_stamp wanted)
{
    size_t low = TS_LOWER_BOUND(i, clock->count, key_of(&clock->stamps[i]) < key_of(&wanted));
    for (; low < clock->count && key_of(&clock->stamps[low]) == key_of(&wanted); low++)
        if (clock->stamps[low].lanes & wanted.lanes)
            return clock->stamps[low].time >= wanted.time;
    return false;
}

bool ts_weak_clock_has_block(const weak_clock *clock, uint32_t block, uint32_t time)
{
    return clock && group_has(clock, (weak_stamp){block, WEAK_WHOLE_BLOCK, UINT32_MAX, time});
}

bool ts_weak_clock_has(const weak_clock *clock, weak_moment moment)
{
    weak_stamp own = {moment.block, 1 + moment.thread / TS_WARP_SIZE,
                      1U << moment.thread % TS_WARP_SIZE, moment.time};
    return ts_weak_clock_has_block(clock, moment.block, moment.time) ||
           (clock && group_has(clock, own));
}

static bool comes_first(const weak_stamp *a, const weak_stamp *b)
{
    return key_of(a) != key_of(b) ? key_of(a) < key_of(b) : a->time >= b->time;
}

// Leaves in the scratch the stamps of both that no other covers.
static void merge(weak_clocks *clocks, const weak_clock *clock, const weak_stamp *b,
                  uint32_t b_count)
{
    const weak_stamp *a = clock ? clock->stamps : b, *a_end = a + (clock ? clock->count : 0);
    weak_stamp whole = {.block = TS_NONE}, covered = whole;
    clocks->scratch.count = 0;
    for (const weak_stamp *b_end = b + b_count; a < a_end || b < b_end;) {
        weak_stamp next = b == b_end || (a < a_end && comes_first(a, b)) ? *a++ : *b++;
        if (next.block == whole.block && next.time <= whole.time)
            continue;
        if (next.group == WEAK_WHOLE_BLOCK)
            whole = next;
        if (key_of(&next) != key_of(&covered))
            covered = (weak_stamp){next.block, next.group};
        next.lanes &= ~covered.lanes;
        covered.lanes |= next.lanes;
        if (next.lanes)
            TS_PUSH(clocks->scratch, next);
    }
}

static bool is_in_scratch(const weak_clocks *clocks, const weak_clock *clock)
{
    return clock && clock->count == clocks->scratch.count &&
           !memcmp(clock->stamps, clocks->scratch.items, clock->count * sizeof(weak_stamp));
}

static const weak_clock *kept(weak_clocks *clocks)
{
    size_t size = clocks->scratch.count * sizeof(weak_stamp);
    weak_clock *clock = ts_arena_alloc(&clocks->arena, 1, sizeof *clock + size);
    clock->count = (uint32_t)clocks->scratch.count;
    memcpy(clock->stamps, clocks->scratch.items, size);
    return clock;
}

const weak_clock *ts_weak_joined(weak_clocks *clocks, const weak_clock *a, const weak_clock *b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    merge(clocks, a, b->stamps, b->count);
    return is_in_scratch(clocks, b) ? b : is_in_scratch(clocks, a) ? a : kept(clocks);
}

const weak_clock *ts_weak_stamped(weak_clocks *clocks, const weak_clock *clock, weak_stamp stamp)
{
    if (!stamp.lanes)
        return clock;
    merge(clocks, clock, &stamp, 1);
    return kept(clocks);
}
