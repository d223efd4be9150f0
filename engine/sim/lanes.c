// Moves values between rows, lane masks and packed bytes.
#include "sim/lanes.h"

sim_mode ts_sim_mode(ts_scalar type)
{
    uint32_t bits = type == TS_PRED ? 1 : type ? TS_MIN(8 * ts_scalar_size(type), 64) : 64;
    bool is_signed = type && ts_scalar_kind(type) == TS_TYPE_SIGNED;
    return (sim_mode){.mask = sim_low_bits(bits),
                      .sign = is_signed ? 1ULL << (bits - 1) : 0,
                      .bits = (uint8_t)bits,
                      .type = type,
                      .result_type = type};
}

#define FOUR_BITS(first) 1ULL << (first), 2ULL << (first), 4ULL << (first), 8ULL << (first)
const sim_row ts_sim_lane_bits = {{FOUR_BITS(0), FOUR_BITS(4), FOUR_BITS(8), FOUR_BITS(12),
                                   FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)}};

SIM_INLINE uint64_t choose(uint32_t lanes, size_t lane, uint64_t inside, uint64_t outside)
{
    return ts_sim_lane_bits.lane[lane] & lanes ? inside : outside;
}

SIM_VECTORISED uint32_t ts_sim_true_lanes(const sim_row *predicate)
{
    uint64_t lanes = 0;
    SIM_ALL (lane)
        lanes |= -(predicate->lane[lane] & 1) & ts_sim_lane_bits.lane[lane];
    return (uint32_t)lanes;
}

SIM_VECTORISED uint32_t ts_sim_lanes_holding(const sim_row *row, uint64_t value)
{
    uint64_t lanes = 0;
    SIM_ALL (lane)
        lanes |= -(uint64_t)(row->lane[lane] == value) & ts_sim_lane_bits.lane[lane];
    return (uint32_t)lanes;
}

SIM_VECTORISED void ts_sim_blend(sim_row *to, const sim_row *from, uint32_t lanes)
{
    SIM_ALL (lane)
        to->lane[lane] = choose(lanes, lane, from->lane[lane], to->lane[lane]);
}

SIM_VECTORISED void ts_sim_fill(sim_row *to, uint64_t value, uint32_t lanes)
{
    SIM_ALL (lane)
        to->lane[lane] = choose(lanes, lane, value, to->lane[lane]);
}

SIM_VECTORISED void ts_sim_pack(uint8_t *to, const sim_row *from, uint32_t size, uint32_t stride)
{
    if (size == sizeof(uint32_t) && stride == size) {
        SIM_ALL (lane) {
            uint32_t word = (uint32_t)from->lane[lane];
            memcpy(to + lane * sizeof word, &word, sizeof word);
        }
    } else if (size == sizeof(uint64_t) && stride == size) {
        memcpy(to, from, sizeof *from);
    } else {
        for (size_t lane = 0; lane < TS_WARP_SIZE; lane++)
            sim_copy(to + lane * stride, &from->lane[lane], size);
    }
}

SIM_VECTORISED void ts_sim_unpack(const sim_mode *mode, sim_row *to, const uint8_t *from,
                                  uint32_t stride, uint32_t lanes)
{
    const sim_mode type = *mode;
    if (type.bits == 32 && stride == sizeof(uint32_t)) {
        SIM_ALL (lane) {
            uint32_t word;
            memcpy(&word, from + lane * sizeof word, sizeof word);
            to->lane[lane] = choose(lanes, lane, sim_extend(&type, word), to->lane[lane]);
        }
    } else if (type.bits == 64 && stride == sizeof(uint64_t)) {
        SIM_ALL (lane) {
            uint64_t value;
            memcpy(&value, from + lane * sizeof value, sizeof value);
            to->lane[lane] = choose(lanes, lane, value, to->lane[lane]);
        }
    } else {
        TS_EACH_LANE (lane, lanes) {
            uint64_t value = 0;
            sim_copy(&value, from + lane * stride, type.bits / 8);
            to->lane[lane] = sim_extend(&type, value);
        }
    }
}

SIM_VECTORISED ts_offsets ts_sim_offsets(const sim_row *offsets, uint32_t lanes)
{
    const uint64_t *at = offsets->lane, base = at[0];
    if (lanes != SIM_ALL_LANES)
        return ts_compact_offsets((const int64_t *)at, lanes);
    int32_t inner = (int32_t)(at[1] - base);
    uint32_t split = 1, run = 2;
    for (; run < TS_WARP_SIZE && at[run] - base == (uint64_t)((int64_t)inner * run); run *= 2)
        split++;
    int32_t outer = run < TS_WARP_SIZE ? (int32_t)(at[run] - base) : 0;
    uint64_t misfits = 0;
    for (int32_t lane = 0; lane < TS_WARP_SIZE; lane++)
        misfits |= (at[lane] - base) ^ (uint64_t)((int64_t)(lane & (int32_t)(run - 1)) * inner +
                                                  (int64_t)(lane >> split) * outer);
    if (misfits)
        return (ts_offsets){.list = (const int64_t *)at};
    return (ts_offsets){.base = (int64_t)base, .inner = inner, .outer = outer, .split = split};
}
