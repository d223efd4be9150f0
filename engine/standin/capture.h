// Stream capture: work that becomes the nodes of a graph in place of running.
#ifndef TILESTEP_STANDIN_CAPTURE_H
#define TILESTEP_STANDIN_CAPTURE_H

#include "standin/graph.h"

// Where a stream or an event stands in a capture.
typedef struct capture_point {
    uint64_t capture; // its id; 0 for none
    node_list after;
} capture_point;

bool is_capturing(const capture_point *point); // false once that capture has ended
cudaError_t capture_operation(cudaStream_t stream, operation *work);
cudaError_t capture_wait(cudaStream_t stream, const capture_point *event);
void leave_capture(cudaStream_t stream); // which is being destroyed
void copy_capture_point(capture_point *point, const capture_point *other);

// Each of these fails, and spoils the capture, if the current call is one that it forbids.
cudaError_t check_not_captured(const capture_point *point, cudaError_t refusal);
cudaError_t check_legacy_use(cudaStream_t stream);
cudaError_t check_unsafe_call(void); // one that allocates or frees
cudaError_t check_device_wait(void);

#endif
