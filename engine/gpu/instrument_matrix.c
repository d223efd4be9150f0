// Puts probes around the tensor cores' instructions.
#include "gpu/rewriter.h"
#include "probe/protocol.h"
#include "ptx/matrix.h"

uint32_t ts_registers_needed(const ts_module *module, const ts_function *function)
{
    enum {
        BESIDE_ACCUMULATOR = 40,
        REGISTER_GRAIN = 8,
        MOST_REGISTERS = 248,
        BLOCK_REGISTERS = 65536
    };
    uint32_t needed = TS_USUAL_REGISTERS;
    bool has_wgmma = false;
    for (uint32_t i = function->first; i < function->end; i++) {
        const ts_instruction *instruction = &module->instructions[i];
        has_wgmma |= ts_has_modifier(instruction, "mma_async");
        if (ts_has_modifier(instruction, "mma_async") && instruction->operand_count)
            needed = TS_MAX(needed, instruction->operands[0].count + BESIDE_ACCUMULATOR);
    }
    // Several accumulators may be in flight, so where the block's size is known it gets all it can.
    uint64_t threads = ts_round_up(function->max_threads, 4 * TS_WARP_SIZE);
    if (has_wgmma && threads)
        needed =
            TS_MAX(needed, TS_MIN((uint32_t)MOST_REGISTERS, (uint32_t)(BLOCK_REGISTERS / threads) /
                                                                REGISTER_GRAIN * REGISTER_GRAIN));
    return (uint32_t)ts_round_up(needed, REGISTER_GRAIN);
}

void ts_emit_matrix_stride(ts_rewriter *rewriter, const ts_matrix_instruction *matrix)
{
    uint32_t bits = ts_element_bits(matrix->d.type);
    if (matrix->stride)
        ts_emit(rewriter, "mul.lo.s32 %%ts_word, %.*s, %u; shr.s32 %%ts_word, %%ts_word, 3;\n",
                TS_TEXT(rewriter, matrix->stride->span), bits);
    else
        ts_emit(rewriter, "mov.b32 %%ts_word, %u;\n", matrix->line_length * bits / 8);
}

void ts_emit_matrix_shape(ts_rewriter *rewriter, const ts_matrix_instruction *matrix)
{
    uint32_t line_bytes = matrix->line_length * ts_element_bits(matrix->d.type) / 8;
    ts_emit(rewriter, ", %u, %u, %%ts_word, %u, %u);\n", matrix->piece_count,
            matrix->is_wmma ? line_bytes : 0, matrix->address_align, matrix->stride_align);
}

// The address, the base and the stride are in their scratch registers.
static void emit_pieces(ts_rewriter *rewriter, const ts_site *site,
                        const ts_matrix_instruction *matrix, uint32_t flags)
{
    ts_emit(rewriter, "call (%%ts_token), __tilestep_matrix, (%u, %u, %%ts_address, %%ts_base",
            ts_site_number(rewriter, site), flags | site->width | PROBE_PIECE);
    ts_emit_matrix_shape(rewriter, matrix);
}

// One bad piece skips the whole instruction. A store is logged once its values are in memory.
static void emit_transfer(ts_rewriter *rewriter, const ts_site *site,
                          const ts_matrix_instruction *matrix)
{
    bool stores = matrix->kind == TS_MATRIX_STORE;
    uint32_t skip = rewriter->label_count++;
    ts_emit_address(rewriter, site);
    ts_emit_base(rewriter, site);
    ts_emit_matrix_stride(rewriter, matrix);
    emit_pieces(rewriter, site, matrix,
                stores                                       ? PROBE_WRITES | PROBE_UNLOGGED
                : rewriter->options.detail == TS_DETAIL_FULL ? PROBE_VALUES
                                                             : 0);
    ts_emit(rewriter, "setp.ne.u32 %%ts_ok, %%ts_token, 0;\n");
    for (uint32_t i = 0; !stores && i < matrix->d.register_count; i++)
        ts_emit_zero(rewriter, site, &matrix->d.registers[i]);
    ts_emit(rewriter, "@!%%ts_ok bra $ts_%u;\n" TS_GATHER_WARP, skip);
    ts_emit_unchanged(rewriter, ts_site_instruction(rewriter, site));
    if (stores) {
        ts_emit(rewriter, TS_GATHER_WARP);
        emit_pieces(rewriter, site, matrix, PROBE_WRITES | PROBE_VALUES);
    }
    ts_emit(rewriter, "$ts_%u:\n", skip);
}

void ts_emit_matrix(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = ts_site_instruction(rewriter, site);
    ts_matrix_instruction matrix;
    ts_matrix_decode(instruction, &matrix);
    ts_emit(rewriter, "call __tilestep_warp, (%u, 0xffffffff, 0, 0, 0);\n" TS_GATHER_WARP,
            ts_site_number(rewriter, site));
    if (matrix.kind == TS_MATRIX_LOAD || matrix.kind == TS_MATRIX_STORE) {
        emit_transfer(rewriter, site + 1, &matrix);
        return;
    }
    // The host works out from wgmma's descriptors what they cover.
    for (const ts_site *load = site + 1; load < ts_own_sites_end(rewriter->module, site); load++) {
        ts_emit_operand_bits(rewriter, load, load->address);
        ts_emit(rewriter, "call __tilestep_note, (%u, 2, %%ts_bits);\n" TS_GATHER_WARP,
                ts_site_number(rewriter, load));
    }
    ts_emit_unchanged(rewriter, instruction);
}
