// Warp operations whose masks disagree with the lanes that take part. It also tells the order when
// a __syncwarp is complete, since no event says so.
#include <stdlib.h>

#include "check/order.h"
#include "check/position.h"

// Lanes that wait at operations of one kind with one mask.
typedef struct gathering {
    ts_party party; // of its first lane
    uint32_t members, arrived;
    uint8_t sources[TS_WARP_SIZE]; // of a shuffle
} gathering;

typedef struct warp_state {
    TS_VECTOR(gathering) gatherings;
    uint32_t waiting, at_barrier; // lanes
    position last_access[TS_WARP_SIZE], last_operation[TS_WARP_SIZE];
} warp_state;

static const ts_site *site_of(const launch_check *check, uint32_t site)
{
    return &check->launch->module->sites[site];
}

static bool is_shuffle(const ts_site *site)
{
    return site_does(site, "idx") || site_does(site, "up") || site_does(site, "down") ||
           site_does(site, "bfly");
}

// Libraries read absent lanes on purpose and drop the result. The user's own operation is one whose
// line names it, or calls an intrinsic directly, as a macro does.
static bool is_users_own(const launch_check *check, const ts_party *party, const char *word)
{
    const ts_module *module = check->launch->module;
    const ts_site *origin = site_of(check, party->origin);
    ts_call call;
    if (!origin->location.line)
        return false;
    if (ts_call_parts(&module->instructions[origin->instruction], &call) &&
        call.callee->kind == TS_OPERAND_FUNCTION)
        return strstr(module->functions[call.callee->index].source_name, word) != NULL;
    size_t length;
    const char *text =
        ts_source_line(&module->sources[origin->location.source], origin->location.line, &length);
    return ts_text_holds(text, length, word);
}

static void report_absent(launch_check *check, const gathering *group, uint32_t absent,
                          ts_severity severity, const char *instead)
{
    finding_list *list = check->findings;
    ts_finding *finding =
        ts_count_finding(list, TS_FINDING_WARP_SYNC, severity, group->party.origin, TS_NONE, 1);
    if (!finding)
        return;
    const ts_site *site = site_of(check, group->party.site);
    if (site->is_matrix) {
        ts_add_party(list, finding, group->party, ts_words(list, "runs %s", site->operation));
        finding->message =
            ts_words(list, "%s, which needs %s too, but %s", finding->parties[0].label,
                     ts_lanes_words(list, absent), instead);
        finding->reason = "All 32 lanes of a warp must run the same matrix instruction.";
        finding->remedy = "Branch only on what the whole warp agrees on, and pad the tile in place "
                          "of leaving lanes out.";
        return;
    }
    ts_add_party(list, finding, group->party, ts_words(list, "gives mask 0x%08x", group->members));
    finding->message = ts_words(list, "%s, which names %s, but %s", finding->parties[0].label,
                                ts_lanes_words(list, absent), instead);
    finding->reason = "Every lane that a mask names must run the same operation with that mask.";
    finding->remedy = "Let the whole warp run it, or compute the mask before the branch with "
                      "__ballot_sync().";
}

static void report_outsider(launch_check *check, const observation *seen, uint32_t lane,
                            uint32_t members)
{
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_WARP_SYNC, TS_SEVERITY_ERROR,
                                           seen->event->origin, TS_NONE, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, ts_party_of(check, seen, lane),
                 ts_words(list, "gives mask 0x%08x", members));
    finding->message =
        ts_words(list, "%s, which leaves out its own lane %u", finding->parties[0].label, lane);
    finding->reason = "A lane that runs a warp operation must be named in its mask.";
    finding->remedy = "Name every lane that runs it, or keep the others out with a branch.";
}

static void check_sources(launch_check *check, const gathering *group)
{
    uint32_t readers = 0;
    TS_EACH_LANE (lane, group->arrived)
        readers |= (~group->arrived >> group->sources[lane] & 1) << lane;
    if (!readers || !is_users_own(check, &group->party, "shfl"))
        return;
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_WARP_SYNC, TS_SEVERITY_WARNING,
                                           group->party.origin, TS_NONE, lane_count(readers));
    if (!finding)
        return;
    ts_party party = group->party;
    if (!(readers >> party.thread % TS_WARP_SIZE & 1))
        party.thread += first_lane(readers) - party.thread % TS_WARP_SIZE;
    ts_add_party(
        list, finding, party,
        ts_words(list, "shuffles from lane %u", group->sources[party.thread % TS_WARP_SIZE]));
    finding->message = ts_words(list, "%s, which takes no part", finding->parties[0].label);
    finding->reason =
        ts_words(list, "The shuffle has %s only, and a value from any other is undefined.",
                 ts_lanes_words(list, group->arrived));
    finding->remedy = "Let the whole warp shuffle, with a neutral value such as 0 in the lanes "
                      "that have no data.";
}

static void check_width(launch_check *check, const observation *seen)
{
    int width = TS_WARP_SIZE - (int16_t)seen->event->segment_mask;
    if (width > 0 && width <= TS_WARP_SIZE && !(width & (width - 1)))
        return;
    finding_list *list = check->findings;
    ts_finding *finding = ts_count_finding(list, TS_FINDING_WARP_SYNC, TS_SEVERITY_ERROR,
                                           seen->event->origin, TS_NONE, 1);
    if (!finding)
        return;
    ts_add_party(list, finding, ts_party_of(check, seen, first_lane(seen->event->mask)),
                 ts_words(list, "shuffles with a width of %d", width));
    finding->message = finding->parties[0].label;
    finding->reason = "The result is undefined unless the width is 1, 2, 4, 8, 16 or 32.";
    finding->remedy = "Shuffle across the whole warp, and compute the source lane yourself.";
}

// Lanes that returned early may be named, but not ones that branched round the operation and
// worked on after it.
static uint32_t lanes_gone_round(const warp_state *warp, const gathering *group)
{
    position operation = warp->last_operation[first_lane(group->arrived)];
    uint32_t lanes = 0;
    TS_EACH_LANE (lane, group->members & ~group->arrived)
        if (precedes(warp->last_operation[lane], operation) &&
            precedes(operation, warp->last_access[lane]))
            lanes |= 1U << lane;
    return lanes;
}

static void remove_gathering(warp_state *warp, size_t index)
{
    warp->waiting &= ~warp->gatherings.items[index].arrived;
    warp->gatherings.items[index] = warp->gatherings.items[--warp->gatherings.count];
}

static void complete_gatherings(launch_check *check, warp_state *warp, const observation *seen)
{
    uint32_t live = seen->block->live[seen->event->warp];
    for (size_t i = warp->gatherings.count; i--;) {
        const gathering *group = &warp->gatherings.items[i];
        if (group->members & live & ~group->arrived)
            continue;
        const ts_site *site = site_of(check, group->party.site);
        if (site->is_matrix && group->arrived != UINT32_MAX)
            report_absent(check, group, ~group->arrived, TS_SEVERITY_ERROR,
                          "they have exited or do not exist");
        else if (is_shuffle(site))
            check_sources(check, group);
        else if (site_does(site, "sync"))
            ts_order_lanes(check, seen->block, seen->event->warp, group->arrived, seen->step);
        uint32_t gone = lanes_gone_round(warp, group);
        if (gone && is_users_own(check, &group->party, "sync"))
            report_absent(check, group, gone, TS_SEVERITY_WARNING, "they branch round it");
        remove_gathering(warp, i);
    }
}

static gathering *gathering_for(launch_check *check, warp_state *warp, const observation *seen,
                                uint32_t lane, uint32_t members)
{
    const ts_site *site = site_of(check, seen->event->site);
    for (size_t i = 0; i < warp->gatherings.count; i++) {
        gathering *group = &warp->gatherings.items[i];
        bool is_alike = site->is_matrix
                            ? group->party.site == seen->event->site &&
                                  group->party.origin == seen->event->origin
                            : site_does(site_of(check, group->party.site), site->operation);
        if (group->members == members && is_alike)
            return group;
    }
    TS_PUSH(warp->gatherings, (gathering){ts_party_of(check, seen, lane), .members = members});
    return &warp->gatherings.items[warp->gatherings.count - 1];
}

static void gather(launch_check *check, warp_state *warp, const observation *seen)
{
    const ts_event *event = seen->event;
    bool shuffles = is_shuffle(site_of(check, event->site));
    if (shuffles)
        check_width(check, seen);
    gathering *group = NULL;
    TS_EACH_LANE (lane, event->data ? event->mask : 0) {
        uint32_t members;
        memcpy(&members, event->data + lane * sizeof members, sizeof members);
        warp->last_operation[lane] = position_of(check, seen, lane);
        if (!(members >> lane & 1)) {
            report_outsider(check, seen, lane, members);
            continue;
        }
        if (!group || group->members != members)
            group = gathering_for(check, warp, seen, lane, members);
        group->arrived |= 1U << lane;
        warp->waiting |= 1U << lane;
        if (shuffles)
            group->sources[lane] = (uint64_t)ts_lane_offset(&event->offsets, lane) % TS_WARP_SIZE;
    }
}

// Hardware may let lanes go on although their mask was never met.
static void abandon_gatherings(launch_check *check, warp_state *warp, const observation *seen)
{
    for (size_t i = warp->gatherings.count; i--;) {
        const gathering *group = &warp->gatherings.items[i];
        if (!(group->arrived & seen->event->mask))
            continue;
        uint32_t absent = group->members & ~group->arrived & seen->block->live[seen->event->warp];
        report_absent(check, group, absent, TS_SEVERITY_ERROR, "they take no part");
        remove_gathering(warp, i);
    }
}

static void note_access(const launch_check *check, warp_state *warp, const observation *seen)
{
    position here = position_at(check, seen->accessor->origin, seen->accessor->call);
    TS_EACH_LANE (lane, seen->event->mask)
        warp->last_access[lane] = here;
}

static uint32_t begin(launch_check *check, void *state)
{
    (void)state;
    uint32_t kinds = ACCESS_KINDS | KIND(WARP) | KIND(ARRIVE) | KIND(RELEASE) | KIND(EXIT);
    return check->traits.has_warp_operations ? kinds : 0;
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    (void)state;
    const ts_event *event = seen->event;
    warp_state **warps = block_state;
    if (!*warps)
        *warps = ts_alloc(check->warps, sizeof **warps);
    if (event->kind == TS_EVENT_RELEASE) {
        for (uint32_t i = 0; i < check->warps; i++)
            (*warps)[i].at_barrier = 0;
        return;
    }
    warp_state *warp = &(*warps)[event->warp];
    if (warp->waiting & event->mask)
        abandon_gatherings(check, warp, seen);
    if (event->kind == TS_EVENT_WARP)
        gather(check, warp, seen);
    else if (event->kind == TS_EVENT_ARRIVE && !event->barrier_threads)
        warp->at_barrier |= event->mask;
    else if (seen->accessor)
        note_access(check, warp, seen);
    if (event->kind == TS_EVENT_WARP || event->kind == TS_EVENT_EXIT)
        complete_gatherings(check, warp, seen);
}

static void report_stuck(launch_check *check, const warp_state *warp, uint32_t live)
{
    for (size_t i = 0; i < warp->gatherings.count; i++) {
        const gathering *group = &warp->gatherings.items[i];
        uint32_t absent = group->members & ~group->arrived & live;
        if (absent & warp->at_barrier)
            report_absent(check, group, absent & warp->at_barrier, TS_SEVERITY_ERROR,
                          "they wait at a block barrier");
        else if (!(live & ~warp->waiting))
            report_absent(check, group, absent, TS_SEVERITY_ERROR,
                          "they wait with another mask or at another operation");
    }
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    warp_state *warps = *(warp_state **)block_state;
    for (uint32_t i = 0; warps && i < check->warps; i++) {
        if (cut_short)
            report_stuck(check, &warps[i], block->live[i]);
        free(warps[i].gatherings.items);
    }
    free(warps);
}

const analysis ts_warp_analysis = {0, sizeof(warp_state *), begin, observe, end_block, NULL};
