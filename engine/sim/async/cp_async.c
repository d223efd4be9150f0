// The copies in which each lane moves one piece: cp.async, st.async and red.async.
#include "sim/async/async.h"

enum { WARP_BYTES = TS_WARP_SIZE * TS_BULK_PIECE_BYTES };

static sim_access access_for(const sim_turn *turn, const sim_op *op, ts_copy_role role)
{
    const sim_copy_op *copy = op->extension->details;
    const bool writes = role == TS_COPY_WRITE;
    const uint32_t width = role == TS_COPY_EDGE ? 1 : copy->parts.piece_bytes;
    return (sim_access){.addresses =
                            sim_row_at(turn, op->in[writes ? SIM_DESTINATION : SIM_ADDRESS]),
                        .site = copy->sites[role],
                        .width = width,
                        .alignment = width,
                        .space = writes ? TS_SPACE_SHARED : TS_SPACE_GLOBAL,
                        .writes = writes};
}

static uint32_t source_size(const sim_turn *turn, const sim_op *op, unsigned lane)
{
    const sim_copy_op *copy = op->extension->details;
    const uint32_t operand = (uint32_t)sim_row_at(turn, op->in[SIM_SIZE])->lane[lane];
    if (copy->ignores_source)
        return operand & 1 ? 0 : copy->parts.piece_bytes;
    return TS_MIN(operand, copy->parts.piece_bytes);
}

// Those of `lanes` that read less than a piece do so byte by byte, and fill it up with zeros.
static bool read_edges(sim_turn *turn, const sim_op *op, uint32_t lanes, uint8_t *bytes,
                       size_t width)
{
    TS_EACH_LANE (lane, lanes)
        memset(bytes + lane * width, 0, width);
    for (sim_access edge = access_for(turn, op, TS_COPY_EDGE);; edge.offset++) {
        TS_EACH_LANE (lane, lanes)
            lanes &= ~((uint32_t)(source_size(turn, op, lane) <= edge.offset) << lane);
        uint8_t found[TS_WARP_SIZE];
        if (!lanes || !ts_sim_read(turn, &edge, lanes, found))
            return !lanes;
        TS_EACH_LANE (lane, lanes)
            bytes[lane * width + edge.offset] = found[lane];
    }
}

// It has no piece if the destination is bad.
static sim_async work_of_lane(const sim_turn *turn, const sim_op *op, unsigned lane,
                              const uint8_t *bytes)
{
    const sim_copy_op *copy = op->extension->details;
    const sim_access write = access_for(turn, op, TS_COPY_WRITE);
    sim_async work = {copy->parts.agent, 1U << lane};
    sim_piece piece = {.to = ts_sim_place(turn, &write, write.addresses->lane[lane]).bytes,
                       .write_size = (uint8_t)write.width};
    memcpy(piece.bytes, bytes + (size_t)lane * write.width, write.width);
    if (work.agent == TS_AGENT_COPY) {
        sim_access read = access_for(turn, op, TS_COPY_READ);
        read.width = piece.read_size = (uint8_t)source_size(turn, op, lane);
        piece.from = ts_sim_place(turn, &read, read.addresses->lane[lane]).bytes;
    }
    if (piece.to)
        TS_PUSH(work.pieces, piece);
    return work;
}

bool ts_do_cp_async(sim_turn *turn, const sim_op *op)
{
    const sim_copy_op *copy = op->extension->details;
    const sim_access read = access_for(turn, op, TS_COPY_READ);
    sim_access write = access_for(turn, op, TS_COPY_WRITE);
    write.is_deferred = ts_sim_is_late(turn->machine, op);
    uint32_t partial = 0;
    TS_EACH_LANE (lane, copy->parts.source_size ? turn->lanes : 0)
        partial |= (uint32_t)(source_size(turn, op, lane) < read.width) << lane;
    uint8_t bytes[WARP_BYTES];
    if (!ts_sim_read(turn, &read, turn->lanes & ~partial, bytes) ||
        !read_edges(turn, op, partial, bytes, read.width) ||
        !ts_sim_write(turn, &write, turn->lanes, bytes))
        return false;
    TS_EACH_LANE (lane, write.is_deferred ? turn->lanes : 0)
        ts_sim_issue(turn, work_of_lane(turn, op, lane, bytes), true);
    return true;
}

bool ts_do_store_async(sim_turn *turn, const sim_op *op)
{
    const sim_copy_op *copy = op->extension->details;
    const bool is_late = ts_sim_is_late(turn->machine, op);
    const uint32_t element_size = op->mode.bits / 8;
    sim_access write = access_for(turn, op, TS_COPY_WRITE);
    write.is_deferred = true;
    uint8_t bytes[WARP_BYTES];
    for (size_t i = 0; i < op->element_count; i++)
        ts_sim_pack(bytes + i * element_size, sim_row_at(turn, op->in[SIM_VALUES + i]),
                    element_size, write.width);
    if (!ts_sim_write(turn, &write, turn->lanes, bytes))
        return false;
    TS_EACH_LANE (lane, turn->lanes) {
        sim_turn own = *turn;
        own.lanes = 1U << lane;
        sim_async work = work_of_lane(turn, op, lane, bytes);
        if (copy->parts.reduction)
            ts_sim_set_reduction(&work, copy->parts.reduction, op->mode.type, TS_SPACE_SHARED);
        ts_sim_aim_signal(&own, copy->sites[TS_COPY_SIGNAL],
                          sim_row_at(turn, op->in[SIM_MBARRIER])->lane[lane], write.width, &work);
        ts_sim_issue(turn, work, is_late);
    }
    return !turn->machine->has_ended;
}
