// Host code that runs past managed or pinned memory, or uses bytes of it that nobody wrote.
#ifndef TILESTEP_STANDIN_HOST_MISUSE_H
#define TILESTEP_STANDIN_HOST_MISUSE_H

#include "standin/allocations.h"

// These run under the lock, and report once for each allocation.
void judge_access_past(const void *address, size_t size, bool writes); // any allocation's end
void report_unwritten_use(allocation *memory, const void *address);

#endif
