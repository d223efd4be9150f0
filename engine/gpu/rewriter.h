// What the instrumenter's files share: the text being written, and the probes that go into it.
#ifndef TILESTEP_GPU_REWRITER_H
#define TILESTEP_GPU_REWRITER_H

#include "gpu/instrument.h"
#include "ptx/matrix.h"

typedef struct ts_edit {
    ts_span replaced;
    size_t text_begin, text_end; // in the rewriter's `text`
} ts_edit;

typedef struct ts_shared_spacing {
    uint32_t gap, unit;
    uint32_t dynamic_align; // 0 unless it needs help
} ts_shared_spacing;

typedef struct ts_rewriter {
    const ts_module *module;
    ts_instrument_options options;
    ts_instrumented *result;
    TS_VECTOR(ts_edit) edits;
    ts_buffer text; // what is emitted goes to the latest edit
    uint32_t label_count;
    ts_shared_spacing spacing;
    bool has_leaks; // a filtered kernel calls a function whose pointers may dangle
} ts_rewriter;

// Whether the assembler may optimise a -G kernel, since nobody follows its steps.
static inline bool ts_is_optimised(const ts_instrument_options *options)
{
    return options->filtered || options->detail == TS_DETAIL_OUTPUT;
}

// Begins an edit. Edits at one place keep their order.
void ts_replace(ts_rewriter *rewriter, ts_span span);
void ts_insert_at(ts_rewriter *rewriter, uint32_t offset);
#define ts_emit(rewriter, ...) ts_buffer_printf(&(rewriter)->text, __VA_ARGS__)

// For a "%.*s": an operand or any other span, as it was written.
#define TS_TEXT(rewriter, span)                                                                    \
    (int)((span).end - (span).begin), (rewriter)->module->code + (span).begin

uint32_t ts_slot_of(ts_rewriter *rewriter, uint32_t symbol);
bool ts_site_is_on(const ts_rewriter *rewriter, const ts_site *site);

static inline uint32_t ts_site_number(const ts_rewriter *rewriter, const ts_site *site)
{
    return (uint32_t)(site - rewriter->module->sites);
}

static inline const ts_instruction *ts_site_instruction(const ts_rewriter *rewriter,
                                                        const ts_site *site)
{
    return &rewriter->module->instructions[site->instruction];
}

static inline const ts_site *ts_own_sites_end(const ts_module *module, const ts_site *first)
{
    const ts_site *end = first + 1;
    while (end < module->sites + module->site_count && end->part)
        end++;
    return end;
}

// The probe can part a warp's lanes, and some instructions need them together.
#define TS_GATHER_WARP "bar.warp.sync 0xffffffff;\n"

// The rest use the scratch registers that every instrumented function declares.
#define TS_SCRATCH_REGISTERS                                                                       \
    ".reg .pred %ts_ok; .reg .b16 %ts_half; .reg .b32 %ts_word, %ts_token, %ts_trips; "            \
    ".reg .b64 %ts_address, %ts_base, %ts_bases, %ts_bits, %ts_part<4>;\n"

// In emit.c. These leave their results in the scratch register of the same name.
void ts_emit_bits(ts_rewriter *rewriter, const ts_function *function, uint32_t source_register);
void ts_emit_operand_bits(ts_rewriter *rewriter, const ts_site *site, const ts_operand *operand);
void ts_emit_address(ts_rewriter *rewriter, const ts_site *site); // generic
void ts_emit_control(ts_rewriter *rewriter); // its global address, in %ts_address
void ts_emit_base(ts_rewriter *rewriter, const ts_site *site);
// Sets %ts_ok if the access at %ts_address is aligned, and fits. The two are registers' names.
void ts_emit_bounds_test(ts_rewriter *rewriter, const ts_site *site, const char *offset,
                         const char *size);
// Clears the register, if it is one, unless %ts_ok.
void ts_emit_zero(ts_rewriter *rewriter, const ts_site *site, const ts_operand *result);
// Less its guard. The second counts single threads where the original took a warp as one.
void ts_emit_unchanged(ts_rewriter *rewriter, const ts_instruction *instruction);
void ts_emit_unaligned(ts_rewriter *rewriter, const char *opcode,
                       const ts_instruction *instruction);
void ts_emit_if_ok(ts_rewriter *rewriter, const ts_site *site); // its instruction

// Each takes the place of the instruction, less its guard, given the first of its own sites.
void ts_emit_access(ts_rewriter *rewriter, const ts_site *site);
void ts_emit_copy(ts_rewriter *rewriter, const ts_site *site);
void ts_emit_sync(ts_rewriter *rewriter, const ts_site *site);
void ts_emit_matrix(ts_rewriter *rewriter, const ts_site *site);

// Makes an access at %ts_address that has `piece_bytes`, by way of an aligned copy.
void ts_emit_in_pieces(ts_rewriter *rewriter, const ts_site *site);

// Checks an access and logs it if that comes first. %ts_ok says whether to make it.
void ts_emit_access_check(ts_rewriter *rewriter, const ts_site *site);

// Leave in %ts_word the bytes that a cp.async reads, and those between a matrix's lines.
void ts_emit_source_size(ts_rewriter *rewriter, const ts_site *read);
void ts_emit_matrix_stride(ts_rewriter *rewriter, const ts_matrix_instruction *matrix);
// Ends a call with the arguments that give a matrix's pieces.
void ts_emit_matrix_shape(ts_rewriter *rewriter, const ts_matrix_instruction *matrix);

// In instrument_shared.c. The second goes in a kernel's placement code, given the symbols it
// reaches.
void ts_rewrite_shared_variables(ts_rewriter *rewriter, uint32_t module_start);
void ts_emit_shared_padding(ts_rewriter *rewriter, const bool *reached);

// In filter/instrument.c.
void ts_emit_filtered_entry(ts_rewriter *rewriter, const ts_function *function);
void ts_emit_filtered_note(ts_rewriter *rewriter, const ts_site *site);
void ts_emit_filtered_operation(ts_rewriter *rewriter, const ts_site *site);
void ts_emit_doubt_unless_ok(ts_rewriter *rewriter, const ts_site *site);
void ts_drop_debug_information(ts_buffer *ptx);

// In filter/watches.c. The first goes before each way out of a function, and the last follows its
// load.
void ts_emit_gap_check(ts_rewriter *rewriter, const ts_function *function);
void ts_emit_filtered_slots(ts_rewriter *rewriter, const ts_function *function);
void ts_emit_filtered_watch(ts_rewriter *rewriter, const ts_site *site);
void ts_emit_filler_check(ts_rewriter *rewriter, const ts_site *load);

// More than TS_USUAL_REGISTERS only for a wide wgmma, whose registers cannot be spilled.
uint32_t ts_registers_needed(const ts_module *module, const ts_function *function);

// Edits the instructions, not the declarations.
void ts_rewrite_instructions(ts_rewriter *rewriter, const ts_function *function);

// In instrument_watches.c.
// Sends lanes below a WATCH's limit to a label, which it returns; TS_NONE if all lanes report.
uint32_t ts_open_watch(ts_rewriter *rewriter, const ts_site *site);
void ts_emit_filling(ts_rewriter *rewriter, const ts_function *function);
void ts_emit_watch_filling(ts_rewriter *rewriter, const ts_site *site); // if it is one that fills

#endif
