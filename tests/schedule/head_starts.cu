// Races whose harm is not a different value.
#include <cooperative_groups.h>

using cooperative_groups::this_cluster;

__global__ void __cluster_dims__(2, 1, 1) leaves_early(int *out)
{
    __shared__ int own;
    own = 7;
    this_cluster().sync();
    if (blockIdx.x == 1)
        *out = *this_cluster().map_shared_rank(&own, 0);
}

__global__ void __cluster_dims__(2, 1, 1) comes_late(int *out)
{
    __shared__ int own;
    if (blockIdx.x == 0)
        *this_cluster().map_shared_rank(&own, 1) = 7;
    this_cluster().sync();
    if (blockIdx.x == 1)
        *out = own;
}

// Only with no update lost does a thread leave the loop early, and then without the others.
__global__ void counts_rounds(int *out)
{
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    for (int round = 0; round < 3 && count < 2 * blockDim.x; round++) {
        out[threadIdx.x] = 1;
        __syncthreads();
        count++;
    }
}
