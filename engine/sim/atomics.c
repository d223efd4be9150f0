// Atomics and reductions.
#include "sim/access.h"
#include "sim/computations.h"
#include "sim/weak/weak.h"

// A 128-bit compare-and-swap has two elements, which change together or not at all.
static void update_cell(const sim_turn *turn, const sim_op *op, unsigned lane, uint8_t *cell)
{
    const sim_mode *mode = &op->mode;
    size_t size = mode->bits / 8, count = op->element_count;
    const sim_ref *values = op->in + SIM_VALUES;
    bool compares = op->compute == ts_op_compare_and_swap;
    for (size_t i = 0; compares && i < count; i++)
        if (memcmp(cell + i * size, &sim_row_at(turn, values[i])->lane[lane], size) != 0)
            return;
    for (size_t i = 0; i < count; i++) {
        sim_row value;
        value.lane[lane] = 0;
        sim_copy(&value.lane[lane], cell + i * size, size);
        op->compute(mode, &value, &value, sim_row_at(turn, values[i]),
                    sim_row_at(turn, values[compares ? count + i : i]), 1U << lane);
        sim_copy(cell + i * size, &value.lane[lane], size);
    }
}

sim_op ts_sim_atomic_in(ts_space space, const sim_op *op)
{
    sim_op done = *op;
    if (space == TS_SPACE_GLOBAL && op->mode.type == TS_F32)
        done.mode.flags |= SIM_FLUSH;
    if (space == TS_SPACE_GLOBAL && op->mode.type == TS_F64)
        done.compute = ts_op_global_add_f64;
    return done;
}

// Other parts of the launch may be at the same cell just now.
#define UPDATE_AS_ONE_STEP(type)                                                                   \
    do {                                                                                           \
        type found = __atomic_load_n((type *)cell, __ATOMIC_RELAXED), value;                       \
        do {                                                                                       \
            value = found;                                                                         \
            update_cell(turn, op, lane, (uint8_t *)&value);                                        \
        } while (!__atomic_compare_exchange_n((type *)cell, &found, value, true, __ATOMIC_RELAXED, \
                                              __ATOMIC_RELAXED));                                  \
        memcpy(old, &found, sizeof found);                                                         \
    } while (0)

static void exchange_cell(const sim_turn *turn, const sim_op *op, unsigned lane, uint8_t *cell,
                          uint8_t *old, bool is_contended)
{
    if (is_contended && op->width == sizeof(uint32_t)) {
        UPDATE_AS_ONE_STEP(uint32_t);
    } else if (is_contended && op->width == sizeof(uint64_t)) {
        UPDATE_AS_ONE_STEP(uint64_t);
    } else {
        sim_copy(old, cell, op->width);
        update_cell(turn, op, lane, cell);
    }
}

// `lags` is NULL outside the memory model.
static void update_cells(sim_turn *turn, const sim_op *op, const sim_landing *landing,
                         lane_bytes *found, uint8_t *lags)
{
    sim_machine *machine = turn->machine;
    const ts_space space =
        is_in_region(landing) ? machine->launch->regions[landing->region].space : TS_SPACE_LOCAL;
    const sim_op done = ts_sim_atomic_in(space, op);
    if (landing->region == TS_REGION_LOCAL) {
        lane_bytes cells;
        ts_sim_transfer(landing, found->at, op->width, false);
        ts_sim_transfer(landing, cells.at, op->width, false);
        TS_EACH_LANE (lane, landing->lanes)
            update_cell(turn, &done, lane, cells.at + (size_t)lane * op->width);
        ts_sim_transfer(landing, cells.at, op->width, true);
        return;
    }
    TS_EACH_LANE (lane, landing->lanes) {
        uint8_t *cell = sim_cell(landing, lane), *old = found->at + (size_t)lane * op->width;
        if (lags) {
            lags[lane] = (uint8_t)ts_weak_atomic(turn, &done, landing, lane, update_cell, old);
            continue;
        }
        exchange_cell(turn, &done, lane, cell, old, machine->undo_log && space == TS_SPACE_GLOBAL);
        machine->epoch += memcmp(old, cell, op->width) != 0;
    }
}

bool ts_do_atomic(sim_turn *turn, const sim_op *op)
{
    const sim_access access = ts_sim_access_of(turn, op);
    lane_bytes found, after;
    sim_landing landing;
    turn->warp->has_polled = turn->warp->failed_polls.reads_flags = true;
    for (uint32_t left = turn->lanes; left; left &= ~landing.lanes) {
        ts_sim_locate(turn, &access, left, &landing);
        if (!landing.bytes) {
            if (!ts_sim_read_zeros(turn, &access, &landing, found.at))
                return false;
            continue;
        }
        uint8_t room[TS_WARP_SIZE],
            *lags = ts_sim_is_under_model(turn, op->site, &landing) ? room : NULL;
        update_cells(turn, op, &landing, &found, lags);
        if (!sim_reports(turn, op) || !is_in_region(&landing))
            continue;
        ts_sim_transfer(&landing, after.at, op->width, false);
        if (!ts_sim_report_by_lag(turn, op->site, TS_EVENT_ATOMIC, &landing, lags, found.at,
                                  after.at))
            return false;
    }
    ts_sim_deliver(turn, op, &found);
    return true;
}
