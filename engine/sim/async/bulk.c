// Bulk and tensor copies and reductions, each of which one lane issues whole.
#include <stdlib.h>

#include "event/tensor_map.h"
#include "sim/async/async.h"

enum { PIECE = TS_BULK_PIECE_BYTES, BOX_ALIGNMENT = 128 };

typedef struct bulk_copy {
    sim_turn *turn; // of the one lane
    const sim_copy_op *details;
    uint64_t source, destination; // one of which is the tensor map's address, if there is one
    uint64_t piece_count;
    bool is_store;
    ts_tensor_map map;
    int32_t corner[TS_MAX_TENSOR_RANK];
} bulk_copy;

typedef struct located_piece {
    sim_place from, to;
    uint32_t size; // of what lies inside the tensor
} located_piece;

static bool read_tensor_map(bulk_copy *copy, const sim_op *op)
{
    sim_turn *turn = copy->turn;
    const unsigned lane = sim_first_lane(turn->lanes);
    const uint64_t address = copy->is_store ? copy->destination : copy->source;
    const ts_space space = sim_space_of(address);
    ts_tensor_map *map = &copy->map;
    if (space == TS_SPACE_LOCAL || space == TS_SPACE_SHARED || address % TS_TENSOR_MAP_ALIGNMENT ||
        ts_sim_fetch(turn, lane, address, map, sizeof *map) != sizeof *map)
        return ts_sim_fail(turn, TS_END_FAULT,
                           "a tensor map must be a __grid_constant__ parameter, or lie in constant "
                           "or global memory at a multiple of 64 bytes");
    const char *fault = ts_tensor_map_fault(map, op->extension->in_count);
    for (uint32_t axis = 0; axis < op->extension->in_count; axis++) {
        copy->corner[axis] = (int32_t)sim_row_at(turn, op->extension->in[axis])->lane[lane];
        if (!fault && copy->is_store && copy->corner[axis] < 0)
            fault = "a store's coordinates must not be negative";
    }
    if (!fault && copy->corner[0] * (int64_t)ts_tensor_stride(map, 0) % PIECE)
        fault = "the first coordinate must be at a multiple of 16 bytes";
    if (fault)
        return ts_sim_fail(turn, TS_END_FAULT, "this tensor copy cannot run: %s", fault);
    copy->piece_count = ts_box_piece_count(map);
    return true;
}

static uint32_t site_of(const bulk_copy *copy, bool writes, uint32_t size)
{
    bool is_edge = size < PIECE && writes == copy->is_store;
    return copy->details->sites[is_edge ? TS_COPY_EDGE : writes ? TS_COPY_WRITE : TS_COPY_READ];
}

static sim_place place_of(const bulk_copy *copy, bool writes, uint64_t address, uint32_t size)
{
    const ts_async_copy *parts = &copy->details->parts;
    const sim_access access = {.site = site_of(copy, writes, size),
                               .width = writes == copy->is_store ? size : PIECE,
                               .alignment = PIECE,
                               .space = writes ? parts->destination_space : parts->source_space,
                               .writes = writes};
    return ts_sim_place(copy->turn, &access, address);
}

static located_piece locate_piece(const bulk_copy *copy, uint64_t index)
{
    uint64_t from = copy->source + index * PIECE, to = copy->destination + index * PIECE;
    located_piece piece = {.size = PIECE};
    const uint64_t tile = copy->is_store ? copy->source : copy->destination;
    if (copy->details->parts.tensor_map) {
        ts_box_piece part =
            ts_box_piece_at(&copy->map, copy->corner, (uint32_t)tile, (uint32_t)index);
        from = copy->is_store ? SIM_SHARED_BASE + part.shared : part.global;
        to = copy->is_store ? part.global : SIM_SHARED_BASE + part.shared;
        // An H100 stores a ragged last piece whole. Only what would leave the buffer is cut off.
        bool is_whole = copy->is_store && part.size && place_of(copy, true, to, PIECE).bytes;
        piece.size = is_whole ? PIECE : part.size;
    }
    if (piece.size)
        piece.from = place_of(copy, false, from, piece.size);
    if (piece.size || !copy->is_store)
        piece.to = place_of(copy, true, to, piece.size);
    return piece;
}

static void report_bad(const bulk_copy *copy, uint32_t site, sim_place place)
{
    place.bytes = NULL;
    ts_event event = ts_sim_event_in(copy->turn, site, &place);
    sim_report(copy->turn->machine, &event);
}

// Reports the first piece that is not.
static bool is_all_good(const bulk_copy *copy)
{
    const uint64_t tile = copy->is_store ? copy->source : copy->destination;
    if (copy->details->parts.tensor_map && tile % BOX_ALIGNMENT) {
        sim_place start = place_of(copy, !copy->is_store, tile, PIECE);
        start.fault = TS_FAULT_MISALIGNED;
        report_bad(copy, site_of(copy, !copy->is_store, PIECE), start);
        return false;
    }
    for (uint64_t i = 0; i < copy->piece_count; i++) {
        const located_piece piece = locate_piece(copy, i);
        bool is_read_bad = piece.size && !piece.from.bytes;
        if (is_read_bad || (!piece.to.bytes && (piece.size || !copy->is_store))) {
            report_bad(copy, site_of(copy, !is_read_bad, piece.size),
                       is_read_bad ? piece.from : piece.to);
            return false;
        }
    }
    return true;
}

static void report_side(const bulk_copy *copy, const located_piece *piece, bool writes,
                        const uint8_t *bytes)
{
    const sim_turn *turn = copy->turn;
    const uint32_t site = site_of(copy, writes, piece->size);
    const bool is_edge = site == copy->details->sites[TS_COPY_EDGE];
    const size_t width = is_edge ? 1 : PIECE, count = is_edge ? piece->size : 1;
    uint8_t data[TS_WARP_SIZE * PIECE];
    for (size_t i = 0; i < count; i++) {
        ts_event event = ts_sim_event_in(turn, site, writes ? &piece->to : &piece->from);
        event.offsets.base += (int64_t)i;
        memcpy(data + sim_first_lane(turn->lanes) * width, bytes + i, width);
        event.data = turn->warp->block->detail == TS_DETAIL_FULL ? data : NULL;
        sim_report(turn->machine, &event);
    }
}

static void add_pieces(const bulk_copy *copy, sim_async *work)
{
    const bool reports = sim_reports_at(copy->turn, copy->details->sites[TS_COPY_WRITE]);
    const uint64_t fill = ts_tensor_fill(&copy->map);
    for (uint64_t i = 0; i < copy->piece_count; i++) {
        const located_piece at = locate_piece(copy, i);
        if (!at.to.bytes)
            continue;
        sim_piece piece = {at.to.bytes, at.from.bytes, (uint8_t)(copy->is_store ? PIECE : at.size),
                           (uint8_t)(copy->is_store ? at.size : PIECE)};
        for (size_t k = 0; fill && k < PIECE; k += sizeof fill)
            memcpy(piece.bytes + k, &fill, sizeof fill);
        TS_PUSH(work->pieces, piece);
        if (!reports)
            continue;
        report_side(copy, &at, false, at.from.bytes);
        ts_sim_read_piece(work, &piece);
        report_side(copy, &at, true, piece.bytes);
    }
}

static bool choose_reduction(const bulk_copy *copy, const sim_op *op, sim_async *work)
{
    static const ts_scalar scalars[] = {TS_U8,  TS_U16, TS_U32, TS_S32, TS_U64, TS_S64,
                                        TS_F16, TS_F32, TS_F32, TS_F64, TS_BF16};
    const ts_async_copy *parts = &copy->details->parts;
    ts_scalar type = parts->tensor_map ? scalars[copy->map.format] : op->mode.type;
    if (!ts_sim_set_reduction(work, parts->reduction, type, parts->destination_space))
        return ts_sim_fail(copy->turn, TS_END_FAULT, "a tensor of %s has no reduction `%s`",
                           ts_scalar_name(type), parts->reduction);
    work->mode.flags = parts->tensor_map && copy->map.format == TS_TENSOR_F32_FTZ ? SIM_FLUSH : 0;
    return true;
}

static bool issue_to_block(const bulk_copy *copy, const sim_op *op, uint64_t mbarrier, bool is_late)
{
    sim_turn *turn = copy->turn;
    const ts_async_copy *parts = &copy->details->parts;
    sim_async work = {TS_AGENT_BULK, turn->lanes,
                      .rounds_to_tf32 = copy->map.rounds_to_tf32 && !copy->is_store};
    if (parts->reduction && !choose_reduction(copy, op, &work))
        return false;
    if (is_all_good(copy))
        add_pieces(copy, &work);
    if (parts->mbarrier)
        ts_sim_aim_signal(turn, copy->details->sites[TS_COPY_SIGNAL], mbarrier,
                          (uint32_t)(copy->piece_count * PIECE), &work);
    ts_sim_add_work(turn->machine, work.pieces.count);
    ts_sim_issue(turn, work, is_late);
    return !turn->machine->has_ended;
}

static bool issue_for_lane(sim_turn turn, const sim_op *op, unsigned lane)
{
    const sim_copy_op *details = op->extension->details;
    const bool is_late = ts_sim_is_late(turn.machine, op);
    const uint32_t size = (uint32_t)sim_row_at(&turn, op->in[SIM_SIZE])->lane[lane];
    const uint32_t ranks = (uint16_t)sim_row_at(&turn, op->in[SIM_RANKS])->lane[lane];
    const uint64_t mbarrier = sim_row_at(&turn, op->in[SIM_MBARRIER])->lane[lane];
    turn.lanes = 1U << lane;
    bulk_copy copy = {&turn,
                      details,
                      sim_row_at(&turn, op->in[SIM_ADDRESS])->lane[lane],
                      sim_row_at(&turn, op->in[SIM_DESTINATION])->lane[lane],
                      size / PIECE,
                      details->parts.destination_space == TS_SPACE_GLOBAL};
    if (size % PIECE)
        return ts_sim_fail(&turn, TS_END_FAULT,
                           "a bulk copy moves %u bytes, which is no multiple of 16", size);
    if (details->parts.tensor_map && !read_tensor_map(&copy, op))
        return false;
    if (!details->parts.ranks)
        return issue_to_block(&copy, op, mbarrier, is_late);
    if (ranks >> turn.machine->cluster_size)
        return ts_sim_fail(&turn, TS_END_FAULT,
                           "the multicast mask %#x names blocks that a cluster of %u lacks", ranks,
                           turn.machine->cluster_size);
    TS_EACH_LANE (rank, ranks) {
        copy.destination = sim_in_rank(copy.destination, rank);
        if (!issue_to_block(&copy, op, sim_in_rank(mbarrier, rank), is_late))
            return false;
    }
    return true;
}

bool ts_do_bulk_copy(sim_turn *turn, const sim_op *op)
{
    TS_EACH_LANE (lane, turn->lanes)
        if (!issue_for_lane(*turn, op, lane))
            return false;
    return true;
}
