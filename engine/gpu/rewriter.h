// What the instrumenter's files share: the text being written, and the probes that go into it.
#ifndef TILESTEP_GPU_REWRITER_H
#define TILESTEP_GPU_REWRITER_H

#include "gpu/instrument.h"

typedef struct ts_edit {
    ts_span replaced;
    size_t text_begin, text_end; // in the rewriter's `text`
} ts_edit;

typedef struct ts_rewriter {
    const ts_module *module;
    ts_instrument_options options;
    ts_instrumented *result;
    TS_VECTOR(ts_edit) edits;
    ts_buffer text; // what is emitted goes to the latest edit
    uint32_t label_count;
} ts_rewriter;

// Begins an edit. Edits at one place keep their order.
void ts_replace(ts_rewriter *rewriter, ts_span span);
void ts_insert_at(ts_rewriter *rewriter, uint32_t offset);
#define ts_emit(rewriter, ...) ts_buffer_printf(&(rewriter)->text, __VA_ARGS__)

// For a "%.*s": an operand or any other span, as it was written.
#define TS_TEXT(rewriter, span)                                                                    \
    (int)((span).end - (span).begin), (rewriter)->module->input.ptx + (span).begin

uint32_t ts_slot_of(ts_rewriter *rewriter, uint32_t symbol);
bool ts_site_is_on(const ts_rewriter *rewriter, const ts_site *site);

// These use the scratch registers that every instrumented function declares.
#define TS_SCRATCH_REGISTERS                                                                       \
    ".reg .pred %ts_ok; .reg .b16 %ts_half; .reg .b32 %ts_word, %ts_token; "                       \
    ".reg .b64 %ts_address, %ts_base, %ts_bits, %ts_part<4>;\n"
void ts_emit_bits(ts_rewriter *rewriter, const ts_function *function, uint32_t source_register);
// Takes the place of the instruction, less its guard.
void ts_emit_access(ts_rewriter *rewriter, const ts_site *site);

// Edits the instructions, not the declarations.
void ts_rewrite_instructions(ts_rewriter *rewriter, const ts_function *function);

#endif
