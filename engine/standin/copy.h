// What copies and memsets do, and when CUDA refuses one.
#ifndef TILESTEP_STANDIN_COPY_H
#define TILESTEP_STANDIN_COPY_H

#include "standin/operation.h"

#define refuse_copy(...) refuse_as(TS_HOST_BAD_COPY, __VA_ARGS__)

cudaError_t describe_copy(operation *work, const struct cudaMemcpy3DParms *copy);
cudaError_t describe_flat_copy(operation *work, void *to, const void *from, size_t size,
                               enum cudaMemcpyKind kind);
// `host_kind` is the direction that the call takes when its other side is the host.
cudaError_t describe_symbol_copy(operation *work, const void *symbol, const void *other,
                                 size_t size, size_t offset, enum cudaMemcpyKind kind,
                                 enum cudaMemcpyKind host_kind);
cudaError_t describe_fill(operation *work, memory_fill fill);
cudaError_t describe_memset(operation *work, const struct cudaMemsetParams *set);
cudaError_t perform_copy(const operation *work, agent *doer);
cudaError_t perform_fill(const operation *work, agent *doer);

// For work of any type that has to wait its turn. A copy may take its source now, and gives the
// bytes to be freed once it is done; else NULL.
bool holds_host_until_done(const operation *work);
void *stage_source(operation *work);

// Makes what has been described the form of the call that is not Async, and passes `status` on.
static inline cudaError_t blocking(operation *work, cudaError_t status)
{
    work->blocks_host = true;
    return status;
}
#define SUBMIT_BLOCKING(...) SUBMIT(NULL, blocking(&work, __VA_ARGS__))

#endif
