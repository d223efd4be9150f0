// Thread 0 sets the flag with no barrier after the other threads' stores. The argument is the
// number of blocks, which decides how closely the launch is followed.
#include <cstdlib>

__global__ void producer(int *data, int *flag, int *scratch)
{
    for (int i = 0; i < 4; i++)
        scratch[blockIdx.x * blockDim.x + threadIdx.x] = i;
    if (blockIdx.x)
        return;
    data[threadIdx.x] = 1;
    if (threadIdx.x == 0)
        asm volatile("st.release.gpu.global.s32 [%0], 1;" ::"l"(flag) : "memory");
}

__global__ void consumer(const int *data, int *flag, int *out)
{
    int seen = 0;
    for (int i = 0; i < 100000 && !seen; i++)
        asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
    if (seen)
        *out = data[200];
}

int main(int, char **argv)
{
    int blocks = atoi(argv[1]), *data, *flag, *scratch, *out;
    cudaMalloc(&data, 256 * sizeof(int));
    cudaMalloc(&flag, sizeof(int));
    cudaMalloc(&scratch, blocks * 256 * sizeof(int));
    cudaMalloc(&out, sizeof(int));
    cudaMemset(flag, 0, sizeof(int));
    cudaDeviceSynchronize();
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    producer<<<blocks, 256, 0, first>>>(data, flag, scratch);
    consumer<<<1, 1, 0, second>>>(data, flag, out);
    cudaDeviceSynchronize();
}
