#include "check/stream_flags.h"

#include <stdlib.h>

enum { MOST_FOLLOWED_BLOCKS = 32 }; // since the log of each launch lasts for the run

// The host's accesses and copies have no strength to go by, so the kernel's side decides. A store
// or a copy that a kernel never waited for is more likely a late reset than a signal.
static bool is_flag(const work_access *earlier, const work_access *later)
{
    bool kernel_is_earlier = earlier->work->kind == TS_WORK_LAUNCH;
    const work_access *kernel = kernel_is_earlier ? earlier : later;
    const work_access *other = kernel_is_earlier ? later : earlier;
    if (other->work->kind == TS_WORK_LAUNCH)
        return kernel->is_strong && other->is_strong;
    if (is_host(other->work))
        return kernel->signals && (kernel_is_earlier || kernel->work->has_waited);
    return kernel->is_strong && kernel->work->has_waited &&
           (other->work->kind == TS_WORK_COPY || other->work->kind == TS_WORK_STAGED_COPY);
}

static void note_seen(launch_fences *fences, seen_flag flag)
{
    for (size_t i = 0; i < fences->seen.count; i++) {
        seen_flag *known = &fences->seen.items[i];
        if (known->giver->agent != flag.giver->agent)
            continue;
        if (flag.giver->number >= known->giver->number)
            known->giver = flag.giver;
        known->until = TS_MAX(known->until, flag.until);
        return;
    }
    TS_PUSH(fences->seen, flag);
}

static void pass(stream_flags *flags, const work_access *write, past_work *reader)
{
    work_moment until = !write->release   ? moment_of(write->work, LAST_STAGE)
                        : is_host(reader) ? write->release->to_host
                                          : write->release->to_device;
    if (reader == flags->launch)
        note_seen(&flags->fences, (seen_flag){write->work, until});
    else
        ts_hand_over(&flags->hand_overs, write->work, until, reader);
}

bool ts_meet_at_flag(stream_flags *flags, const work_access *earlier, const work_access *later)
{
    if (!is_flag(earlier, later))
        return false;
    if (later->work->kind == TS_WORK_CHILD_START && earlier->release) {
        release start = *earlier->release;
        start.next = earlier->work->child_starts;
        earlier->work->child_starts = ts_arena_copy(&flags->hand_overs.arena, &start, sizeof start);
    } else {
        earlier->work->has_met_flag = later->work->has_met_flag = true;
    }
    if (earlier->writes && later->reads)
        pass(flags, earlier, later->work);
    // The host's accesses are told before they are made, so its last poll may be this one.
    if (later->writes && earlier->reads && is_host(earlier->work))
        pass(flags, later, earlier->work);
    return true;
}

static void set_released(stream_flags *flags, release released)
{
    flags->fences.released = ts_arena_copy(&flags->hand_overs.arena, &released, sizeof released);
}

// Warps that meet at mbarriers or counted barriers have no common count of phases.
static void choose_to_follow_warps(stream_flags *flags, const launch_check *check)
{
    launch_fences *fences = &flags->fences;
    const ts_launch *launch = check->launch;
    uint64_t blocks = ts_volume(launch->grid);
    for (uint32_t i = 0; i < launch->region_count; i++)
        fences->follows_warps |= !strcmp(launch->regions[i].name, TS_CHILD_QUEUE);
    if (!check->traits.links_blocks || check->traits.has_async ||
        check->traits.has_counted_barriers || blocks > MOST_FOLLOWED_BLOCKS || !traces_all(launch))
        return;
    ts_arena *arena = &flags->hand_overs.arena;
    signal_log signals = {ts_arena_alloc(arena, blocks * TS_MAX_BLOCK_WARPS, sizeof(work_moment)),
                          ts_arena_alloc(arena, blocks, sizeof(uint32_t))};
    fences->signals = ts_arena_copy(arena, &signals, sizeof signals);
    fences->follows_warps = true;
}

void ts_note_signal(stream_flags *flags)
{
    const launch_fences *fences = &flags->fences;
    if (!fences->signals)
        return;
    uint32_t *phase = &fences->signals->phase_by_block[fences->warp / TS_MAX_BLOCK_WARPS];
    fences->signals->by_warp[fences->warp] = moment_of(flags->launch, fences->stage);
    *phase = TS_MAX(*phase, fences->phase);
}

// With no fence, a flag still covers the earlier work of its stream.
void ts_begin_spell(stream_flags *flags, const launch_check *check)
{
    work_moment start = moment_of(flags->launch, 0);
    flags->fences.stage = 1;
    if (!flags->fences.released) {
        set_released(flags, (release){start, start});
        choose_to_follow_warps(flags, check);
    }
    flags->launch->signals = flags->fences.signals;
}

typedef struct warp_phase {
    uint32_t warp; // its key
    uint32_t phase;
} warp_phase;

void ts_follow_warp(launch_fences *fences, const ts_event *event)
{
    fences->warp = event->block * TS_MAX_BLOCK_WARPS + event->warp;
    warp_phase *known =
        ts_table_entry(&fences->phases, &fences->warp, sizeof fences->warp, sizeof *known);
    fences->phase = known->phase += event->kind == TS_EVENT_ARRIVE;
}

void ts_fences_free(launch_fences *fences)
{
    ts_table_free(&fences->phases);
    free(fences->seen.items);
    *fences = (launch_fences){0};
}

void ts_release_so_far(stream_flags *flags, ts_scope scope)
{
    launch_fences *fences = &flags->fences;
    if (scope < TS_SCOPE_GPU)
        return;
    work_moment now = moment_of(flags->launch, fences->stage);
    fences->stage += fences->stage < LAST_STAGE;
    set_released(flags, (release){now, scope == TS_SCOPE_SYSTEM ? now : fences->released->to_host,
                                  fences->warp, fences->phase});
}

void ts_acquire_seen_flags(stream_flags *flags, ts_scope scope)
{
    launch_fences *fences = &flags->fences;
    size_t kept = 0;
    for (size_t i = 0; i < fences->seen.count; i++) {
        seen_flag flag = fences->seen.items[i];
        if (scope >= (is_host(flag.giver) ? TS_SCOPE_SYSTEM : TS_SCOPE_GPU))
            ts_hand_over(&flags->hand_overs, flag.giver, flag.until, flags->launch);
        else
            fences->seen.items[kept++] = flag;
    }
    fences->seen.count = kept;
}
