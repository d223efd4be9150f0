// What an instruction does that a run reports: an access, a barrier, a printf and so on.
#ifndef TILESTEP_PTX_OPERATION_H
#define TILESTEP_PTX_OPERATION_H

#include "ptx/module.h"

// Fills in the site's kind and the fields of that kind, short of an access's base variable.
// Returns false for an instruction that does nothing of the sort. Any call is a TS_EVENT_CALL
// unless it is to printf or assert.
bool ts_describe_operation(const ts_module *module, const ts_instruction *instruction,
                           ts_site *site);

static inline bool ts_is_access(ts_event_kind kind)
{
    return kind == TS_EVENT_LOAD || kind == TS_EVENT_STORE || kind == TS_EVENT_ATOMIC;
}

#endif
