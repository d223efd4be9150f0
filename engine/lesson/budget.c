#include "lesson/budget.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/table.h"

typedef struct spending {
    uint64_t amount;
    ts_party blamed; // its step is 0 while there is none
} spending;

typedef struct accountant {
    const uint32_t *budget;
    ts_checker *checker;
    const ts_launch *launch;
    uint64_t step, sectors, wasted_sectors, worst_waste;
    ts_table accounts; // of threads and blocks
    spending spent[TS_EXPENSES];
} accountant;

typedef struct account {
    struct account_key {
        uint32_t kind, block, thread;
    } key;
    uint64_t amount;
} account;

static void blame(accountant *self, ts_expense kind, const ts_event *event, uint32_t lane)
{
    self->spent[kind].blamed = (ts_party){.step = self->step,
                                          .kind = event->kind,
                                          .block = event->block,
                                          .thread = event->warp * TS_WARP_SIZE + lane,
                                          .site = event->site,
                                          .origin = event->origin,
                                          .region = event->region,
                                          .offset = ts_lane_offset(&event->offsets, lane),
                                          .size = self->launch->module->sites[event->site].width,
                                          .call = {"", "", 0}};
}

static void reach(accountant *self, ts_expense kind, uint64_t amount, const ts_event *event,
                  uint32_t lane)
{
    spending *spent = &self->spent[kind];
    if (amount > self->budget[kind] && !spent->blamed.step)
        blame(self, kind, event, lane);
    spent->amount = TS_MAX(spent->amount, amount);
}

static void charge(accountant *self, ts_expense kind, const ts_event *event)
{
    if (self->budget[kind] == TS_NONE)
        return;
    TS_EACH_LANE (lane, event->mask) {
        struct account_key key = {
            kind, event->block, kind == TS_GLOBAL_ATOMICS ? 0 : event->warp * TS_WARP_SIZE + lane};
        account *entry = ts_table_entry(&self->accounts, &key, sizeof key, sizeof *entry);
        reach(self, kind, ++entry->amount, event, lane);
    }
}

static void take_event(void *context, const ts_event *event)
{
    accountant *self = context;
    self->step++;
    if (!(1U << event->kind & ACCESS_KINDS) || event->region >= self->launch->region_count)
        return;
    ts_space space = self->launch->regions[event->region].space;
    if (event->kind != TS_EVENT_STORE && (space == TS_SPACE_GLOBAL || space == TS_SPACE_SHARED))
        charge(self, space == TS_SPACE_GLOBAL ? TS_GLOBAL_LOADS : TS_SHARED_LOADS, event);
    if (event->kind == TS_EVENT_ATOMIC && space == TS_SPACE_GLOBAL)
        charge(self, TS_GLOBAL_ATOMICS, event);
    ts_cost cost = ts_event_cost(self->launch, event);
    reach(self, TS_BANK_CONFLICTS, self->spent[TS_BANK_CONFLICTS].amount + cost.conflicts, event,
          first_lane(event->mask));
    uint64_t waste = cost.sectors - TS_MIN(cost.ideal_sectors, cost.sectors);
    self->sectors += cost.sectors;
    self->wasted_sectors += waste;
    if (waste > self->worst_waste) {
        self->worst_waste = waste;
        blame(self, TS_WASTED_SECTORS, event, first_lane(event->mask));
    }
}

static void report(accountant *self, ts_expense kind)
{
    static const struct {
        const char *before, *after, *unit, *remedy;
    } words[TS_EXPENSES] = {
        {"a thread loads from global memory ", " times", "",
         "Share the work among the threads, and keep what is used again in shared memory."},
        {"a thread loads from shared memory ", " times", "",
         "Share the work among the threads, and keep what is used again in registers."},
        {"a block makes ", " atomics on global memory", "",
         "Combine the block's values first, in shared memory or by shuffles."},
        {"the launch has ", " bank conflicts", "",
         "Give a warp's lanes different banks: neighbouring words, or a padded row."},
        {"", "% of the sectors that global memory moves are wasted", "%",
         "Let neighbouring lanes take neighbouring cells."},
    };
    const ts_module *module = self->launch->module;
    ts_party party = self->spent[kind].blamed;
    ts_location location = module->sites[party.origin].location;
    party.place = (ts_place){"", "", 0};
    if (location.line) {
        size_t length;
        const ts_source *source = &module->sources[location.source];
        const char *line = ts_source_line(source, location.line, &length);
        party.place =
            (ts_place){ts_checker_words(self->checker, "%s", source->path),
                       ts_checker_words(self->checker, "%.*s", (int)length, line), location.line};
    }
    ts_finding *finding =
        ts_checker_add(self->checker, TS_FINDING_OVER_BUDGET, TS_SEVERITY_ERROR, party.place, 1);
    if (!finding)
        return;
    finding->message =
        ts_checker_words(self->checker, "%s%" PRIu64 "%s, where the exercise allows %" PRIu32 "%s",
                         words[kind].before, self->spent[kind].amount, words[kind].after,
                         self->budget[kind], words[kind].unit);
    finding->remedy = words[kind].remedy;
    finding->launch = self->launch->index;
    finding->kernel =
        ts_checker_words(self->checker, "%s", module->functions[self->launch->kernel].source_name);
    party.label =
        ts_checker_words(self->checker, "block %" PRIu32 " thread %" PRIu32 " goes over it",
                         party.block, party.thread);
    finding->parties[0] = party;
    finding->party_count = 1;
}

static void begin_launch(void *context, const ts_launch *launch)
{
    accountant *self = context;
    *self = (accountant){self->budget, self->checker, launch};
}

static void end_launch(void *context, const ts_status *status)
{
    accountant *self = context;
    self->spent[TS_WASTED_SECTORS].amount = 100 * self->wasted_sectors / TS_MAX(self->sectors, 1U);
    for (ts_expense kind = 0; status->ending == TS_END_FINISHED && kind < TS_EXPENSES; kind++)
        if (self->budget[kind] != TS_NONE && self->spent[kind].amount > self->budget[kind])
            report(self, kind);
    ts_table_free(&self->accounts);
}

void ts_check_budget(const ts_exercise_case *tried, ts_run_ref run, ts_checker *checker)
{
    accountant self = {tried->budget, checker};
    ts_recording_play(run.recording, run.index,
                      &(ts_sink){&self, .launch_begin = begin_launch, .event = take_event,
                                 .launch_end = end_launch});
}
