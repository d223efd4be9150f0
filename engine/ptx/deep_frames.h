// A -G build keeps every temporary of every inlined call on the stack. For CuTe that is hundreds of
// KiB a thread: its code takes the driver many minutes, and the stacks of all threads fit no GPU.
#ifndef TILESTEP_PTX_DEEP_FRAMES_H
#define TILESTEP_PTX_DEEP_FRAMES_H

#include "base/base.h"

bool ts_is_too_deep_for_gpu(const char *ptx);

#endif
