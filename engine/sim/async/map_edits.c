// Tensor maps that a kernel changes in memory: tensormap.replace and tensormap.cp_fenceproxy.
#include "event/tensor_map.h"
#include "sim/async/async.h"
#include "sim/async/forms.h"

typedef enum map_field {
    ADDRESS,
    RANK,
    ELEMENT_TYPE,
    INTERLEAVE,
    SWIZZLE,
    FILL,
    // These belong to one axis.
    BOX,
    SIZE,
    STRIDE,
    STEP,
} map_field;

static const char *const field_names[] = {
    "global_address", "rank",    "elemtype",   "interleave_layout", "swizzle_mode",
    "fill_mode",      "box_dim", "global_dim", "global_stride",     "element_stride"};

enum { FIRST_TF32_TYPE = 11 };

static void replace(ts_tensor_map *map, map_field field, uint32_t axis, uint64_t value)
{
    switch (field) {
    case ADDRESS:
        map->address = value;
        break;
    case RANK:
        map->last_axis = value;
        break;
    case ELEMENT_TYPE:
        map->rounds_to_tf32 = value >= FIRST_TF32_TYPE;
        map->format = map->rounds_to_tf32 ? TS_TENSOR_F32 + value - FIRST_TF32_TYPE : value;
        break;
    case INTERLEAVE:
        map->interleave = value;
        break;
    case SWIZZLE:
        map->swizzle = value;
        break;
    case FILL:
        map->fills_with_nan = value;
        break;
    case BOX:
        map->last_in_box[axis] = (uint8_t)(value - 1);
        break;
    case SIZE:
        map->last_index[axis] = (uint32_t)(value - 1);
        break;
    case STRIDE:
        ts_tensor_set_stride(map, axis + 1, value);
        break;
    case STEP:
        ts_tensor_set_step(map, axis, (uint32_t)value);
        break;
    }
}

// Ends the launch and returns NULL if there is no room for a map there.
static uint8_t *map_at(sim_turn *turn, const sim_op *op, uint32_t input, unsigned lane)
{
    const uint64_t address = sim_row_at(turn, op->in[input])->lane[lane];
    const sim_access access = {.site = TS_NONE,
                               .width = sizeof(ts_tensor_map),
                               .alignment = TS_TENSOR_MAP_ALIGNMENT,
                               .space = sim_space_of(address) == TS_SPACE_SHARED ? TS_SPACE_SHARED
                                                                                 : TS_SPACE_GLOBAL};
    // No event would tell the other parts of a launch of this access.
    bool is_hidden = turn->machine->undo_log && access.space == TS_SPACE_GLOBAL;
    uint8_t *bytes = is_hidden ? NULL : ts_sim_place(turn, &access, address).bytes;
    if (!bytes)
        ts_sim_fail(turn, TS_END_FAULT, "a tensor map is misaligned or out of bounds");
    turn->machine->epoch++;
    return bytes;
}

// The variant is the field, and the offset its axis.
static bool do_replace(sim_turn *turn, const sim_op *op)
{
    TS_EACH_LANE (lane, turn->lanes) {
        uint8_t *bytes = map_at(turn, op, SIM_ADDRESS, lane);
        if (!bytes)
            return false;
        ts_tensor_map map;
        memcpy(&map, bytes, sizeof map);
        replace(&map, op->mode.variant, (uint32_t)op->offset,
                sim_row_at(turn, op->in[SIM_VALUES])->lane[lane] & op->mode.mask);
        memcpy(bytes, &map, sizeof map);
    }
    return true;
}

void ts_decode_replace(sim_decoder *decoder)
{
    map_field field = 0;
    while (field < TS_COUNT(field_names) &&
           !ts_has_modifier(decoder->instruction, field_names[field]))
        field++;
    const uint32_t has_axis = field >= BOX;
    if (field == TS_COUNT(field_names))
        ts_sim_refuse(decoder, "sm_90's tensor maps have no such field");
    if (!ts_sim_expect_operands(decoder, 2 + has_axis, 2 + has_axis))
        return;
    sim_op op = {.action = do_replace,
                 .offset = has_axis ? (uint64_t)decoder->operands[1].value : 0};
    if (op.offset >= TS_MAX_TENSOR_RANK - (field == STRIDE ? 1U : 0U))
        ts_sim_refuse(decoder, "a tensor has no such axis");
    decoder->mode.variant = field;
    op.in[SIM_ADDRESS] = ts_sim_generic_address(
        decoder, decoder->operands,
        strstr(decoder->instruction->name, ".shared") ? TS_SPACE_SHARED : TS_SPACE_GENERIC);
    op.in[SIM_VALUES] = ts_sim_source(decoder, &decoder->operands[1 + has_axis]);
    ts_sim_emit(decoder, op);
}

static bool do_map_copy(sim_turn *turn, const sim_op *op)
{
    const uint8_t *from = map_at(turn, op, SIM_ADDRESS, sim_first_lane(turn->lanes));
    uint8_t *to = map_at(turn, op, SIM_DESTINATION, sim_first_lane(turn->lanes));
    if (from && to)
        memmove(to, from, sizeof(ts_tensor_map));
    return from && to;
}

void ts_decode_map_copy(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 3, 3))
        return;
    sim_op op = {.action = do_map_copy};
    op.in[SIM_DESTINATION] = ts_sim_generic_address(decoder, decoder->operands, TS_SPACE_GLOBAL);
    op.in[SIM_ADDRESS] = ts_sim_generic_address(decoder, &decoder->operands[1], TS_SPACE_SHARED);
    decoder->site = TS_NONE;
    ts_sim_emit_warp_wide(decoder, op, (sim_extension){0});
}
