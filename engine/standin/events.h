// Events: each holds the clock of its stream as it was when the event was last recorded.
#ifndef TILESTEP_STANDIN_EVENTS_H
#define TILESTEP_STANDIN_EVENTS_H

#include "standin/operation.h"

cudaError_t describe_event(operation *work, enum cudaGraphNodeType type, cudaEvent_t event);
cudaError_t perform_event(const operation *work, agent *doer); // a record or a wait

#endif
