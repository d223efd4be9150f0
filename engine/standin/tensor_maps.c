// The driver's call that describes a tensor for bulk copies.
#include <cuda.h>
#include <string.h>

#include "event/tensor_map.h"
#include "standin/call.h"
#include "standin/process.h"

static cudaError_t encode(CUtensorMap *map, const ts_tensor_description *tensor)
{
    if (!map || !tensor->sizes || !tensor->box || !tensor->steps ||
        (tensor->rank > 1 && !tensor->strides))
        return refuse_null();
    ts_tensor_map encoded;
    const char *broken = ts_tensor_map_encode(tensor, &encoded);
    if (broken)
        return refuse(cudaErrorInvalidValue, "%s", broken);
    memcpy(map, &encoded, sizeof encoded);
    // The hardware also reads fields that only the driver knows.
    __typeof__(cuTensorMapEncodeTiled) *real = driver_function("cuTensorMapEncodeTiled");
    if (!real || !real(map, tensor->data_type, tensor->rank, as_pointer(tensor->address),
                       tensor->sizes, tensor->strides, tensor->box, tensor->steps,
                       tensor->interleave, tensor->swizzle, tensor->l2_promotion, tensor->fill))
        return cudaSuccess;
    return refuse(cudaErrorInvalidValue, "the driver does not accept this tensor");
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    ts_tensor_description tensor = {type, rank,  (uintptr_t)address, sizes,   strides,
                                    box,  steps, interleave,         swizzle, promotion,
                                    fill};
    return DRIVER_CALL(encode(map, &tensor));
}

static cudaError_t replace_address(CUtensorMap *map, uint64_t address)
{
    if (!map)
        return refuse_null();
    if (address % TS_BOX_PIECE_BYTES)
        return refuse(cudaErrorInvalidValue, "globalAddress must be a multiple of 16");
    memcpy((char *)map + offsetof(ts_tensor_map, address), &address, sizeof address);
    return cudaSuccess;
}

CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address)
{
    return DRIVER_CALL(replace_address(map, (uintptr_t)address));
}
