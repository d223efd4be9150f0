// Streams: those that a program creates, and the default ones.
#ifndef TILESTEP_STANDIN_STREAMS_H
#define TILESTEP_STANDIN_STREAMS_H

#include "standin/capture.h"

struct CUstream_st {
    uint64_t id;
    unsigned flags;
    agent *agent;
    work_clock asked; // for query_work
    capture_point captured;
};

// Set while a call that was compiled for per-thread default streams is under way.
extern _Thread_local bool default_is_per_thread;

bool is_created_stream(const void *handle);
cudaError_t check_stream(cudaStream_t stream);
#define STREAM_CALL(stream, work) CUDA_CALL(THEN(check_stream(stream), work))
cudaStream_t resolve_stream(cudaStream_t stream); // a valid handle, to one that can be followed
// What a query answers of work that ends at `clock`. `asked` is for it to keep its state in.
cudaError_t query_work(const work_clock *clock, work_clock *asked);

#endif
