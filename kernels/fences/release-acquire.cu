// The flag's own accesses carry the fences.
#include <cuda/atomic>

__global__ void hand_over(int *data, int *flag, int *out)
{
    cuda::atomic_ref<int, cuda::thread_scope_device> ready(*flag);
    if (blockIdx.x == 0) {
        *data = 42;
        ready.store(1, cuda::memory_order_release);
    } else {
        while (ready.load(cuda::memory_order_acquire) == 0)
            continue;
        *out = *data;
    }
}
