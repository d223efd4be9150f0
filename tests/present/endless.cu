// Runs until it is stopped, and makes events all the while.
__global__ void endless(unsigned *count)
{
    while (true)
        atomicAdd(count, 1);
}
