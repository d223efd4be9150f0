// What atomics share with loads and stores.
#ifndef TILESTEP_SIM_ACCESS_H
#define TILESTEP_SIM_ACCESS_H

#include "sim/locate.h"

// Each lane's bytes, one lane after another, as events carry them.
typedef struct lane_bytes {
    alignas(sim_row) uint8_t at[TS_WARP_SIZE * TS_MAX_ACCESS_BYTES];
} lane_bytes;

static inline bool is_in_region(const sim_landing *landing)
{
    return landing->region < TS_REGION_LOCAL;
}

sim_access ts_sim_access_of(const sim_turn *turn, const sim_op *op);
bool ts_sim_read_zeros(sim_turn *turn, const sim_access *access, const sim_landing *landing,
                       uint8_t *found);
bool ts_sim_is_under_model(const sim_turn *turn, uint32_t site, const sim_landing *landing);
bool ts_sim_report_by_lag(sim_turn *turn, uint32_t site, ts_event_kind kind,
                          const sim_landing *landing, const uint8_t *lags, const uint8_t *data,
                          const uint8_t *after);
void ts_sim_deliver(sim_turn *turn, const sim_op *op, const lane_bytes *found);
void ts_sim_transfer(const sim_landing *landing, uint8_t *packed, size_t width, bool writes);

#endif
