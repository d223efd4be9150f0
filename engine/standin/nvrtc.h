// NVRTC runs for real, but with debug information, and gives PTX in place of machine code.
#ifndef TILESTEP_STANDIN_NVRTC_H
#define TILESTEP_STANDIN_NVRTC_H

#include "ptx/module.h"

// The texts from which NVRTC made this PTX, if it did.
const ts_source *nvrtc_sources_of(const char *ptx, size_t *count);

#endif
