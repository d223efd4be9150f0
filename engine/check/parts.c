// Each part has the whole checker to itself. A follower keeps what outlasts the part.
#include "check/parts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <xxhash.h>

#include "check/causes.h"
#include "check/claims.h"
#include "check/initialization.h"
#include "check/launch.h"
#include "check/request_tally.h"
#include "event/touched.h"
#include "ptx/commuting.h"

struct ts_parted_launch {
    const ts_launch *launch;
    const uint8_t *const *written;
    kernel_traits traits;
    region_claims *claims;
    pthread_mutex_t lock; // over the tally
    request_tally tally;
};

struct ts_part_checker {
    ts_parted_launch *parted;
    written_memory written;
    ts_table aims;
    footprint_cache *footprints;
    cluster_claims claims;
    request_tally tally;
    uint32_t *classes; // per site: 1 plus its commuting class, once that is known
    follower following;
    uint32_t ended_blocks;
    bool is_entangled;
    finding_list findings;
    launch_runner *runner; // NULL between parts
};

ts_parted_launch *ts_parted_launch_open(const ts_launch *launch, const uint8_t *const *written)
{
    ts_parted_launch *parted = ts_alloc(1, sizeof *parted);
    *parted = (ts_parted_launch){launch, written, ts_kernel_traits(launch), ts_claims_open(launch),
                                 PTHREAD_MUTEX_INITIALIZER};
    return parted;
}

bool ts_parted_launch_summary(ts_parted_launch *parted, ts_arena *arena, ts_summary *summary)
{
    const ts_launch *launch = parted->launch;
    ts_list_requests(&parted->tally, arena, summary);
    for (uint32_t i = 0; i < launch->region_count; i++)
        ts_count_updates_as_writes(&parted->claims[i], &launch->regions[i]);
    ts_touched_list list = {0};
    bool is_whole = true;
    for (uint32_t i = 0; i < 2 * launch->region_count && is_whole; i++) {
        const region_claims *claims = &parted->claims[i / 2];
        const bool writes = i % 2;
        const claim_kind kind = writes ? CLAIM_WRITE : CLAIM_READ;
        if (claims->is_touched[kind])
            is_whole = ts_list_touched(
                launch, summary,
                &(ts_touched_bytes){i / 2, writes, writes && !claims->has_plain_stores,
                                    claims->bits[kind], region_skew(&launch->regions[i / 2])},
                &list);
    }
    ts_keep_touched(&list, arena, summary);
    return is_whole;
}

void ts_parted_launch_close(ts_parted_launch *parted)
{
    ts_claims_close(parted->launch, parted->claims);
    ts_tally_free(&parted->tally);
    free(parted);
}

static uint32_t begin_launch(void *state, launch_check *check)
{
    (void)state, (void)check;
    return ACCESS_KINDS | KIND(BLOCK_END);
}

// Of updates to unwritten bytes only the first is a fault, so their order matters.
static claim_kind claim_of(ts_part_checker *checker, const observation *seen)
{
    const ts_event *event = seen->event;
    const ts_module *module = checker->parted->launch->module;
    if (event->kind != TS_EVENT_ATOMIC || seen->accessor->scope < TS_SCOPE_GPU ||
        checker->parted->written[event->region])
        return seen->accessor->writes ? CLAIM_WRITE : CLAIM_READ;
    if (!checker->classes[event->site])
        checker->classes[event->site] =
            1 + ts_commuting_class(module, checker->parted->launch->kernel,
                                   &module->sites[event->site]);
    _Atomic uint32_t *usual = &checker->parted->claims[event->region].commuting_class;
    uint32_t class = checker->classes[event->site] - 1, found = *usual;
    if (class && !found && atomic_compare_exchange_strong(usual, &found, class))
        found = class;
    // Which class came first is a matter of timing, so a second one ends the attempt either way.
    checker->is_entangled |= class && found != class;
    return class ? CLAIM_UPDATE : CLAIM_WRITE;
}

static void observe(void *state, launch_check *check, const observation *seen)
{
    ts_part_checker *checker = state;
    region_claims *claims = checker->parted->claims;
    if (seen->accessor) {
        ts_tally_request(&checker->tally, check->launch, seen);
        if (claims[seen->event->region].bits[CLAIM_READ])
            checker->is_entangled |= !ts_claim(&checker->claims, seen, claim_of(checker, seen));
    } else if (++checker->ended_blocks % ts_cluster_size(check->launch) == 0) {
        checker->is_entangled |= !ts_settle_claims(&checker->claims, claims);
    }
}

static void end_launch(void *state, launch_check *check, const ts_status *status)
{
    (void)state, (void)check, (void)status;
}

static const run_analysis part_analysis = {
    .begin_launch = begin_launch, .observe = observe, .end_launch = end_launch};

ts_part_checker *ts_part_checker_open(ts_parted_launch *parted)
{
    ts_part_checker *checker = ts_alloc(1, sizeof *checker);
    checker->parted = parted;
    checker->footprints = ts_footprints_open();
    checker->classes = ts_alloc(parted->launch->module->site_count, sizeof *checker->classes);
    checker->following = (follower){&part_analysis, checker};
    for (uint32_t i = 0; i < parted->launch->region_count; i++)
        if (parted->written[i])
            ts_written_adopt(&checker->written, &parted->launch->regions[i], parted->written[i]);
    return checker;
}

bool ts_part_checker_take(ts_part_checker *checker, const ts_event *event)
{
    if (!checker->runner) {
        checker->findings = (finding_list){.launch = checker->parted->launch};
        launch_check start = {.launch = checker->parted->launch,
                              .findings = &checker->findings,
                              .written = &checker->written,
                              .aims = &checker->aims,
                              .footprints = checker->footprints,
                              .traits = checker->parted->traits,
                              .has_summary = true};
        checker->runner = ts_runner_open(&start, (follower_list){&checker->following, 1, 1});
    }
    ts_runner_event(checker->runner, event);
    return !checker->is_entangled;
}

static uint64_t end_part(ts_part_checker *checker, ts_ending ending)
{
    if (!checker->runner)
        return 0;
    ts_runner_close(checker->runner, &(ts_status){ending, ""});
    checker->runner = NULL;
    const finding_list *list = &checker->findings;
    uint64_t digest = list->shortfall != NULL;
    for (size_t i = 0; i < list->findings.entries.count; i++)
        digest += XXH3_64bits(list->findings.entries.items[i], offsetof(finding_key, files));
    ts_findings_free(&checker->findings);
    return digest;
}

uint64_t ts_part_checker_end_part(ts_part_checker *checker)
{
    return end_part(checker, TS_END_FINISHED);
}

void ts_part_checker_close(ts_part_checker *checker)
{
    end_part(checker, TS_END_CANCELLED);
    pthread_mutex_lock(&checker->parted->lock);
    ts_merge_tallies(&checker->parted->tally, &checker->tally);
    pthread_mutex_unlock(&checker->parted->lock);
    ts_tally_free(&checker->tally);
    ts_cluster_claims_free(&checker->claims);
    ts_written_free(&checker->written);
    ts_table_free(&checker->aims);
    ts_footprints_close(checker->footprints);
    free(checker->classes);
    free(checker);
}
