// OpenCL's barrier orders only the memory that its flags name. The race detector takes any barrier
// for a full one, so this finds the races that have nothing but the wrong kind between them.
#include "check/analysis.h"

// The bits of a barrier's number: see kernels/opencl/prelude.h.
enum { LOCAL_MEMORY, GLOBAL_MEMORY, MEMORY_KINDS };

// By two different work-items where there are two, since one may be the asker.
typedef struct uses {
    const accessor *accessor[2];
    uint64_t step[2];
    uint32_t thread[2];
} uses;

typedef struct byte_history {
    struct {
        int64_t offset;
        uint64_t region;
    } key;
    uses reads, writes;
} byte_history;

typedef struct group_state {
    ts_table bytes[MEMORY_KINDS]; // since the latest barrier that fenced them
    uint64_t barrier_step;
} group_state;

// Returns the kinds of memory that some barrier leaves out.
static uint32_t unfenced_kinds(const ts_module *module)
{
    uint32_t kinds = 0;
    for (uint32_t i = 0; module->dialect == TS_DIALECT_OPENCL && i < module->site_count; i++)
        if (module->sites[i].kind == TS_EVENT_ARRIVE && module->sites[i].barrier)
            kinds |= (uint32_t)module->sites[i].barrier->value;
    return kinds;
}

static uint32_t begin(launch_check *check, void *state)
{
    uint32_t *kinds = state;
    *kinds = unfenced_kinds(check->launch->module);
    return *kinds ? ACCESS_KINDS | KIND(RELEASE) : 0;
}

static void report(launch_check *check, const observation *seen, uint32_t lane, const uses *earlier,
                   unsigned which)
{
    finding_list *list = check->findings;
    const accessor *other = earlier->accessor[which];
    ts_finding *finding = ts_count_finding(list, TS_FINDING_DATA_RACE, TS_SEVERITY_ERROR,
                                           other->origin, seen->event->origin, 1);
    if (!finding)
        return;
    ts_party later = ts_party_of(check, seen, lane), first = later;
    first.step = earlier->step[which];
    first.thread = earlier->thread[which];
    first.kind = other->kind;
    first.site = other->site;
    first.origin = other->origin;
    first.call_site = other->call;
    ts_add_party(list, finding, first, NULL);
    ts_add_party(list, finding, later, NULL);
    const char *flag = seen->is_shared ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
    finding->message = ts_words(list, "%s and %s, in no fixed order", finding->parties[0].label,
                                finding->parties[1].label);
    finding->reason = ts_words(
        list, "There is a barrier between them, but without %s it does not order %s memory.", flag,
        seen->is_shared ? "local" : "global");
    finding->remedy = ts_words(list, "Add %s to that barrier's flags.", flag);
}

static bool meets(launch_check *check, const group_state *group, const observation *seen,
                  uint32_t lane, const uses *earlier)
{
    for (unsigned i = 0; i < 2 && earlier->accessor[i]; i++) {
        bool are_atomic = earlier->accessor[i]->strength == STRENGTH_ATOMIC &&
                          seen->accessor->strength == STRENGTH_ATOMIC;
        if (earlier->thread[i] != seen->event->warp * TS_WARP_SIZE + lane && !are_atomic &&
            earlier->step[i] < group->barrier_step) {
            report(check, seen, lane, earlier, i);
            return true;
        }
    }
    return false;
}

static void note_access(launch_check *check, group_state *group, const observation *seen,
                        uint32_t lane)
{
    uint32_t thread = seen->event->warp * TS_WARP_SIZE + lane;
    byte_history wanted = {{ts_lane_offset(&seen->event->offsets, lane), seen->event->region}};
    bool has_met = false;
    for (uint32_t i = 0; i < seen->accessor->width; i++, wanted.key.offset++) {
        byte_history *byte = ts_table_entry(&group->bytes[!seen->is_shared], &wanted.key,
                                            sizeof wanted.key, sizeof wanted);
        has_met = has_met || meets(check, group, seen, lane, &byte->writes) ||
                  (seen->accessor->writes && meets(check, group, seen, lane, &byte->reads));
        uses *own = seen->accessor->writes ? &byte->writes : &byte->reads;
        unsigned slot = own->accessor[0] && own->thread[0] != thread;
        if (!own->accessor[slot]) {
            own->accessor[slot] = seen->accessor;
            own->step[slot] = seen->step;
            own->thread[slot] = thread;
        }
    }
}

static void observe(launch_check *check, void *state, void *block_state, const observation *seen)
{
    group_state *group = block_state;
    if (seen->event->kind == TS_EVENT_RELEASE) {
        group->barrier_step = seen->step;
        for (unsigned kind = 0; kind < MEMORY_KINDS; kind++)
            if (!(seen->event->barrier >> kind & 1))
                ts_table_free(&group->bytes[kind]);
    } else if (seen->accessor && *(uint32_t *)state >> !seen->is_shared & 1) {
        TS_EACH_LANE (lane, seen->event->mask)
            note_access(check, group, seen, lane);
    }
}

static void end_block(launch_check *check, void *block_state, block_check *block,
                      const ts_status *cut_short)
{
    (void)check, (void)block, (void)cut_short;
    for (unsigned kind = 0; kind < MEMORY_KINDS; kind++)
        ts_table_free(&((group_state *)block_state)->bytes[kind]);
}

const analysis ts_fence_flag_analysis = {sizeof(uint32_t), sizeof(group_state), begin, observe,
                                         end_block};
