// The special registers, such as %tid.x.
#include "sim/machine.h"

enum { PROCESSOR_COUNT = 132, WARPS_PER_PROCESSOR = 64, TICKS_PER_READING = 1024 };

// Each is an expression in `turn`, `launch`, `block`, `thread` and `lane`.
#define PER_LANE(X)                                                                                \
    X(TID_X, "%tid.x", thread % launch->block.x)                                                   \
    X(TID_Y, "%tid.y", thread / launch->block.x % launch->block.y)                                 \
    X(TID_Z, "%tid.z", thread / launch->block.x / launch->block.y)                                 \
    X(LANE, "%laneid", lane)                                                                       \
    X(LANES_EQ, "%lanemask_eq", 1U << lane)                                                        \
    X(LANES_LT, "%lanemask_lt", sim_low_bits(lane))                                                \
    X(LANES_LE, "%lanemask_le", sim_low_bits(lane + 1))                                            \
    X(LANES_GE, "%lanemask_ge", ~sim_low_bits(lane))                                               \
    X(LANES_GT, "%lanemask_gt", ~sim_low_bits(lane + 1))
#define PER_WARP(X)                                                                                \
    X(NTID_X, "%ntid.x", launch->block.x)                                                          \
    X(NTID_Y, "%ntid.y", launch->block.y)                                                          \
    X(NTID_Z, "%ntid.z", launch->block.z)                                                          \
    X(CTAID_X, "%ctaid.x", block % launch->grid.x)                                                 \
    X(CTAID_Y, "%ctaid.y", block / launch->grid.x % launch->grid.y)                                \
    X(CTAID_Z, "%ctaid.z", block / launch->grid.x / launch->grid.y)                                \
    X(NCTAID_X, "%nctaid.x", launch->grid.x)                                                       \
    X(NCTAID_Y, "%nctaid.y", launch->grid.y)                                                       \
    X(NCTAID_Z, "%nctaid.z", launch->grid.z)                                                       \
    X(CLUSTER_X, "%clusterid.x", ts_place_in(launch->grid, block).x / ts_cluster_shape(launch).x)  \
    X(CLUSTER_Y, "%clusterid.y", ts_place_in(launch->grid, block).y / ts_cluster_shape(launch).y)  \
    X(CLUSTER_Z, "%clusterid.z", ts_place_in(launch->grid, block).z / ts_cluster_shape(launch).z)  \
    X(CLUSTERS_X, "%nclusterid.x", launch->grid.x / ts_cluster_shape(launch).x)                    \
    X(CLUSTERS_Y, "%nclusterid.y", launch->grid.y / ts_cluster_shape(launch).y)                    \
    X(CLUSTERS_Z, "%nclusterid.z", launch->grid.z / ts_cluster_shape(launch).z)                    \
    X(IN_CLUSTER_X, "%cluster_ctaid.x",                                                            \
      ts_place_in(ts_cluster_shape(launch), ts_cluster_rank(launch, block)).x)                     \
    X(IN_CLUSTER_Y, "%cluster_ctaid.y",                                                            \
      ts_place_in(ts_cluster_shape(launch), ts_cluster_rank(launch, block)).y)                     \
    X(IN_CLUSTER_Z, "%cluster_ctaid.z",                                                            \
      ts_place_in(ts_cluster_shape(launch), ts_cluster_rank(launch, block)).z)                     \
    X(CLUSTER_SIZE_X, "%cluster_nctaid.x", ts_cluster_shape(launch).x)                             \
    X(CLUSTER_SIZE_Y, "%cluster_nctaid.y", ts_cluster_shape(launch).y)                             \
    X(CLUSTER_SIZE_Z, "%cluster_nctaid.z", ts_cluster_shape(launch).z)                             \
    X(RANK, "%cluster_ctarank", ts_cluster_rank(launch, block))                                    \
    X(RANKS, "%cluster_nctarank", ts_cluster_size(launch))                                         \
    X(HAS_CLUSTERS, "%is_explicit_cluster", ts_volume(launch->cluster) != 0)                       \
    X(WARP, "%warpid", turn->warp->index)                                                          \
    X(WARP_COUNT, "%nwarpid", WARPS_PER_PROCESSOR)                                                 \
    X(SM, "%smid", block % PROCESSOR_COUNT)                                                        \
    X(SM_COUNT, "%nsmid", PROCESSOR_COUNT)                                                         \
    X(GRID, "%gridid", launch->index + 1)                                                          \
    X(CLOCK, "%clock", read_clock(turn))                                                           \
    X(CLOCK_HI, "%clock_hi", read_clock(turn) >> 32)                                               \
    X(CLOCK64, "%clock64", read_clock(turn))                                                       \
    X(TIMER, "%globaltimer", read_clock(turn))                                                     \
    X(TIMER_LO, "%globaltimer_lo", read_clock(turn))                                               \
    X(TIMER_HI, "%globaltimer_hi", read_clock(turn) >> 32)                                         \
    X(DYNAMIC_SHARED, "%dynamic_smem_size", launch->dynamic_shared)                                \
    X(TOTAL_SHARED, "%total_smem_size", launch->shared_size)                                       \
    X(WORKSPACE_HI, "%envreg1", workspace(launch) >> 32)                                           \
    X(WORKSPACE_LO, "%envreg2", workspace(launch))

#define AS_CONSTANT(id, name, value) SPECIAL_##id,
#define AS_NAME(id, name, value) name,
#define AS_CASE(id, name, value)                                                                   \
    case SPECIAL_##id:                                                                             \
        return (value);

enum { PER_LANE(AS_CONSTANT) PER_WARP(AS_CONSTANT) };

uint32_t ts_sim_special_named(const char *name)
{
    static const char *const names[] = {PER_LANE(AS_NAME) PER_WARP(AS_NAME)};
    for (uint32_t i = 0; i < TS_COUNT(names); i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return TS_NONE;
}

const ts_region *ts_sim_region_with_role(const ts_launch *launch, ts_region_role role)
{
    for (uint32_t i = 0; i < launch->region_count; i++)
        if (launch->regions[i].role == role)
            return &launch->regions[i];
    return NULL;
}

static uint64_t workspace(const ts_launch *launch)
{
    const ts_region *region = ts_sim_region_with_role(launch, TS_ROLE_WORKSPACE);
    return region ? region->address : 0;
}

// Time passes only as it is looked at, so that runs repeat and a timed wait soon ends.
static uint64_t read_clock(const sim_turn *turn)
{
    turn->machine->epoch++;
    return turn->machine->clock += TICKS_PER_READING;
}

static uint64_t special_value(const sim_turn *turn, uint32_t special, unsigned lane)
{
    const ts_launch *launch = turn->machine->launch;
    uint32_t block = turn->warp->block->index, thread = turn->warp->index * TS_WARP_SIZE + lane;
    switch (special) {
        PER_LANE(AS_CASE)
        PER_WARP(AS_CASE) // NOLINT(bugprone-branch-clone): several registers read one clock
    default:
        return 0;
    }
}

bool ts_do_read_special(sim_turn *turn, const sim_op *op)
{
    sim_row *out = sim_row_at(turn, op->out[0]);
    if (op->mode.variant >= SPECIAL_NTID_X)
        ts_sim_fill(out, special_value(turn, op->mode.variant, 0), turn->lanes);
    else
        TS_EACH_LANE (lane, turn->lanes)
            out->lane[lane] = special_value(turn, op->mode.variant, lane);
    return true;
}
