// What a kernel does before its cudaGridDependencySynchronize.
#ifndef TILESTEP_PTX_EARLY_PART_H
#define TILESTEP_PTX_EARLY_PART_H

#include "ptx/module.h"

// No path leads from a wait to an instruction of the kernel's before this one.
uint32_t ts_end_of_early_part(const ts_module *module, uint32_t kernel);
bool ts_may_touch_global_early(const ts_module *module, uint32_t kernel);

#endif
