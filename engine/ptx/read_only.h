// Which loads may use the cache that no write of the same launch reaches.
#ifndef TILESTEP_PTX_READ_ONLY_H
#define TILESTEP_PTX_READ_ONLY_H

#include "ptx/module.h"

// __ldg, or a load through a const __restrict__ parameter.
bool ts_is_read_only_load(const ts_module *module, const ts_site *load);

#endif
