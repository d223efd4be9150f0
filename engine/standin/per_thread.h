// The names that calls get under `--default-stream per-thread`, where stream 0 is the thread's own.
#ifndef TILESTEP_STANDIN_PER_THREAD_H
#define TILESTEP_STANDIN_PER_THREAD_H

#include "standin/copy.h"
#include "standin/streams.h"

#define PER_THREAD(name, suffix, parameters, arguments)                                            \
    cudaError_t name##suffix parameters                                                            \
    {                                                                                              \
        default_is_per_thread = true;                                                              \
        cudaError_t outcome = name arguments;                                                      \
        default_is_per_thread = false;                                                             \
        return outcome;                                                                            \
    }
#define SPREAD(...) __VA_ARGS__

// A copy in its blocking and its Async form, and under these names. The last argument
// fills in `work`.
#define COPY_CALL(name, parameters, arguments, ...)                                                \
    cudaError_t name parameters                                                                    \
    {                                                                                              \
        return SUBMIT_BLOCKING(__VA_ARGS__);                                                       \
    }                                                                                              \
    cudaError_t name##Async(SPREAD parameters, cudaStream_t stream)                                \
    {                                                                                              \
        return SUBMIT(stream, (__VA_ARGS__));                                                      \
    }                                                                                              \
    PER_THREAD(name, _ptds, parameters, arguments)                                                 \
    PER_THREAD(name##Async, _ptsz, (SPREAD parameters, cudaStream_t stream),                       \
               (SPREAD arguments, stream))

#endif
