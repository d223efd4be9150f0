// Tests and takes the lock in one atomic step.
__global__ void count_up(int *lock, int *count)
{
    while (atomicCAS(lock, 0, 1) == 1)
        continue;
    int seen = *count;
    *count = seen + 1;
    atomicExch(lock, 0);
}
