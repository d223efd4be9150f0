// The driver's calls for arrays, textures and surfaces, in terms of the runtime's.
#include <cuda.h>
#include <string.h>

#include "standin/arrays.h"
#include "standin/copy.h"

static struct cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count)
{
    static const struct {
        int bits;
        enum cudaChannelFormatKind kind;
    } known[] = {[CU_AD_FORMAT_UNSIGNED_INT8] = {8, cudaChannelFormatKindUnsigned},
                 [CU_AD_FORMAT_UNSIGNED_INT16] = {16, cudaChannelFormatKindUnsigned},
                 [CU_AD_FORMAT_UNSIGNED_INT32] = {32, cudaChannelFormatKindUnsigned},
                 [CU_AD_FORMAT_SIGNED_INT8] = {8, cudaChannelFormatKindSigned},
                 [CU_AD_FORMAT_SIGNED_INT16] = {16, cudaChannelFormatKindSigned},
                 [CU_AD_FORMAT_SIGNED_INT32] = {32, cudaChannelFormatKindSigned},
                 [CU_AD_FORMAT_HALF] = {16, cudaChannelFormatKindFloat},
                 [CU_AD_FORMAT_FLOAT] = {32, cudaChannelFormatKindFloat}};
    if (format >= TS_COUNT(known)) // which the runtime's call names as not covered
        return (struct cudaChannelFormatDesc){.f = cudaChannelFormatKindNV12};
    int bits = known[format].bits;
    return (struct cudaChannelFormatDesc){count > 0 ? bits : 0, count > 1 ? bits : 0,
                                          count > 2 ? bits : 0, count > 3 ? bits : 0,
                                          known[format].kind};
}

// The flags of the two have the same values.
static cudaError_t create_array(CUarray *array, CUDA_ARRAY3D_DESCRIPTOR shape)
{
    struct cudaChannelFormatDesc format = channels_of(shape.Format, shape.NumChannels);
    return cudaMalloc3DArray((cudaArray_t *)array, &format,
                             (struct cudaExtent){shape.Width, shape.Height, shape.Depth},
                             shape.Flags);
}

#define GIVEN(pointer, call) AS_DRIVER((pointer) ? (call) : CUDA_CALL(refuse_null()))

CUresult cuArray3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return GIVEN(shape, create_array(array, *shape));
}

CUresult cuArrayCreate(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    return GIVEN(shape,
                 create_array(array, (CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0,
                                                               shape->Format, shape->NumChannels}));
}

CUresult cuArrayDestroy(CUarray array)
{
    return AS_DRIVER(cudaFreeArray((cudaArray_t)array));
}

// The driver counts an array's columns in bytes, so it goes as the memory that it is.
static cudaError_t take_side(struct cudaPitchedPtr *side, CUmemorytype type, const void *host,
                             CUdeviceptr device, CUarray handle)
{
    cudaArray_t array = (cudaArray_t)handle;
    side->ptr = type == CU_MEMORYTYPE_HOST ? (void *)host : as_pointer(device);
    if (type != CU_MEMORYTYPE_ARRAY)
        return cudaSuccess;
    return THEN(check_array(array),
                (*side = (struct cudaPitchedPtr){array->data,
                                                 array->extent.width * element_bytes(array->format),
                                                 0, TS_MAX(array->extent.height, 1U)},
                 cudaSuccess));
}

static cudaError_t describe_box(operation *work, const CUDA_MEMCPY3D *box)
{
    if (!box)
        return refuse_null();
    struct cudaMemcpy3DParms copy = {.srcPos = {box->srcXInBytes, box->srcY, box->srcZ},
                                     .srcPtr = {NULL, box->srcPitch, 0, box->srcHeight},
                                     .dstPos = {box->dstXInBytes, box->dstY, box->dstZ},
                                     .dstPtr = {NULL, box->dstPitch, 0, box->dstHeight},
                                     .extent = {box->WidthInBytes, box->Height, box->Depth},
                                     .kind = cudaMemcpyDefault};
    return THEN(THEN(take_side(&copy.srcPtr, box->srcMemoryType, box->srcHost, box->srcDevice,
                               box->srcArray),
                     take_side(&copy.dstPtr, box->dstMemoryType, box->dstHost, box->dstDevice,
                               box->dstArray)),
                describe_copy(work, &copy));
}

static cudaError_t describe_rows(operation *work, const CUDA_MEMCPY2D *rows)
{
#define SIDE(side)                                                                                 \
    .side##XInBytes = rows->side##XInBytes, .side##Y = rows->side##Y,                              \
    .side##MemoryType = rows->side##MemoryType, .side##Host = rows->side##Host,                    \
    .side##Device = rows->side##Device, .side##Array = rows->side##Array,                          \
    .side##Pitch = rows->side##Pitch
    return describe_box(work, rows ? &(CUDA_MEMCPY3D){SIDE(src), SIDE(dst),
                                                      .WidthInBytes = rows->WidthInBytes,
                                                      .Height = rows->Height, .Depth = 1}
                                   : NULL);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D *rows)
{
    return AS_DRIVER(SUBMIT_BLOCKING(describe_rows(&work, rows)));
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D *rows)
{
    return AS_DRIVER(SUBMIT_BLOCKING(describe_rows(&work, rows)));
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *rows, CUstream stream)
{
    return AS_DRIVER(SUBMIT(stream, describe_rows(&work, rows)));
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D *box)
{
    return AS_DRIVER(SUBMIT_BLOCKING(describe_box(&work, box)));
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *box, CUstream stream)
{
    return AS_DRIVER(SUBMIT(stream, describe_box(&work, box)));
}

static struct cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC *given)
{
    struct cudaResourceDesc resource = {(enum cudaResourceType)given->resType};
    if (given->resType == CU_RESOURCE_TYPE_LINEAR)
        resource.res.linear = (__typeof__(resource.res.linear)){
            as_pointer(given->res.linear.devPtr),
            channels_of(given->res.linear.format, given->res.linear.numChannels),
            given->res.linear.sizeInBytes};
    else if (given->resType == CU_RESOURCE_TYPE_PITCH2D)
        resource.res.pitch2D = (__typeof__(resource.res.pitch2D)){
            as_pointer(given->res.pitch2D.devPtr),
            channels_of(given->res.pitch2D.format, given->res.pitch2D.numChannels),
            given->res.pitch2D.width, given->res.pitch2D.height, given->res.pitch2D.pitchInBytes};
    else
        resource.res.array.array = (cudaArray_t)given->res.array.hArray;
    return resource;
}

// The driver normalises wherever that can be done, and the runtime refuses elsewhere.
static bool can_normalize(struct cudaResourceDesc resource)
{
    struct cudaChannelFormatDesc format = resource.res.linear.desc; // pitch2D's lies there too
    if (resource.resType == cudaResourceTypeArray)
        cudaGetChannelDesc(&format, resource.res.array.array);
    return format.f != cudaChannelFormatKindFloat && format.x < 32;
}

static cudaError_t create_texture(CUtexObject *texture, struct cudaResourceDesc resource,
                                  const CUDA_TEXTURE_DESC *given, const void *view)
{
    struct cudaTextureDesc how = {
        .filterMode = (enum cudaTextureFilterMode)given->filterMode,
        .readMode = given->flags & CU_TRSF_READ_AS_INTEGER || !can_normalize(resource)
                        ? cudaReadModeElementType
                        : cudaReadModeNormalizedFloat,
        .sRGB = (given->flags & CU_TRSF_SRGB) != 0,
        .normalizedCoords = (given->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
        .mipmapFilterMode = (enum cudaTextureFilterMode)given->mipmapFilterMode,
        .mipmapLevelBias = given->mipmapLevelBias,
        .minMipmapLevelClamp = given->minMipmapLevelClamp,
        .maxMipmapLevelClamp = given->maxMipmapLevelClamp};
    memcpy(how.addressMode, given->addressMode, sizeof how.addressMode);
    memcpy(how.borderColor, given->borderColor, sizeof how.borderColor);
    return cudaCreateTextureObject(texture, &resource, &how, view);
}

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *how, const CUDA_RESOURCE_VIEW_DESC *view)
{
    return GIVEN(resource && how, create_texture(texture, resource_of(resource), how, view));
}

CUresult cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource)
{
    return GIVEN(resource, cudaCreateSurfaceObject(
                               surface, (struct cudaResourceDesc[]){resource_of(resource)}));
}

CUresult cuTexObjectDestroy(CUtexObject texture)
{
    return AS_DRIVER(cudaDestroyTextureObject(texture));
}

CUresult cuSurfObjectDestroy(CUsurfObject surface)
{
    return AS_DRIVER(cudaDestroySurfaceObject(surface));
}
