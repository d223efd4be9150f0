// Block 0 writes and raises a flag. Block 1 waits for the flag and reads.
__global__ void hand_over(int *data, int *flag, int *out)
{
    if (blockIdx.x == 0) {
        *data = 42;
        atomicExch(flag, 1);
    } else {
        while (atomicAdd(flag, 0) == 0)
            continue;
        *out = *data;
    }
}
