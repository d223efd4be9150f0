#include "standin/arrays.h"

#include <stdlib.h>

#include "standin/agents.h"
#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/capture.h"
#include "standin/handles.h"
#include "standin/observer.h"
#include "standin/process.h"

struct cudaMipmappedArray {
    TS_VECTOR(cudaArray_t) levels;
};

static handle_set live_arrays = {"array", cudaErrorInvalidResourceHandle};
static handle_set live_mipmaps = {"mipmapped array", cudaErrorInvalidResourceHandle};

cudaError_t check_array(cudaArray_const_t array)
{
    return check_handle(&live_arrays, array);
}

cudaError_t check_format(struct cudaChannelFormatDesc format)
{
    if (format.f > cudaChannelFormatKindNone)
        stop_at_uncovered("uses a packed or compressed channel format");
    bool is_even = (format.y == format.x || !(format.y | format.z)) && format.z == format.w &&
                   (!format.z || format.z == format.x);
    bool is_sized = format.x == 32 || format.x == 16 ||
                    (format.x == 8 && format.f != cudaChannelFormatKindFloat);
    if (is_even && is_sized && format.f != cudaChannelFormatKindNone)
        return cudaSuccess;
    return refuse(cudaErrorInvalidChannelDescriptor,
                  "an element must have 1, 2 or 4 equal channels of 8, 16 or 32 bits");
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static cudaError_t create_array(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                                struct cudaExtent extent, unsigned flags)
{
    cudaError_t status =
        THEN(THEN(check_given(array && format), check_unsafe_call()), check_format(*format));
    if (status)
        return status;
    if (!extent.width)
        return refuse(cudaErrorInvalidValue, "an array cannot be 0 elements wide");
    size_t size = element_bytes(*format);
    if (__builtin_mul_overflow(size, extent.width, &size) ||
        __builtin_mul_overflow(size, TS_MAX(extent.height, 1U), &size) ||
        __builtin_mul_overflow(size, TS_MAX(extent.depth, 1U), &size))
        size = SIZE_MAX;
    void *data;
    status = allocate(&data, size, MEMORY_ARRAY, 0);
    if (!status)
        *array = create_handle(&live_arrays, &(struct cudaArray){*format, extent, flags, data},
                               sizeof **array);
    return status;
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                              struct cudaExtent extent, unsigned flags)
{
    return CUDA_CALL(create_array(array, format, extent, flags));
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                            size_t width, size_t height, unsigned flags)
{
    return CUDA_CALL(create_array(array, format, (struct cudaExtent){width, height, 0}, flags));
}

static cudaError_t free_array(cudaArray_t array)
{
    allocation *memory = allocation_at(array->data); // gone if the device has been reset
    if (memory) {
        host_waits_for_device(memory->device);
        remove_allocation(allocation_at(array->data));
    }
    destroy_handle(&live_arrays, array);
    return cudaSuccess;
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    return CUDA_CALL(
        array ? THEN(check_array(array), THEN(reveal_device_results(), free_array(array)))
              : cudaSuccess);
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array)
{
    return CUDA_CALL(THEN(check_array(array), ANSWER(format, array->format)));
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                             unsigned *flags, cudaArray_t array)
{
    return CUDA_CALL(
        THEN(check_array(array), (OFFER(format, array->format), OFFER(extent, array->extent),
                                  OFFER(flags, array->flags), cudaSuccess)));
}

static size_t halved(size_t size)
{
    return size > 1 ? size / 2 : size;
}

static cudaError_t create_mipmap(cudaMipmappedArray_t *mipmap,
                                 const struct cudaChannelFormatDesc *format,
                                 struct cudaExtent extent, unsigned level_count, unsigned flags)
{
    bool has_layers = flags & (cudaArrayLayered | cudaArrayCubemap);
    struct cudaMipmappedArray fresh = {0};
    for (bool is_last = false; !is_last;) {
        cudaArray_t level = NULL;
        cudaError_t status = create_array(&level, format, extent, flags);
        if (status)
            return status;
        TS_PUSH(fresh.levels, level);
        is_last = fresh.levels.count >= level_count ||
                  (extent.width | extent.height | (has_layers ? 0 : extent.depth)) == 1;
        extent = (struct cudaExtent){halved(extent.width), halved(extent.height),
                                     has_layers ? extent.depth : halved(extent.depth)};
    }
    *mipmap = create_handle(&live_mipmaps, &fresh, sizeof fresh);
    return cudaSuccess;
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *mipmap,
                                     const struct cudaChannelFormatDesc *format,
                                     struct cudaExtent extent, unsigned level_count, unsigned flags)
{
    return CUDA_CALL(
        THEN(check_given(mipmap), create_mipmap(mipmap, format, extent, level_count, flags)));
}

const cudaArray_t *mipmap_levels(cudaMipmappedArray_const_t mipmap, size_t *count)
{
    if (check_handle(&live_mipmaps, mipmap))
        return NULL;
    *count = mipmap->levels.count;
    return mipmap->levels.items;
}

static cudaError_t give_level(cudaArray_t *array, cudaMipmappedArray_const_t mipmap, unsigned level)
{
    if (level >= mipmap->levels.count)
        return refuse(cudaErrorInvalidValue, "there is no level %u among %zu", level,
                      mipmap->levels.count);
    return ANSWER(array, mipmap->levels.items[level]);
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t *array, cudaMipmappedArray_const_t mipmap,
                                       unsigned level)
{
    return CUDA_CALL(THEN(check_handle(&live_mipmaps, mipmap), give_level(array, mipmap, level)));
}

static cudaError_t free_mipmap(cudaMipmappedArray_t mipmap)
{
    for (size_t i = 0; i < mipmap->levels.count; i++)
        if (!check_array(mipmap->levels.items[i]))
            free_array(mipmap->levels.items[i]);
    free(mipmap->levels.items);
    destroy_handle(&live_mipmaps, mipmap);
    return cudaSuccess;
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap)
{
    return CUDA_CALL(mipmap ? THEN(check_handle(&live_mipmaps, mipmap), free_mipmap(mipmap))
                            : cudaSuccess);
}
