// What an instruction does that a run reports: an access, a barrier, a printf and so on.
#ifndef TILESTEP_PTX_OPERATION_H
#define TILESTEP_PTX_OPERATION_H

#include "ptx/module.h"

// Fills in the kind, and the fields of that kind, of the instruction's site number `site->part`,
// short of an access's base variable. Returns false if it has no such site. Any call is a
// TS_EVENT_CALL unless it is to printf, assert, malloc or free.
bool ts_describe_operation(const ts_module *module, const ts_instruction *instruction,
                           ts_site *site);

// Whether a check can account for all that the instruction does.
bool ts_is_known_instruction(const ts_module *module, const ts_instruction *instruction);
bool ts_is_blackwell_instruction(const ts_instruction *instruction);

// What an instruction's modifiers say.
void ts_describe_ordering(const ts_instruction *instruction, ts_memory_order usual_order,
                          ts_scope usual_scope, ts_site *site);
void ts_describe_space(const ts_instruction *instruction, ts_site *site);
const char *ts_atomic_operation(const ts_instruction *instruction); // or NULL
uint32_t ts_vector_length(const ts_instruction *instruction);

static inline bool ts_is_access(ts_event_kind kind)
{
    return kind == TS_EVENT_LOAD || kind == TS_EVENT_STORE || kind == TS_EVENT_ATOMIC;
}

#endif
