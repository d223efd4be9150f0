// Which branches of #if the compiler skipped.
#ifndef TILESTEP_PTX_INACTIVE_LINES_H
#define TILESTEP_PTX_INACTIVE_LINES_H

#include "ptx/module.h"

// A flag for each line of a source, counted from 1, to be freed. A recording does not keep the
// compiler's macros, so this goes by what the program has of each branch; in doubt it says false.
bool *ts_inactive_lines(const ts_module *module, uint32_t source);

#endif
