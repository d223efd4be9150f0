// Follows one block's shared memory, groups and mbarriers through the events of its cluster.
#include "tiles/pipeline_batches.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "ptx/async.h"
#include "trace/timeline_private.h"

enum { WORD_BYTES = 4, AGENTS = TS_AGENT_WGMMA + 1, TASKS_AT_ONCE = 4 };

// What ends a fill: the `round`th phase of an mbarrier, opening of a barrier, or group.
typedef struct ending {
    enum { AT_PHASE, AT_BARRIER, AT_GROUP } kind;
    uint32_t which, round;
} ending;

// The batches that the present round of an mbarrier or a barrier will end.
typedef struct meeting {
    TS_VECTOR(uint32_t) batches;
    uint32_t round;
} meeting;

// A batch that cp.async writes, or else a task that reads.
typedef struct grouped_work {
    uint32_t item, thread, group;
} grouped_work;

typedef struct warp_state {
    uint32_t open[AGENTS];          // batches
    uint32_t recent[TASKS_AT_ONCE]; // tasks that further accesses prolong
    uint32_t waiting;               // a task
    uint32_t commits[AGENTS][TS_WARP_SIZE];
    TS_VECTOR(grouped_work) pending[AGENTS];
} warp_state;

typedef struct follower {
    const ts_launch *launch;
    uint32_t block;
    ts_pipeline *pipeline;
    ts_batches batches;
    uint32_t *writers; // the batch that last wrote each word
    ts_table leaders, mbarriers;
    TS_VECTOR(meeting) at_mbarrier;
    meeting at_barrier[TS_MAX_BARRIERS];
    warp_state warps[TS_MAX_BLOCK_WARPS + 1]; // the last stands for all other blocks

    uint64_t step;
    const ts_event *event;
    const ts_site *site;
    warp_state *warp;
} follower;

// The index that a key has, which is `next` if it is new. Entries keep it plus 1, after the key.
static uint32_t index_for(ts_table *table, const void *key, size_t size, size_t next)
{
    uint32_t *entry = ts_table_entry(table, key, size, size + sizeof *entry);
    uint32_t *kept = entry + size / sizeof *entry;
    *kept = *kept ? *kept : (uint32_t)next + 1;
    return *kept - 1;
}

static uint32_t begin_task(follower *self, ts_task_kind kind, uint32_t subject, uint64_t end)
{
    TS_PUSH(self->pipeline->tasks,
            (ts_warp_task){kind, self->event->warp, subject, {self->step, end}});
    return (uint32_t)self->pipeline->tasks.count - 1;
}

static void add_to_group(follower *self, ts_agent agent, uint32_t item)
{
    uint32_t lane = first_lane(self->event->mask);
    TS_PUSH(self->warp->pending[agent],
            (grouped_work){item, lane, self->warp->commits[agent][lane]});
}

static bool ends_with_group(const follower *self)
{
    const ts_module *module = self->launch->module;
    const ts_instruction *instruction = &module->instructions[self->site->instruction];
    return self->site->kind == TS_EVENT_LOAD && self->site->agent != TS_AGENT_THREAD &&
           ts_copy_site(module, instruction, TS_COPY_SIGNAL) == TS_NONE;
}

static void work_on(follower *self, ts_task_kind kind, uint32_t batch)
{
    uint32_t *recent = self->warp->recent;
    if (self->event->block != self->block)
        return;
    for (size_t i = 0; i < TASKS_AT_ONCE && recent[i] != TS_NONE; i++) {
        ts_warp_task *task = &self->pipeline->tasks.items[recent[i]];
        if (task->kind == kind && task->subject == batch) {
            task->period.end = TS_MAX(task->period.end, self->step + 1);
            return;
        }
    }
    bool lasts = ends_with_group(self);
    memmove(recent + 1, recent, (TASKS_AT_ONCE - 1) * sizeof *recent);
    recent[0] = begin_task(self, kind, batch, lasts ? TS_NO_STEP : self->step + 1);
    if (lasts)
        add_to_group(self, self->site->agent, recent[0]);
}

static void write_word(follower *self, uint32_t *writer, uint32_t offset)
{
    uint32_t *open = &self->warp->open[self->site->agent], region = self->event->region;
    if (*open == TS_NONE) {
        *open = (uint32_t)self->batches.count;
        TS_PUSH(self->batches, (ts_batch){*open, region, offset, 0, {self->step, TS_NO_STEP}});
    }
    ts_batch *batch = &self->batches.items[*open];
    ts_move_start_back(batch, region, offset);
    batch->size += *writer == *open ? 0 : WORD_BYTES;
    *writer = *open;
    work_on(self, TS_TASK_FILL, *open);
}

static void end_stores(follower *self, warp_state *warp)
{
    if (warp->open[TS_AGENT_THREAD] != TS_NONE)
        self->batches.items[warp->open[TS_AGENT_THREAD]].filling.end = self->step;
    warp->open[TS_AGENT_THREAD] = TS_NONE;
}

static void read_word(follower *self, uint32_t writer)
{
    if (writer == TS_NONE)
        return;
    if (writer == self->warp->open[TS_AGENT_THREAD]) // a warp's scratch space needs no barrier
        end_stores(self, self->warp);
    work_on(self, TS_TASK_READ, self->batches.items[writer].leader);
}

static void follow_access(follower *self)
{
    const ts_event *event = self->event;
    uint32_t start = self->launch->regions[event->region].shared_offset;
    TS_EACH_LANE (lane, event->mask) {
        uint32_t first = (uint32_t)ts_lane_offset(&event->offsets, lane);
        for (uint32_t offset = first; offset < first + self->site->width; offset += WORD_BYTES) {
            uint32_t *writer = &self->writers[(start + offset) / WORD_BYTES];
            if (event->kind == TS_EVENT_STORE)
                write_word(self, writer, offset);
            else
                read_word(self, *writer);
        }
    }
}

// Joins the warp's open batch to its fill. Returns it, or TS_NONE.
static uint32_t close_batch(follower *self, ts_agent agent, ending end, meeting *ended_by)
{
    uint32_t batch = self->warp->open[agent];
    if (batch == TS_NONE)
        return batch;
    self->warp->open[agent] = TS_NONE;
    self->batches.items[batch].leader = index_for(&self->leaders, &end, sizeof end, batch);
    if (ended_by)
        TS_PUSH(ended_by->batches, batch);
    return batch;
}

static void end_round(follower *self, meeting *met)
{
    for (size_t i = 0; i < met->batches.count; i++)
        self->batches.items[met->batches.items[i]].filling.end = self->step;
    met->batches.count = 0;
    met->round++;
}

static bool waits_for(const follower *self, const warp_state *warp, ts_task_kind kind,
                      uint32_t subject)
{
    const ts_warp_task *tasks = self->pipeline->tasks.items;
    return warp->waiting != TS_NONE && tasks[warp->waiting].kind == kind &&
           tasks[warp->waiting].subject == subject;
}

static void end_wait(follower *self, warp_state *warp)
{
    if (warp->waiting != TS_NONE)
        self->pipeline->tasks.items[warp->waiting].period.end = self->step;
    warp->waiting = TS_NONE;
}

static void begin_wait(follower *self, ts_task_kind kind, uint32_t subject)
{
    if (self->event->block != self->block || waits_for(self, self->warp, kind, subject))
        return;
    end_wait(self, self->warp);
    self->warp->waiting = begin_task(self, kind, subject, TS_NO_STEP);
}

static void commit_group(follower *self)
{
    ts_agent agent = self->site->agent;
    uint32_t *commits = self->warp->commits[agent];
    ending group = {AT_GROUP, agent, commits[first_lane(self->event->mask)]};
    uint32_t batch = close_batch(self, agent, group, NULL);
    if (batch != TS_NONE && agent == TS_AGENT_COPY)
        add_to_group(self, agent, batch);
    TS_EACH_LANE (lane, self->event->mask)
        commits[lane]++;
}

static void wait_for_groups(follower *self)
{
    ts_agent agent = self->site->agent;
    warp_state *warp = self->warp;
    size_t kept = 0;
    for (size_t i = 0; i < warp->pending[agent].count; i++) {
        grouped_work work = warp->pending[agent].items[i];
        if (!(self->event->mask >> work.thread & 1) ||
            warp->commits[agent][work.thread] - work.group <= self->site->groups_left)
            warp->pending[agent].items[kept++] = work;
        else if (agent == TS_AGENT_COPY)
            self->batches.items[work.item].filling.end = self->step;
        else
            self->pipeline->tasks.items[work.item].period.end = self->step;
    }
    warp->pending[agent].count = kept;
}

static void follow_mbarrier(follower *self, uint32_t lane)
{
    const ts_event *event = self->event;
    ts_pipeline *pipeline = self->pipeline;
    const uint32_t place[] = {event->region, (uint32_t)ts_lane_offset(&event->offsets, lane)};
    uint32_t index = index_for(&self->mbarriers, place, sizeof place, pipeline->mbarriers.count);
    if (index == pipeline->mbarriers.count) {
        TS_PUSH(pipeline->mbarriers, (ts_mbarrier_history){place[0], place[1]});
        TS_PUSH(self->at_mbarrier, (meeting){0});
    }
    uint32_t amount = ts_sync_amount(event, lane);
    if (self->site->sync == TS_SYNC_WAIT) {
        if (amount & TS_WAIT_FAILED)
            begin_wait(self, TS_TASK_WAIT_FOR_MBARRIER, index);
        else
            end_wait(self, self->warp);
        return;
    }
    ts_mbarrier_history *history = &pipeline->mbarriers.items[index];
    const ts_mbarrier *last = ts_mbarrier_at(history, self->step);
    ts_mbarrier state = last ? *last : (ts_mbarrier){0};
    meeting *met = &self->at_mbarrier.items[index];
    if (self->site->sync != TS_SYNC_INIT && self->site->sync != TS_SYNC_EXPECT_TX)
        close_batch(self, self->site->agent, (ending){AT_PHASE, index, met->round}, met);
    bool has_completed = ts_mbarrier_step(&state, self->site->sync, amount);
    history->changes.count -=
        last && history->changes.items[history->changes.count - 1].step == self->step;
    TS_PUSH(history->changes, (ts_mbarrier_change){self->step, state});
    if (has_completed) {
        end_round(self, met);
        TS_PUSH(pipeline->moments, self->step);
    }
}

static void follow_sync(follower *self)
{
    ts_sync sync = self->site->sync;
    if (ts_is_mbarrier_step(sync)) {
        TS_EACH_LANE (lane, self->event->mask)
            follow_mbarrier(self, lane);
    } else if (sync == TS_SYNC_COMMIT_GROUP) {
        commit_group(self);
    } else if (sync == TS_SYNC_WAIT_GROUP || sync == TS_SYNC_WAIT_GROUP_READ) {
        wait_for_groups(self);
    } else if (sync == TS_SYNC_CLUSTER_WAIT && self->event->block == self->block) {
        end_stores(self, self->warp);
        end_stores(self, &self->warps[TS_MAX_BLOCK_WARPS]);
    }
}

static void follow_barrier(follower *self)
{
    uint32_t number = self->event->barrier % TS_MAX_BARRIERS;
    meeting *met = &self->at_barrier[number];
    if (self->event->kind == TS_EVENT_ARRIVE) {
        close_batch(self, TS_AGENT_THREAD, (ending){AT_BARRIER, number, met->round}, met);
        if (strcmp(self->site->operation, "arrive") != 0)
            begin_wait(self, TS_TASK_WAIT_AT_BARRIER, number);
        return;
    }
    end_round(self, met);
    for (warp_state *warp = self->warps; warp < self->warps + TS_MAX_BLOCK_WARPS; warp++)
        if (waits_for(self, warp, TS_TASK_WAIT_AT_BARRIER, number))
            end_wait(self, warp);
}

static void follow(follower *self, const ts_event *event)
{
    const ts_launch *launch = self->launch;
    if (ts_owning_block(event) != self->block)
        return;
    self->event = event;
    if (event->kind == TS_EVENT_RELEASE) {
        follow_barrier(self);
        return;
    }
    self->site = &launch->module->sites[event->site];
    self->warp = &self->warps[event->block == self->block ? event->warp : TS_MAX_BLOCK_WARPS];
    if (event->kind == TS_EVENT_LOAD || event->kind == TS_EVENT_STORE) {
        if (event->region < launch->region_count &&
            launch->regions[event->region].space == TS_SPACE_SHARED)
            follow_access(self);
        return;
    }
    memset(self->warp->recent, 0xff, sizeof self->warp->recent);
    if (event->kind == TS_EVENT_ARRIVE)
        follow_barrier(self);
    else
        follow_sync(self);
}

typedef struct member {
    ts_walk walk;
    ts_held_event held;
    bool has_event;
} member;

// The events of the cluster's blocks, merged in the order of their steps.
static void follow_cluster(follower *self, ts_timeline *timeline)
{
    uint32_t count = ts_cluster_size(self->launch);
    member *members = ts_alloc(count, sizeof *members);
    for (member *each = members; each < members + count; each++) {
        uint32_t block = ts_cluster_member(self->launch, self->block, (uint32_t)(each - members));
        each->has_event = ts_timeline_walk(timeline, block, 0, &each->walk);
        each->walk.kinds = KIND(LOAD) | KIND(STORE) | KIND(SYNC) | KIND(ARRIVE) | KIND(RELEASE);
        each->has_event = each->has_event && ts_walk_next(&each->walk, &each->held);
    }
    for (;;) {
        member *next = NULL;
        for (member *each = members; each < members + count; each++)
            if (each->has_event && (!next || each->walk.step < next->walk.step))
                next = each;
        if (!next)
            break;
        self->step = next->walk.step;
        follow(self, &next->held.event);
        next->has_event = ts_walk_next(&next->walk, &next->held);
    }
    for (uint32_t i = 0; i < count; i++)
        free(members[i].held.bulk.data);
    free(members);
}

ts_batches ts_find_batches(ts_timeline *timeline, uint32_t block, ts_pipeline *pipeline)
{
    follower *self = ts_alloc(1, sizeof *self);
    *self = (follower){&ts_timeline_launch(timeline)->launch, block, pipeline};
    size_t words = self->launch->shared_size / WORD_BYTES + 1;
    self->writers = memset(ts_alloc(words, sizeof(uint32_t)), 0xff, words * sizeof(uint32_t));
    for (size_t i = 0; i < TS_COUNT(self->warps); i++)
        memset(&self->warps[i], 0xff, offsetof(warp_state, commits));
    follow_cluster(self, timeline);

    for (size_t i = 0; i < TS_COUNT(self->warps); i++)
        for (size_t agent = 0; agent < AGENTS; agent++)
            free(self->warps[i].pending[agent].items);
    for (size_t i = 0; i < TS_MAX_BARRIERS; i++)
        free(self->at_barrier[i].batches.items);
    for (size_t i = 0; i < self->at_mbarrier.count; i++)
        free(self->at_mbarrier.items[i].batches.items);
    free(self->at_mbarrier.items);
    free(self->writers);
    ts_table_free(&self->leaders);
    ts_table_free(&self->mbarriers);
    ts_batches batches = self->batches;
    free(self);
    return batches;
}
