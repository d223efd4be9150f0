// Events: each holds the clock of its stream as it was when the event was last recorded.
#ifndef TILESTEP_STANDIN_EVENTS_H
#define TILESTEP_STANDIN_EVENTS_H

#include "standin/operation.h"

cudaError_t describe_event(operation *work, enum cudaGraphNodeType type, cudaEvent_t event);
cudaError_t perform_event(const operation *work, agent *doer); // a record or a wait
cudaEvent_t new_event(unsigned flags);
cudaError_t check_interprocess(cudaEvent_t event);
void destroy_event(cudaEvent_t event);

// An event may be recorded again or destroyed while work that names it is queued. So such work gets
// an event of its own, which stands for one record. Work of other types is left alone.
void fix_event(operation *work);
void forget_fixed_events(void); // once nothing is queued or set aside

#endif
