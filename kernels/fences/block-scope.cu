// Both fence, but only for their own block.
__global__ void hand_over(int *data, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        *data = 42;
        __threadfence_block();
        atomicExch(flag, 1);
    } else {
        while (atomicAdd(flag, 0) == 0)
            continue;
        __threadfence_block();
        *out = *data;
    }
}
