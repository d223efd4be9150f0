#include "check/hand_overs.h"

#include <stdlib.h>

// Lists are shared once they are made, so this one goes into a new list.
static taken_over joined(hand_overs *all, const taken_over *a, const taken_over *b, uint32_t size)
{
    const taken_over *sides[] = {a, b};
    size = TS_MAX(size, TS_MAX(a ? a->size : 0, b ? b->size : 0));
    taken_over both = {0, size, ts_arena_alloc(&all->arena, size, sizeof(work_moment))};
    for (size_t side = 0; side < TS_COUNT(sides); side++)
        for (uint32_t i = 0; sides[side] && i < sides[side]->size; i++)
            both.moments[i] = TS_MAX(both.moments[i], sides[side]->moments[i]);
    return both;
}

static void let_know(hand_overs *all, past_work *work, taken_over known)
{
    work->inherited = ts_arena_copy(&all->arena, &known, sizeof known);
}

static const taken_over *taken_by(const taken_list *list, uint32_t number)
{
    size_t count = list->count;
    while (count && list->items[count - 1].number > number)
        count--;
    return count ? &list->items[count - 1] : NULL;
}

void ts_inherit_hand_overs(hand_overs *all, past_work *work)
{
    for (uint32_t agent = 0; agent < TS_MIN(all->by_agent.count, work->clock_size); agent++) {
        const taken_over *taken = taken_by(&all->by_agent.items[agent], work->clock[agent]);
        if (taken)
            let_know(all, work, work->inherited ? joined(all, work->inherited, taken, 0) : *taken);
    }
}

void ts_hand_over(hand_overs *all, const past_work *giver, work_moment until, past_work *taker)
{
    taken_over known = joined(all, taker->inherited, giver->inherited, giver->clock_size);
    for (uint32_t i = 0; i < giver->clock_size; i++) {
        work_moment given =
            i == giver->agent ? until : (uint64_t)giver->clock[i] << 32 | LAST_STAGE;
        known.moments[i] = TS_MAX(known.moments[i], given);
    }
    let_know(all, taker, known);
    while (all->by_agent.count <= taker->agent)
        TS_PUSH(all->by_agent, (taken_list){0});
    taken_list *list = &all->by_agent.items[taker->agent];
    const taken_over *latest = list->count ? &list->items[list->count - 1] : NULL;
    known = joined(all, &known, latest, 0);
    known.number = TS_MAX(taker->number, latest ? latest->number : 0);
    list->count -= latest && latest->number == known.number;
    TS_PUSH(*list, known);
}

static bool reaches(const release *start, const work_access *access)
{
    bool is_in_block = start->warp / TS_MAX_BLOCK_WARPS == access->warp / TS_MAX_BLOCK_WARPS;
    return start->to_host >= moment_of(access->work, access->stage) &&
           (start->warp == access->warp || (is_in_block && start->phase > access->phase));
}

bool ts_is_ordered(const past_work *later, const work_access *earlier)
{
    const past_work *work = earlier->work;
    if (!comes_after(later, work, earlier->stage))
        return false;
    if (earlier->is_strong || comes_after(later, work, LAST_STAGE))
        return true;
    const signal_log *signals = work->signals;
    if (!work->child_starts || work->has_released)
        return !signals || signals->by_warp[earlier->warp] >= moment_of(work, earlier->stage) ||
               signals->phase_by_block[earlier->warp / TS_MAX_BLOCK_WARPS] > earlier->phase;
    for (const release *start = work->child_starts; start; start = start->next)
        if (later->inherited->moments[work->agent] >= start->to_host && reaches(start, earlier))
            return true;
    return false;
}

bool ts_is_ordered_on_trust(const past_work *later, const work_access *earlier)
{
    const past_work *work = earlier->work;
    return work->has_released && !work->signals && !earlier->is_strong &&
           comes_after(later, work, earlier->stage) && !comes_after(later, work, LAST_STAGE);
}

void ts_hand_overs_free(hand_overs *all)
{
    for (size_t i = 0; i < all->by_agent.count; i++)
        free(all->by_agent.items[i].items);
    free(all->by_agent.items);
    ts_arena_free(&all->arena);
}
