// CUDA arrays, which lie row after row in an allocation of their own.
#ifndef TILESTEP_STANDIN_ARRAYS_H
#define TILESTEP_STANDIN_ARRAYS_H

#include <cuda_runtime_api.h>

struct cudaArray {
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent; // in elements, as given: a missing dimension is 0
    unsigned flags;
    char *data;
};

static inline size_t element_bytes(struct cudaChannelFormatDesc format)
{
    return (size_t)(format.x + format.y + format.z + format.w) / 8;
}

cudaError_t check_format(struct cudaChannelFormatDesc format);
// NULL, and refused, if it is no mipmapped array.
const cudaArray_t *mipmap_levels(cudaMipmappedArray_const_t mipmap, size_t *count);
cudaError_t check_array(cudaArray_const_t array);

#endif
