// The simulator has no performance counters.
__global__ void count()
{
    __prof_trigger(1);
}

int main()
{
    count<<<1, 4>>>();
    return cudaDeviceSynchronize();
}
