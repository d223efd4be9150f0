// Where a block's threads stand: their sites, their calls, and what they wait for.
#include "trace/state.h"

static ts_warp_page *warp_to_write(ts_state *block, uint32_t warp)
{
    return ts_page_to_write(&block->pages, ts_page_key(TS_PAGE_WARP, warp, 0, 0),
                            sizeof(ts_warp_page));
}

static ts_call_page *call_to_write(ts_state *block, uint32_t warp, uint32_t depth)
{
    return ts_page_to_write(&block->pages, ts_page_key(TS_PAGE_CALL, warp, depth, 0),
                            sizeof(ts_call_page));
}

static void move_lanes(ts_warp_page *warp, uint32_t mask, uint32_t site, uint64_t step)
{
    TS_EACH_LANE (lane, mask & ~warp->started) {
        warp->site[lane] = TS_NONE;
    }
    warp->started |= mask;
    warp->at_barrier &= ~mask;
    warp->at_warp_sync &= ~mask;
    if (mask == UINT32_MAX && site != TS_NONE) {
        for (uint32_t lane = 0; lane < TS_WARP_SIZE; lane++) {
            warp->step[lane] = step;
            warp->site[lane] = site;
        }
        return;
    }
    TS_EACH_LANE (lane, mask) {
        warp->step[lane] = step;
        warp->site[lane] = site == TS_NONE ? warp->site[lane] : site;
    }
}

static void enter(ts_state *block, ts_warp_page *warp, const ts_event *event, uint64_t step)
{
    TS_EACH_LANE (lane, event->mask) {
        if (warp->depth[lane] == TS_MAX_CALL_DEPTH)
            continue;
        ts_call_page *call = call_to_write(block, event->warp, ++warp->depth[lane]);
        call->entered[lane] = step;
        call->frame[lane] = (uint64_t)ts_lane_offset(&event->offsets, lane);
        call->function[lane] = block->launch->module->sites[event->site].function;
        call->caller_site[lane] = warp->started >> lane & 1 ? warp->site[lane] : TS_NONE;
        call->open_calls[lane] = 0;
    }
}

static void begin_call(ts_state *block, const ts_warp_page *warp, const ts_event *event)
{
    for (uint32_t left = event->mask, lanes; left; left &= ~lanes) {
        lanes = ts_lanes_at_first_depth(warp, left);
        ts_call_page *call = call_to_write(block, event->warp, warp->depth[__builtin_ctz(lanes)]);
        TS_EACH_LANE (lane, lanes) {
            call->open_calls[lane]++;
        }
    }
}

// A return belongs to the innermost function that has a call open, and ends all within it.
static void end_call(ts_state *block, ts_warp_page *warp, const ts_event *event)
{
    for (uint32_t left = event->mask; left;) {
        uint32_t lanes = ts_lanes_at_first_depth(warp, left);
        uint32_t depth = warp->depth[__builtin_ctz(lanes)];
        ts_call_page *call = call_to_write(block, event->warp, depth);
        TS_EACH_LANE (lane, lanes) {
            if (!call->open_calls[lane] && depth > 1) {
                warp->depth[lane]--;
                continue;
            }
            call->open_calls[lane] -= call->open_calls[lane] > 0;
            left &= ~(1U << lane);
        }
    }
}

static void arrive(const ts_site *site, ts_warp_page *warp, const ts_event *event)
{
    if (site->operation && !strcmp(site->operation, "arrive"))
        return;
    warp->at_barrier |= event->mask;
    TS_EACH_LANE (lane, event->mask) {
        warp->barrier[lane] = (uint8_t)event->barrier;
    }
}

static uint32_t lanes_of_warp(const ts_launch *launch, uint32_t warp)
{
    uint64_t lanes = ts_volume(launch->block) - warp * TS_WARP_SIZE;
    return lanes >= TS_WARP_SIZE ? UINT32_MAX : (1U << lanes) - 1;
}

// Lanes go on once every member of their mask that has not exited waits with the same mask.
static void release_warp_syncs(ts_warp_page *warp, uint32_t existing)
{
    for (uint32_t left = warp->at_warp_sync; left;) {
        uint32_t members = warp->members[__builtin_ctz(left)], present = 0;
        TS_EACH_LANE (lane, left) {
            present |= (uint32_t)(warp->members[lane] == members) << lane;
        }
        if (!(members & existing & ~warp->exited & ~present))
            warp->at_warp_sync &= ~present;
        left &= ~present;
    }
}

static void wait_for_members(const ts_site *site, ts_warp_page *warp, const ts_event *event)
{
    if (site->width != sizeof *warp->members)
        return;
    warp->at_warp_sync |= event->mask;
    TS_EACH_LANE (lane, event->mask) {
        memcpy(&warp->members[lane], event->data + lane * site->width, sizeof *warp->members);
    }
}

static void leave(ts_warp_page *warp, uint32_t mask)
{
    warp->exited |= mask;
    TS_EACH_LANE (lane, mask) {
        warp->depth[lane] = TS_MIN(warp->depth[lane], 1);
    }
}

static void release_barrier(ts_state *block, uint32_t barrier)
{
    for (uint32_t index = 0; index * TS_WARP_SIZE < ts_volume(block->launch->block); index++) {
        ts_warp_page *warp = warp_to_write(block, index);
        TS_EACH_LANE (lane, warp->at_barrier) {
            if (warp->barrier[lane] == barrier)
                warp->at_barrier &= ~(1U << lane);
        }
    }
}

static void apply_to_lanes(ts_state *block, const ts_event *event, uint64_t step)
{
    const ts_site *sites = block->launch->module->sites, *site = &sites[event->site];
    ts_warp_page *warp = warp_to_write(block, event->warp);
    if (event->kind == TS_EVENT_ENTER)
        enter(block, warp, event, step);
    move_lanes(warp, event->mask, sites[event->origin].location.line ? event->origin : TS_NONE,
               step);
    switch (event->kind) {
    case TS_EVENT_CALL:
        begin_call(block, warp, event);
        break;
    case TS_EVENT_RETURN:
        end_call(block, warp, event);
        break;
    case TS_EVENT_VARIABLE:
        ts_apply_variable(block, warp, event, step);
        break;
    case TS_EVENT_STORE:
        if (event->region == TS_REGION_LOCAL && event->data)
            ts_apply_stack_store(block, warp, event, step);
        break;
    case TS_EVENT_ARRIVE:
        arrive(site, warp, event);
        break;
    case TS_EVENT_WARP:
        wait_for_members(site, warp, event);
        release_warp_syncs(warp, lanes_of_warp(block->launch, event->warp));
        break;
    case TS_EVENT_ABORT:
        warp->aborted |= event->mask;
        break;
    case TS_EVENT_EXIT:
        leave(warp, event->mask);
        release_warp_syncs(warp, lanes_of_warp(block->launch, event->warp));
        break;
    default:
        break;
    }
}

static bool writes_shared_memory_of(const ts_state *block, const ts_event *event)
{
    return ts_kind_is_write(event->kind) && event->region != TS_REGION_LOCAL &&
           block->launch->regions[event->region].space == TS_SPACE_SHARED &&
           ts_owning_block(event) == block->track;
}

void ts_apply_to_block(ts_state *block, const ts_event *event, uint64_t step)
{
    if (ts_kind_has_lanes(event->kind)) {
        // An agent may work long after the thread that it is named for has gone on.
        const ts_site *site = &block->launch->module->sites[event->site];
        bool is_agents = site->agent && (site->kind != TS_EVENT_SYNC || site->copy_role);
        if (event->block == block->track && !is_agents)
            apply_to_lanes(block, event, step);
        if (writes_shared_memory_of(block, event))
            ts_apply_write(block, event, step);
        return;
    }
    if (event->kind == TS_EVENT_RELEASE)
        release_barrier(block, event->barrier);
    ts_bytes_correct(&block->pages, ts_page_key(TS_PAGE_SHARED, 0, 0, 0), event->data, event->size);
}

static bool on_same_line(const ts_module *module, uint32_t site, uint32_t other)
{
    if (site == other || site == TS_NONE || other == TS_NONE)
        return site == other;
    ts_location a = module->sites[site].location, b = module->sites[other].location;
    return a.line == b.line && a.source == b.source;
}

// The largest group of running lanes on one line; of equal ones, the first.
static uint32_t main_lanes(const ts_module *module, const ts_warp_page *warp, uint32_t running)
{
    uint32_t largest = 0;
    while (__builtin_popcount(running) > __builtin_popcount(largest)) {
        uint32_t site = warp->site[__builtin_ctz(running)], group = 0;
        TS_EACH_LANE (lane, running) {
            group |= (uint32_t)on_same_line(module, site, warp->site[lane]) << lane;
        }
        if (__builtin_popcount(group) > __builtin_popcount(largest))
            largest = group;
        running &= ~group;
    }
    return largest;
}

static ts_thread_status status_of(const ts_warp_page *warp, uint32_t bit)
{
    if (warp->aborted & bit)
        return TS_THREAD_ABORTED;
    if (warp->exited & bit)
        return TS_THREAD_EXITED;
    if (warp->at_barrier & bit)
        return TS_THREAD_AT_BARRIER;
    return warp->at_warp_sync & bit ? TS_THREAD_AT_WARP_SYNC : TS_THREAD_RUNNING;
}

ts_thread ts_state_thread(const ts_state *block, uint32_t thread)
{
    uint32_t lane = thread % TS_WARP_SIZE, bit = 1U << lane;
    const ts_warp_page *warp =
        ts_page(&block->pages, ts_page_key(TS_PAGE_WARP, thread / TS_WARP_SIZE, 0, 0));
    if (!warp || !(warp->started & bit))
        return (ts_thread){.status = TS_THREAD_NOT_STARTED, .site = TS_NONE};
    uint32_t running =
        warp->started & ~(warp->at_barrier | warp->at_warp_sync | warp->exited | warp->aborted);
    return (ts_thread){
        .status = status_of(warp, bit),
        .site = warp->site[lane],
        .barrier = warp->at_barrier & bit ? warp->barrier[lane] : 0,
        .depth = warp->depth[lane],
        .diverged = (running & bit) && !(main_lanes(block->launch->module, warp, running) & bit),
        .step = warp->step[lane],
    };
}

uint32_t ts_state_frame_site(const ts_state *block, uint32_t thread, uint32_t level)
{
    ts_thread state = ts_state_thread(block, thread);
    if (!level || level >= state.depth)
        return level ? TS_NONE : state.site;
    const ts_call_page *callee =
        ts_page(&block->pages,
                ts_page_key(TS_PAGE_CALL, thread / TS_WARP_SIZE, state.depth - level + 1, 0));
    return callee->caller_site[thread % TS_WARP_SIZE];
}
