// Waits until the lock is free, and then takes it.
__global__ void count_up(volatile int *lock, int *count)
{
    while (*lock == 1)
        continue;
    *lock = 1;
    int seen = *count;
    *count = seen + 1;
    *lock = 0;
}
