// Which variable an address derives from. An address alone cannot tell a[32] from b[0].
#ifndef TILESTEP_PTX_ADDRESS_BASE_H
#define TILESTEP_PTX_ADDRESS_BASE_H

#include "ptx/module.h"

typedef enum ts_address_base_kind {
    TS_FROM_NOTHING_YET,
    TS_FROM_FRAME,     // the very address of the frame, `symbol`
    TS_FROM_SYMBOL,    // the address of `symbol`, moved; in a frame, from its byte `anchor` on
    TS_FROM_PARAMETER, // the value of the kernel parameter `symbol`, moved
    TS_FROM_ELSEWHERE,
    TS_FROM_DISTANCE, // between addresses: adding it can lead from one variable into another
} ts_address_base_kind;

typedef struct ts_address_base {
    ts_address_base_kind kind;
    uint32_t symbol, anchor;
} ts_address_base;

// One per register of the function, true on every path. The caller frees the array.
// `arguments` is NULL, or has one for each parameter.
ts_address_base *ts_trace_registers(const ts_module *module, const ts_function *function,
                                    const ts_address_base *arguments);
bool ts_merge_base(ts_address_base *known, ts_address_base found);     // whether that changed it
void ts_keep_register_bases(ts_module *module, ts_function *function); // as its `bases`
ts_address_base ts_operand_base(const ts_module *module, const ts_function *function,
                                const ts_address_base *registers, const ts_operand *operand);

// Gives each site that has a base only by way of this call instruction of a kernel's.
typedef void ts_base_taker(void *context, uint32_t site, uint32_t symbol);
void ts_trace_call(const ts_module *module, uint32_t call, ts_base_taker *take, void *context);

// The compiler's way to start: mov.u64 %SPL, frame; cvta.local.u64 %SP, %SPL;
#define TS_PROLOGUE_LENGTH 2
bool ts_has_frame_prologue(const ts_module *module, const ts_function *function);

// The operands that an instruction writes, of which the registers matter.
const ts_operand *ts_destinations(const ts_instruction *instruction, uint32_t *count);

#endif
