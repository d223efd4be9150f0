// Holds a stream's work back in the order TS_ORDER_SLOW, to show what a missing wait leads to. All
// that has to follow such work is held behind it, and any call that may wait lets all of it go.
#ifndef TILESTEP_STANDIN_SLOW_WORK_H
#define TILESTEP_STANDIN_SLOW_WORK_H

#include "standin/operation.h"

bool hold_back(cudaStream_t stream, const operation *work); // false if it is to be performed now
bool is_slow(const operation *work); // it is of that line, or has a node that is
void release_slow_work_for_call(const char *name);
void release_slow_work_for_stream(cudaStream_t stream);

#endif
