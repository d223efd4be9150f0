// Every thread adds 1 to a counter.
__global__ void count_up(int *count)
{
#ifdef ATOMIC
    atomicAdd(count, 1);
#else
    int seen = *count;
    *count = seen + 1;
#endif
}
