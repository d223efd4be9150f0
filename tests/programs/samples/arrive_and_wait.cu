// cuda::barrier in shared memory compiles to mbarrier instructions, deep in its header.
#include <cuda/barrier>

__global__ void meet()
{
    __shared__ cuda::barrier<cuda::thread_scope_block> meeting;
    if (threadIdx.x == 0)
        init(&meeting, blockDim.x);
    __syncthreads();
    meeting.arrive_and_wait();
}

int main()
{
    meet<<<1, 4>>>();
    return cudaDeviceSynchronize();
}
