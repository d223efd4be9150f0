// Texture and surface objects. Each is the address of its descriptor on the device.
#include <string.h>

#include "standin/allocations.h"
#include "standin/arrays.h"
#include "standin/call.h"
#include "standin/texture_descriptor.h"

typedef struct texture_object {
    uint64_t address;
    struct cudaResourceDesc resource;
    struct cudaTextureDesc sampling;
} texture_object;

static TS_VECTOR(texture_object) objects;

static void add_level(texture_descriptor *described, void *data,
                      struct cudaChannelFormatDesc format, struct cudaExtent extent, size_t pitch)
{
    described->channel_bytes = format.x / 8;
    described->channels = format.x ? (int)element_bytes(format) * 8 / format.x : 0;
    described->channel_kind = (int)format.f;
    described->levels[described->level_count++] = (texture_level){
        data,
        {(int)extent.width, (int)TS_MAX(extent.height, 1U), (int)TS_MAX(extent.depth, 1U)},
        (int)(pitch ? pitch : extent.width * element_bytes(format))};
}

static cudaError_t add_array(texture_descriptor *described, cudaArray_const_t array)
{
    cudaError_t status = check_array(array);
    if (!status && described->level_count < MOST_LEVELS)
        add_level(described, array->data, array->format, array->extent, 0);
    return status;
}

static cudaError_t add_memory(texture_descriptor *described, void *data,
                              struct cudaChannelFormatDesc format, struct cudaExtent extent,
                              size_t pitch)
{
    if (!allocation_at(data))
        return refuse(cudaErrorInvalidValue, "the texture's memory is not the device's");
    add_level(described, data, format, extent, pitch);
    return check_format(format);
}

static cudaError_t add_resource(texture_descriptor *described,
                                const struct cudaResourceDesc *resource)
{
    size_t count = 0;
    const cudaArray_t *levels;
    switch (resource->resType) {
    case cudaResourceTypeArray:
        return add_array(described, resource->res.array.array);
    case cudaResourceTypeMipmappedArray:
        levels = mipmap_levels(resource->res.mipmap.mipmap, &count);
        for (size_t i = 0; levels && i < count; i++)
            add_array(described, levels[i]);
        return levels ? cudaSuccess : cudaErrorInvalidResourceHandle;
    case cudaResourceTypeLinear: // whatever the sampling says, it reads as zeros outside
        *described = (texture_descriptor){.address_modes = {cudaAddressModeBorder},
                                          .normalizes_values = described->normalizes_values};
        count =
            resource->res.linear.sizeInBytes / TS_MAX(element_bytes(resource->res.linear.desc), 1U);
        return add_memory(described, resource->res.linear.devPtr, resource->res.linear.desc,
                          (struct cudaExtent){count}, 0);
    case cudaResourceTypePitch2D:
        return add_memory(
            described, resource->res.pitch2D.devPtr, resource->res.pitch2D.desc,
            (struct cudaExtent){resource->res.pitch2D.width, resource->res.pitch2D.height},
            resource->res.pitch2D.pitchInBytes);
    default:
        return refuse(cudaErrorInvalidValue, "%d is no cudaResourceType", resource->resType);
    }
}

static cudaError_t check_sampling(const texture_descriptor *described)
{
    bool has_integers = described->channel_kind != cudaChannelFormatKindFloat;
    if (described->normalizes_values && described->channel_bytes == sizeof(int))
        return refuse(cudaErrorInvalidNormSetting,
                      "only 8-bit and 16-bit integers can be normalized");
    if (described->is_filtered && has_integers && !described->normalizes_values)
        return refuse(cudaErrorInvalidFilterSetting, "only what is read as floats can be filtered");
    return cudaSuccess;
}

static cudaError_t create_object(unsigned long long *handle,
                                 const struct cudaResourceDesc *resource,
                                 const struct cudaTextureDesc *how, const char *name)
{
    if (!handle || !resource || !how)
        return refuse_null();
    texture_descriptor described = {
        .address_modes = {how->addressMode[0], how->addressMode[1], how->addressMode[2]},
        .is_filtered = how->filterMode,
        .filters_levels = how->mipmapFilterMode,
        .normalizes_values = how->readMode,
        .normalizes_coordinates = how->normalizedCoords,
        .level_bias = how->mipmapLevelBias,
        .lowest_level = how->minMipmapLevelClamp,
        .highest_level = how->maxMipmapLevelClamp};
    memcpy(described.border, how->borderColor, sizeof described.border);
    cudaError_t status = THEN(add_resource(&described, resource), check_sampling(&described));
    if (status)
        return status;
    static bool has_told;
    if (described.is_filtered && is_on_gpu() && !has_told) {
        runtime_notice("textures are filtered by tilestep's code, whose last bits may differ from "
                       "the texture unit's");
        has_told = true;
    }
    texture_object made = {0, *resource, *how};
    ts_session *session = runtime.live.session;
    ts_error error = {0};
    require(ts_session_allocate(session, sizeof described, name, 0, &made.address, &error) &&
                ts_session_write(session, made.address, &described, sizeof described, &error),
            &error);
    TS_PUSH(objects, made);
    *handle = made.address;
    return cudaSuccess;
}

static texture_object *find_object(unsigned long long handle)
{
    for (size_t i = objects.count; i--;)
        if (objects.items[i].address == handle)
            return &objects.items[i];
    refuse(cudaErrorInvalidValue, "the object was never created, or was destroyed");
    return NULL;
}

static cudaError_t destroy_object(unsigned long long handle)
{
    texture_object *found = handle ? find_object(handle) : NULL;
    ts_error error = {0};
    if (!found)
        return handle ? cudaErrorInvalidValue : cudaSuccess;
    require(ts_session_free(runtime.live.session, handle, &error), &error);
    *found = objects.items[--objects.count];
    return cudaSuccess;
}

#define TELL(handle, pointer, field)                                                               \
    CUDA_CALL(find_object(handle) ? ANSWER(pointer, find_object(handle)->field)                    \
                                  : cudaErrorInvalidValue)

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *how,
                                    const struct cudaResourceViewDesc *view)
{
    return CUDA_CALL((view ? stop_at_uncovered("gives a texture a resource view") : (void)0,
                      create_object(texture, resource, how, "texture")));
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                    const struct cudaResourceDesc *resource)
{
    return CUDA_CALL(create_object(surface, resource, &(struct cudaTextureDesc){0}, "surface"));
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture)
{
    return CUDA_CALL(destroy_object(texture));
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface)
{
    return CUDA_CALL(destroy_object(surface));
}

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *resource,
                                             cudaTextureObject_t texture)
{
    return TELL(texture, resource, resource);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *resource,
                                             cudaSurfaceObject_t surface)
{
    return TELL(surface, resource, resource);
}

cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *how,
                                            cudaTextureObject_t texture)
{
    return TELL(texture, how, sampling);
}
