// Turns the tensor cores' instructions into ops.
#include "sim/tensor/forms.h"
#include "sim/tensor/fragments.h"

static void add_input(sim_decoder *decoder, const ts_matrix_instruction *matrix,
                      const ts_fragment *fragment, sim_fragment *map, sim_extension *extension)
{
    *map = ts_sim_map_fragment(matrix, fragment);
    map->first_row = extension->in_count;
    for (uint32_t i = 0; i < fragment->register_count; i++)
        extension->in[extension->in_count++] = ts_sim_source(decoder, &fragment->registers[i]);
}

static sim_extension map_registers(sim_decoder *decoder, sim_matrix_op *details)
{
    const ts_matrix_instruction *matrix = &details->matrix;
    const ts_fragment *d = &matrix->d;
    uint32_t most = d->register_count + matrix->a.register_count + matrix->b.register_count +
                    matrix->c.register_count;
    sim_extension extension = {.in = ts_arena_alloc(&decoder->code->arena, most, sizeof(sim_ref)),
                               .details = details};
    if (matrix->kind == TS_MATRIX_STORE) {
        add_input(decoder, matrix, d, &details->d, &extension);
        return extension;
    }
    add_input(decoder, matrix, &matrix->a, &details->a, &extension);
    add_input(decoder, matrix, &matrix->b, &details->b, &extension);
    add_input(decoder, matrix, &matrix->c, &details->c, &extension);
    details->d = ts_sim_map_fragment(matrix, d);
    extension.out = ts_arena_alloc(&decoder->code->arena, d->register_count, sizeof(sim_ref));
    for (uint32_t i = 0; i < d->register_count; i++)
        extension.out[extension.out_count++] = ts_sim_destination(decoder, &d->registers[i]);
    return extension;
}

static sim_ref source_or(sim_decoder *decoder, const ts_operand *operand, uint64_t otherwise)
{
    return operand ? ts_sim_source(decoder, operand) : ts_sim_number(decoder, otherwise);
}

static bool do_matrix(sim_turn *turn, const sim_op *op)
{
    if (sim_reports(turn, op)) {
        uint8_t members[TS_WARP_SIZE * sizeof(uint32_t)];
        ts_event event = sim_event(turn, op, TS_EVENT_WARP);
        event.data = memset(members, 0xff, sizeof members);
        event.offsets = (ts_offsets){.inner = 1, .split = TS_LANE_BITS};
        if (!sim_report(turn->machine, &event))
            return false;
    }
    return ((const sim_matrix_op *)op->extension->details)->work(turn, op);
}

void ts_decode_matrix(sim_decoder *decoder)
{
    static sim_action *const actions[] = {[TS_MATRIX_LOAD] = ts_do_matrix_load,
                                          [TS_MATRIX_STORE] = ts_do_matrix_store,
                                          [TS_MATRIX_MOVE] = ts_do_matrix_move,
                                          [TS_MATRIX_MULTIPLY] = ts_do_matrix_multiply,
                                          [TS_MATRIX_ASYNC_MULTIPLY] = ts_do_matrix_multiply};
    sim_matrix_op *details = ts_arena_alloc(&decoder->code->arena, 1, sizeof *details);
    ts_matrix_instruction *matrix = &details->matrix;
    const char *refusal = ts_matrix_decode(decoder->instruction, matrix);
    uint32_t accesses = !!matrix->address + !!matrix->a.descriptor + !!matrix->b.descriptor;
    if (!refusal && decoder->site_count && decoder->site_count <= accesses)
        refusal = "the recording has no sites for its accesses";
    if (refusal) {
        ts_sim_refuse(decoder, "%s", refusal);
        return;
    }
    details->work = actions[matrix->kind];
    sim_op op = {.action = do_matrix};
    if (matrix->address) {
        op.in[SIM_ADDRESS] = ts_sim_generic_address(decoder, matrix->address, matrix->space);
        op.in[SIM_STRIDE] = source_or(decoder, matrix->stride, matrix->line_length);
    } else {
        op.in[SIM_A_DESCRIPTOR] = source_or(decoder, matrix->a.descriptor, 0);
        op.in[SIM_B_DESCRIPTOR] = source_or(decoder, matrix->b.descriptor, 0);
        op.in[SIM_SCALE_D] = source_or(decoder, matrix->scale_d, 1);
        op.in[SIM_METADATA] = source_or(decoder, matrix->metadata, 0);
    }
    ts_sim_emit_warp_wide(decoder, op, map_registers(decoder, details));
}

void ts_decode_fp8(sim_decoder *decoder)
{
    decoder->mode.variant =
        ts_has_modifier(decoder->instruction, "e4m3x2") ? TS_ELEMENT_E4M3 : TS_ELEMENT_E5M2;
    if (decoder->form->compute == ts_op_floats_to_fp8)
        ts_decode_binary(decoder);
    else
        ts_decode_unary(decoder);
}
