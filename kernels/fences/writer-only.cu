// Only the writer fences.
__global__ void hand_over(int *data, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        *data = 42;
        __threadfence(); // the data, then the flag
        atomicExch(flag, 1);
    } else {
        while (atomicAdd(flag, 0) == 0)
            continue;
        *out = *data;
    }
}
