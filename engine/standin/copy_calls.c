// The calls that copy and set memory.
#include "standin/call.h"
#include "standin/copy.h"
#include "standin/device.h"
#include "standin/per_thread.h"

static cudaError_t describe_rows(operation *work, void *to, size_t to_pitch, const void *from,
                                 size_t from_pitch, size_t width, size_t height,
                                 enum cudaMemcpyKind kind)
{
    return describe_copy(
        work, &(struct cudaMemcpy3DParms){.dstPtr = {to, to_pitch, width, height},
                                          .srcPtr = {(void *)from, from_pitch, width, height},
                                          .extent = {width, height, 1},
                                          .kind = kind});
}

static cudaError_t describe_peer_box(operation *work, const struct cudaMemcpy3DPeerParms *copy)
{
    if (!copy)
        return refuse_null();
    struct cudaMemcpy3DParms plain = {
        copy->srcArray, copy->srcPos, copy->srcPtr, copy->dstArray,
        copy->dstPos,   copy->dstPtr, copy->extent, cudaMemcpyDeviceToDevice};
    return THEN(check_device(copy->srcDevice),
                THEN(check_device(copy->dstDevice), describe_copy(work, &plain)));
}

static cudaError_t describe_bytes(operation *work, struct cudaPitchedPtr to, int value,
                                  size_t width, size_t height, size_t depth)
{
    return describe_fill(work, (memory_fill){to, {width, height, depth}, (unsigned)value, 1});
}

// clang-format off
COPY_CALL(cudaMemcpy, (void *to, const void *from, size_t size, enum cudaMemcpyKind kind),
          (to, from, size, kind), describe_flat_copy(&work, to, from, size, kind))
COPY_CALL(cudaMemcpy2D, (void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind),
          (to, to_pitch, from, from_pitch, width, height, kind),
          describe_rows(&work, to, to_pitch, from, from_pitch, width, height, kind))
COPY_CALL(cudaMemcpy3D, (const struct cudaMemcpy3DParms *copy), (copy), describe_copy(&work, copy))
COPY_CALL(cudaMemcpy3DPeer, (const struct cudaMemcpy3DPeerParms *copy), (copy),
          describe_peer_box(&work, copy))
COPY_CALL(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
          (to, to_device, from, from_device, size),
          THEN(THEN(check_device(to_device), check_device(from_device)),
               describe_flat_copy(&work, to, from, size, cudaMemcpyDeviceToDevice)))
COPY_CALL(cudaMemcpyToSymbol, (const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind),
          (symbol, from, size, offset, kind),
          describe_symbol_copy(&work, symbol, from, size, offset, kind, cudaMemcpyHostToDevice))
COPY_CALL(cudaMemcpyFromSymbol, (void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind),
          (to, symbol, size, offset, kind),
          describe_symbol_copy(&work, symbol, to, size, offset, kind, cudaMemcpyDeviceToHost))

COPY_CALL(cudaMemset, (void *to, int value, size_t size), (to, value, size),
          describe_bytes(&work, (struct cudaPitchedPtr){to, size}, value, size, 1, 1))
COPY_CALL(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
          (to, pitch, value, width, height),
          describe_bytes(&work, (struct cudaPitchedPtr){to, pitch}, value, width, height, 1))
COPY_CALL(cudaMemset3D, (struct cudaPitchedPtr to, int value, struct cudaExtent extent),
          (to, value, extent),
          describe_bytes(&work, to, value, extent.width, extent.height, extent.depth))
// clang-format on
