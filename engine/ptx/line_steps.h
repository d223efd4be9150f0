// Where a thread moves on to another source line.
#ifndef TILESTEP_PTX_LINE_STEPS_H
#define TILESTEP_PTX_LINE_STEPS_H

#include "ptx/module.h"

// A flag per instruction of the function: some path reaches it from another line, or it heads a
// loop on one line. The caller frees the array.
bool *ts_find_line_steps(const ts_module *module, const ts_function *function);

#endif
