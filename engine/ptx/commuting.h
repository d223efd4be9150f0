// Atomics whose order among themselves cannot matter.
#ifndef TILESTEP_PTX_COMMUTING_H
#define TILESTEP_PTX_COMMUTING_H

#include "ptx/module.h"

// Nonzero for a relaxed integer atomic, such as a histogram's, whose operation commutes and whose
// result nothing in that kernel reads. Two with the same number commute, if their scopes cover each
// other. It goes through the whole module, so callers keep the answer.
uint32_t ts_commuting_class(const ts_module *module, uint32_t kernel, const ts_site *site);

#endif
