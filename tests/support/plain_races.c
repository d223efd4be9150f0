// The plain race detector. It knows plain accesses, relaxed atomics, fences and barriers.
#include "plain_races.h"

#include <stdlib.h>
#include <string.h>

enum { NEAR, FAR, SCOPES }; // within the block, and beyond it

typedef struct times {
    uint32_t of[PLAIN_MAX_THREADS];
} times;

typedef struct thread {
    times known, fenced[SCOPES], offered[SCOPES];
    uint32_t awaited_lanes; // at a __syncwarp
    uint32_t barrier;       // at which it waits, from 1
} thread;

typedef struct touch {
    uint32_t thread, step, region;
    int64_t offset;
    const ts_site *site;
    times *released; // by an atomic, for each scope
} touch;

struct plain_races {
    const ts_launch *launch;
    uint32_t block_size, step;
    thread threads[PLAIN_MAX_THREADS];
    TS_VECTOR(touch) accesses;
    ts_arena arena;
    uint8_t verdicts[PLAIN_MAX_LINES][PLAIN_MAX_LINES];
};

plain_races *plain_races_open(const ts_launch *launch)
{
    plain_races *races = ts_alloc(1, sizeof *races);
    races->launch = launch;
    races->block_size = (uint32_t)ts_volume(launch->block);
    return races;
}

void plain_races_close(plain_races *races)
{
    free(races->accesses.items);
    ts_arena_free(&races->arena);
    free(races);
}

plain_verdict plain_races_between(const plain_races *races, uint32_t line, uint32_t other_line)
{
    return TS_MAX(races->verdicts[line][other_line], races->verdicts[other_line][line]);
}

static void join(times *into, const times *from)
{
    for (int i = 0; i < PLAIN_MAX_THREADS; i++)
        into->of[i] = TS_MAX(into->of[i], from->of[i]);
}

static void meet(plain_races *races, const bool *members)
{
    thread all = {0};
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < PLAIN_MAX_THREADS; i++) {
            if (!members[i])
                continue;
            thread *into = pass ? &races->threads[i] : &all,
                   *from = pass ? &all : &races->threads[i];
            join(&into->known, &from->known);
            for (int scope = 0; scope < SCOPES; scope++) {
                join(&into->fenced[scope], &from->fenced[scope]);
                join(&into->offered[scope], &from->offered[scope]);
            }
            into->awaited_lanes = into->barrier = 0;
        }
}

static bool is_wide(const ts_site *site)
{
    return site->scope >= TS_SCOPE_GPU;
}

static bool in_one_block(const plain_races *races, uint32_t a, uint32_t b)
{
    return a / races->block_size == b / races->block_size;
}

static bool overlap(const plain_races *races, const touch *a, const touch *b)
{
    if (a->region != b->region || a->offset >= b->offset + b->site->width ||
        b->offset >= a->offset + a->site->width)
        return false;
    return races->launch->regions[a->region].space != TS_SPACE_SHARED ||
           in_one_block(races, a->thread, b->thread);
}

static bool conflict(const plain_races *races, const touch *a, const touch *b)
{
    if (a->thread == b->thread || !overlap(races, a, b) ||
        (a->site->kind == TS_EVENT_LOAD && b->site->kind == TS_EVENT_LOAD))
        return false;
    bool covered =
        in_one_block(races, a->thread, b->thread) || (is_wide(a->site) && is_wide(b->site));
    return !(a->site->kind == TS_EVENT_ATOMIC && b->site->kind == TS_EVENT_ATOMIC && covered);
}

static void add_access(plain_races *races, touch now)
{
    const thread *self = &races->threads[now.thread];
    for (const touch *old = races->accesses.items;
         old && old < races->accesses.items + races->accesses.count; old++) {
        if (!conflict(races, old, &now) || self->known.of[old->thread] >= old->step)
            continue;
        bool is_offered = self->offered[NEAR].of[old->thread] >= old->step ||
                          self->offered[FAR].of[old->thread] >= old->step;
        is_offered &= now.site->kind == TS_EVENT_ATOMIC; // which no stale cache serves
        uint8_t *verdict = &races->verdicts[old->site->location.line][now.site->location.line];
        *verdict = TS_MAX(*verdict, is_offered ? PLAIN_LACKS_READERS_FENCE : PLAIN_RACE);
    }
    if (now.site->kind == TS_EVENT_ATOMIC)
        now.released = ts_arena_copy(&races->arena, self->fenced, sizeof self->fenced);
    TS_PUSH(races->accesses, now);
}

// An atomic that returns a value reads what all atomics before it released there.
static void read_flag(plain_races *races, const touch *now)
{
    thread *self = &races->threads[now->thread];
    for (const touch *old = races->accesses.items;
         old < races->accesses.items + races->accesses.count; old++) {
        if (old->site->kind != TS_EVENT_ATOMIC || !overlap(races, old, now))
            continue;
        if (in_one_block(races, old->thread, now->thread))
            join(&self->offered[NEAR], &old->released[NEAR]);
        if (is_wide(old->site) && is_wide(now->site))
            join(&self->offered[FAR], &old->released[FAR]);
    }
}

static void fence(thread *self, const ts_site *site)
{
    for (int scope = 0; scope <= is_wide(site); scope++)
        join(&self->known, &self->offered[scope]);
    for (int scope = 0; scope <= is_wide(site); scope++)
        join(&self->fenced[scope], &self->known);
}

static void sync_warp(plain_races *races, uint32_t first, uint32_t lane, uint32_t lanes)
{
    bool members[PLAIN_MAX_THREADS] = {0};
    races->threads[first + lane].awaited_lanes = lanes;
    TS_EACH_LANE (other, lanes) {
        if (races->threads[first + other].awaited_lanes != lanes)
            return;
        members[first + other] = true;
    }
    meet(races, members);
}

static void release(plain_races *races, const ts_event *event)
{
    bool members[PLAIN_MAX_THREADS] = {0};
    for (uint32_t i = event->block * races->block_size; i < (event->block + 1) * races->block_size;
         i++)
        members[i] = races->threads[i].barrier == event->barrier + 1;
    meet(races, members);
}

void plain_races_take(plain_races *races, const ts_event *event)
{
    races->step++;
    if (event->kind == TS_EVENT_RELEASE)
        release(races, event);
    uint32_t first = event->block * races->block_size + event->warp * TS_WARP_SIZE;
    size_t before = races->accesses.count;
    TS_EACH_LANE (lane, event->mask) {
        const ts_site *site = &races->launch->module->sites[event->site];
        thread *self = &races->threads[first + lane];
        self->known.of[first + lane] = races->step;
        if (event->kind == TS_EVENT_FENCE)
            fence(self, site);
        else if (event->kind == TS_EVENT_ARRIVE)
            self->barrier = event->barrier + 1;
        else if (event->kind == TS_EVENT_WARP)
            sync_warp(races, first, lane, ((const uint32_t *)(const void *)event->data)[lane]);
        else if (event->kind >= TS_EVENT_LOAD && event->kind <= TS_EVENT_ATOMIC)
            add_access(races, (touch){first + lane, races->step, event->region,
                                      ts_lane_offset(&event->offsets, lane), .site = site});
    }
    for (size_t i = before; event->kind == TS_EVENT_ATOMIC && i < races->accesses.count; i++)
        if (races->accesses.items[i].site->value)
            read_flag(races, &races->accesses.items[i]);
}
