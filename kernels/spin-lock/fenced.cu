// Fences keep the counting inside the lock.
__global__ void count_up(int *lock, int *count)
{
    while (atomicCAS(lock, 0, 1) == 1)
        continue;
    __threadfence(); // see what the last holder wrote
    int seen = *count;
    *count = seen + 1;
    __threadfence(); // show it to the next
    atomicExch(lock, 0);
}
