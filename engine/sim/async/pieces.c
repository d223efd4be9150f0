// Moves the pieces of a copy, or combines them with what is there.
#include "sim/async/async.h"
#include "sim/computations.h"
#include "sim/formats.h"

bool ts_sim_set_reduction(sim_async *work, const char *operation, ts_scalar type, ts_space space)
{
    static const struct {
        const char *name;
        sim_compute *of_integers, *of_floats;
    } reductions[] = {
        {"add", ts_op_add, ts_op_float_add},
        {"min", ts_op_minimum, ts_op_float_minimum},
        {"max", ts_op_maximum, ts_op_float_maximum},
        {"inc", ts_op_increment},
        {"dec", ts_op_decrement},
        {"and", ts_op_and},
        {"or", ts_op_or},
        {"xor", ts_op_xor},
    };
    if (!type || type == TS_PRED || type == TS_B128)
        return false;
    bool is_float = ts_scalar_kind(type) == TS_TYPE_FLOAT || type == TS_BF16;
    sim_op op = {.mode = ts_sim_mode(type)};
    for (size_t i = 0; i < TS_COUNT(reductions); i++)
        if (strcmp(reductions[i].name, operation) == 0)
            op.compute = is_float ? reductions[i].of_floats : reductions[i].of_integers;
    if (!op.compute)
        return false;
    op = ts_sim_atomic_in(space, &op);
    work->reduce = op.compute;
    work->mode = op.mode;
    return true;
}

static void round_to_tf32(sim_piece *piece)
{
    const sim_mode mode = ts_sim_mode(TS_F32);
    const uint32_t lanes = (uint32_t)sim_low_bits(piece->read_size / sizeof(float));
    sim_row values = {0};
    TS_EACH_LANE (lane, lanes)
        memcpy(&values.lane[lane], piece->bytes + lane * sizeof(float), sizeof(float));
    ts_op_to_tf32(&mode, &values, &values, &values, &values, lanes);
    TS_EACH_LANE (lane, lanes)
        memcpy(piece->bytes + lane * sizeof(float), &values.lane[lane], sizeof(float));
}

void ts_sim_read_piece(const sim_async *work, sim_piece *piece)
{
    if (!piece->from)
        return;
    memcpy(piece->bytes, piece->from, piece->read_size);
    piece->from = NULL;
    if (work->rounds_to_tf32)
        round_to_tf32(piece);
}

static void reduce_piece(const sim_async *work, const sim_piece *piece)
{
    const size_t size = work->mode.bits / 8;
    const uint32_t lanes = (uint32_t)sim_low_bits(piece->write_size / size);
    sim_row totals = {0}, values = {0};
    TS_EACH_LANE (lane, lanes) {
        sim_copy(&totals.lane[lane], piece->to + lane * size, size);
        sim_copy(&values.lane[lane], piece->bytes + lane * size, size);
    }
    work->reduce(&work->mode, &totals, &totals, &values, &values, lanes);
    TS_EACH_LANE (lane, lanes)
        sim_copy(piece->to + lane * size, &totals.lane[lane], size);
}

// A late bulk copy also misses the writes that no proxy fence has followed.
void ts_sim_move_pieces(sim_machine *machine, sim_async *work)
{
    for (size_t i = 0; i < work->pieces.count; i++) {
        sim_piece *piece = &work->pieces.items[i];
        uint8_t seen[TS_BULK_PIECE_BYTES];
        if (machine->weak && piece->from && work->is_late && work->agent == TS_AGENT_BULK) {
            ts_weak_read_through_proxy(machine, piece->from, piece->read_size,
                                       memcpy(seen, piece->from, piece->read_size));
            piece->from = seen;
        }
        ts_sim_read_piece(work, piece);
        if (machine->weak)
            ts_weak_forget(machine, piece->to, piece->write_size);
        if (work->reduce)
            reduce_piece(work, piece);
        else
            memcpy(piece->to, piece->bytes, piece->write_size);
    }
}
