// Infers a pitch from addresses: the one in which what a block touches is most nearly a box.
#include <stdlib.h>
#include <string.h>

#include "tiles/survey.h"

enum {
    LEAST_PITCH = 4,          // a shorter stride is a struct's or a thread's own
    LEAST_UNNAMED_PITCH = 16, // between threads, unless an argument has that value
    ARGUMENT_WEIGHT = 4,
    TRIPS_LOOKED_AT = 8,
    PHASES_LOOKED_AT = 8,
    ACCESSES_PER_WARP = 128,
    FIRST_RUNS = 3, // from which the distances to later ones are tried as pitches
    LATER_RUNS = 34,
};

typedef struct run {
    uint64_t begin, end; // elements
} run;
typedef TS_VECTOR(run) runs;

typedef struct vote {
    uint64_t pitch, count;
} vote;

typedef struct poll {
    const ts_tiles *tiles;
    uint32_t region;
    uint64_t begin, end, element_size;
    runs touched;
    ts_table votes;
} poll;

static void touch(poll *self, const flow_access *access)
{
    TS_EACH_LANE (lane, access->mask) {
        uint64_t offset = flow_lane_offset(access, lane);
        if (offset < self->begin || offset >= self->end)
            continue;
        offset -= self->begin;
        run next = {offset / self->element_size,
                    (offset + access->width - 1) / self->element_size + 1};
        run *last = self->touched.count ? &self->touched.items[self->touched.count - 1] : NULL;
        if (last && next.begin >= last->begin && next.begin <= last->end)
            last->end = TS_MAX(last->end, next.end);
        else
            TS_PUSH(self->touched, next);
    }
}

static int compare_runs(const void *left, const void *right)
{
    const run *a = left, *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

// Returns how many elements they hold.
static uint64_t merge(runs *all)
{
    qsort(all->items, all->count, sizeof(run), compare_runs);
    size_t kept = 0;
    uint64_t elements = 0;
    for (size_t i = 1; i < all->count; i++) {
        if (all->items[i].begin > all->items[kept].end)
            all->items[++kept] = all->items[i];
        all->items[kept].end = TS_MAX(all->items[kept].end, all->items[i].end);
    }
    all->count = kept + 1;
    for (size_t i = 0; i < all->count; i++)
        elements += all->items[i].end - all->items[i].begin;
    return elements;
}

// Of the box round the runs, or anything from `limit` up.
static uint64_t box_area(const runs *all, uint64_t pitch, uint64_t limit)
{
    uint64_t rows = (all->items[all->count - 1].end - 1) / pitch - all->items[0].begin / pitch + 1;
    uint64_t low = pitch, high = 0, area = 0;
    for (const run *each = all->items; each < all->items + all->count && area < limit; each++) {
        uint64_t column = each->begin % pitch, end = column + each->end - each->begin;
        low = end > pitch ? 0 : TS_MIN(low, column);
        high = TS_MAX(high, TS_MIN(end, pitch));
        area = rows * (high - low);
    }
    return area;
}

// Every third element of a vector would fill half a box of any multiple of 3.
static bool is_strided_vector(const runs *all)
{
    uint64_t stride = all->count > 2 ? all->items[1].begin - all->items[0].begin : LEAST_PITCH;
    for (size_t i = 2; stride < LEAST_PITCH && i < all->count; i++)
        if (all->items[i].begin - all->items[i - 1].begin != stride)
            return false;
    return stride < LEAST_PITCH;
}

// 0 if one row does as well, or no box is mostly full.
static uint64_t best_pitch(runs *all)
{
    if (!all->count)
        return 0;
    uint64_t elements = merge(all), best = 0;
    uint64_t least = all->items[all->count - 1].end - all->items[0].begin;
    least = TS_MIN(least, all->count > 2 ? 2 * elements + 1 : elements + 1);
    size_t starts = is_strided_vector(all) ? 0 : TS_MIN(all->count, FIRST_RUNS);
    for (size_t i = 0; i < starts; i++) {
        for (size_t k = i + 1; k < TS_MIN(all->count, i + LATER_RUNS); k++) {
            uint64_t pitch = all->items[k].begin - all->items[i].begin;
            uint64_t area = pitch < LEAST_PITCH ? least : box_area(all, pitch, least);
            if (area < least) {
                least = area;
                best = pitch;
            }
        }
    }
    all->count = 0;
    return best;
}

bool ts_is_argument(const ts_launch *launch, uint64_t number)
{
    const ts_function *kernel = &launch->module->functions[launch->kernel];
    for (uint32_t at = 0, word; at + sizeof word <= kernel->parameter_bytes; at += sizeof word) {
        memcpy(&word, launch->parameters + at, sizeof word);
        if (word == number)
            return true;
    }
    return false;
}

static void cast_vote(poll *self, uint64_t pitch)
{
    if (pitch && pitch < (self->end - self->begin) / self->element_size)
        ((vote *)ts_table_entry(&self->votes, &pitch, sizeof pitch, sizeof(vote)))->count++;
}

static uint64_t close_poll(poll *self)
{
    vote winner = {0};
    for (size_t i = 0; i < self->votes.entries.count; i++) {
        const vote *each = self->votes.entries.items[i];
        uint64_t weight =
            each->count * (ts_is_argument(self->tiles->launch, each->pitch) ? ARGUMENT_WEIGHT : 1);
        if (weight > winner.count)
            winner = (vote){each->pitch, weight};
    }
    ts_table_free(&self->votes);
    free(self->touched.items);
    return winner.pitch;
}

static void poll_phases(poll *self, const flow_graph *flow, bool writes)
{
    const flow_access *access = flow->accesses.items, *end = access + flow->accesses.count;
    for (uint32_t phases = 0; access < end && phases < PHASES_LOOKED_AT;) {
        uint32_t taken[TS_MAX_BLOCK_WARPS] = {0};
        for (uint32_t phase = access->phase; access < end && access->phase == phase; access++)
            if (access->region == self->region && !access->left != writes &&
                (taken[access->warp]++ < ACCESSES_PER_WARP || access->is_bulk))
                touch(self, access);
        phases += self->touched.count != 0;
        // Two stretches of a vector are no tile, unless something else says so.
        bool has_two = self->touched.count && merge(&self->touched) && self->touched.count == 2;
        uint64_t pitch = best_pitch(&self->touched);
        if (!has_two || flow->launch->block.y > 1 || ts_is_argument(flow->launch, pitch))
            cast_vote(self, pitch);
    }
}

uint64_t ts_pitch_from_phases(const ts_tiles *tiles, uint32_t region, uint64_t element_size)
{
    poll self = {tiles, region, 0, tiles->launch->regions[region].size,
                 .element_size = element_size};
    for (uint32_t i = 0; i < tiles->sample_count; i++) {
        poll_phases(&self, tiles->samples[i].flow, false);
        poll_phases(&self, tiles->samples[i].flow, true);
    }
    return close_poll(&self);
}

// The first access that each warp makes from one place in the source.
typedef struct first_pass {
    uint32_t origin;
    const flow_access *accesses[TS_MAX_BLOCK_WARPS];
    const flow_access *again[TRIPS_LOOKED_AT]; // the first warp's next
    uint32_t again_count;
} first_pass;

// In a block of several rows of threads, the second row most likely works on the second row.
static uint64_t pitch_of_thread_rows(const poll *self, const first_pass *pass)
{
    ts_dim3 block = self->tiles->launch->block;
    const flow_access *first = pass->accesses[0];
    const flow_access *below = block.y > 1 ? pass->accesses[block.x / TS_WARP_SIZE] : NULL;
    uint32_t lane = block.x % TS_WARP_SIZE;
    if (!first || !below || !(first->mask & 1) || !(below->mask >> lane & 1) ||
        flow_lane_offset(first, 0) - self->begin >= self->end - self->begin)
        return 0;
    uint64_t pitch =
        (flow_lane_offset(below, lane) - flow_lane_offset(first, 0)) / self->element_size;
    return pitch > 1 ? pitch : 0;
}

// A loop that goes down a column steps by an argument.
static uint64_t pitch_of_trips(const poll *self, const first_pass *pass)
{
    const flow_access *last = pass->accesses[0];
    for (uint32_t i = 0; i < pass->again_count && pass->again[i]->mask & last->mask & 1; i++) {
        uint64_t pitch =
            (flow_lane_offset(pass->again[i], 0) - flow_lane_offset(last, 0)) / self->element_size;
        if (pitch > 1 && ts_is_argument(self->tiles->launch, pitch) &&
            (!i || pitch >= LEAST_UNNAMED_PITCH))
            return pitch;
        if (pitch >= LEAST_UNNAMED_PITCH)
            break;
    }
    return 0;
}

static void poll_pass(poll *self, const first_pass *pass)
{
    for (uint32_t warp = 0; warp < TS_MAX_BLOCK_WARPS; warp++) {
        const flow_access *access = pass->accesses[warp];
        if (access && access->stride) {
            cast_vote(self, access->stride / self->element_size);
            return;
        }
        if (access)
            touch(self, access);
    }
    uint64_t pitch = best_pitch(&self->touched);
    if (!pitch && pass->accesses[0]) { // the warps' parts may lie far apart
        touch(self, pass->accesses[0]);
        pitch = best_pitch(&self->touched);
    }
    bool is_likely =
        pitch >= LEAST_UNNAMED_PITCH || (pitch && ts_is_argument(self->tiles->launch, pitch));
    if (!is_likely)
        pitch = pitch_of_thread_rows(self, pass);
    // Threads that take several rows each are that many rows apart.
    uint64_t trip = pitch_of_trips(self, pass);
    bool is_multiple = trip && pitch % trip == 0 && !ts_is_argument(self->tiles->launch, pitch);
    cast_vote(self,
              is_multiple && (!pitch || !ts_is_shared(self->tiles, self->region)) ? trip : pitch);
}

uint64_t ts_pitch_from_threads(const ts_tiles *tiles, uint32_t region, uint64_t begin, uint64_t end,
                               uint64_t element_size)
{
    poll self = {tiles, region, begin, end, .element_size = element_size};
    for (uint32_t i = 0; i < tiles->sample_count; i++) {
        const flow_graph *flow = tiles->samples[i].flow;
        ts_table passes = {0};
        for (size_t k = 0; k < flow->accesses.count; k++) {
            const flow_access *access = &flow->accesses.items[k];
            uint64_t offset = flow_lane_offset(access, first_lane(access->mask));
            if (access->region != region || offset < begin || offset >= end)
                continue;
            first_pass *pass =
                ts_table_entry(&passes, &access->origin, sizeof(uint32_t), sizeof *pass);
            if (!pass->accesses[access->warp])
                pass->accesses[access->warp] = access;
            else if (!access->warp && pass->again_count < TRIPS_LOOKED_AT)
                pass->again[pass->again_count++] = access;
        }
        for (size_t k = 0; k < passes.entries.count; k++)
            poll_pass(&self, passes.entries.items[k]);
        ts_table_free(&passes);
    }
    return close_poll(&self);
}
