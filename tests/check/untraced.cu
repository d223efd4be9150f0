// A correct kernel whose shared memory is filled by an instruction that has no site.
#include <cuda_pipeline.h>

// check: --block 32 --arg a=iota:32
__global__ void asynchronous_copy(int *a)
{
    __shared__ int box[32];
    __pipeline_memcpy_async(&box[threadIdx.x], &a[threadIdx.x], sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    a[threadIdx.x] = box[31 - threadIdx.x];
}
