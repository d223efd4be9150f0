// cuda::atomic and the built-in atomics, in an order that barriers fix.
#include <cuda/atomic>

__global__ void atomics(const unsigned *in, unsigned *out)
{
    __shared__ unsigned total;
    __shared__ unsigned long long wide[64];
    __shared__ double real[64];
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned x = in[t];
    out += 8 * t;

    cuda::atomic_ref<unsigned, cuda::thread_scope_device> cell(out[0]);
    cell.store(x, cuda::memory_order_release);
    unsigned expected = t % 2 ? x : 0;
    out[1] = cell.compare_exchange_strong(expected, 77, cuda::memory_order_acq_rel);
    out[2] = cell.fetch_xor(t) + cell.fetch_max(100, cuda::memory_order_relaxed);
    cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_system);
    out[3] = cell.load(cuda::memory_order_acquire);
    cuda::atomic_ref<float, cuda::thread_scope_block>(*(float *)&out[4]).fetch_add(x * 0.1f);

    wide[threadIdx.x] = x;
    real[threadIdx.x] = x / 7.0;
    if (threadIdx.x == 0)
        total = 1;
    __syncthreads();
    int other = 63 - threadIdx.x;
    out[5] = atomicAdd(&wide[other], ~0ULL) + atomicExch(&wide[other], 5) + atomicInc(&out[6], 3);
    out[7] = atomicAdd(&real[other], 0.25);
    __threadfence();
    __nanosleep(10);
    for (int turn = 0; turn < 4; turn++) {
        if (threadIdx.x == turn * 17)
            out[6] = atomicAdd_block(&total, x);
        __syncthreads();
    }
}
