// How many of a kernel's blocks fit on a multiprocessor.
#ifndef TILESTEP_STANDIN_OCCUPANCY_H
#define TILESTEP_STANDIN_OCCUPANCY_H

#include "standin/modules.h"

int resident_blocks(const kernel *launched, int block_threads, size_t dynamic_shared);

#endif
