// A parameter that is read through its address, as in thrust::copy_if.
#include <stdio.h>
struct pair {
    int a, b;
};
__device__ int add(const pair &both)
{
    return both.a + both.b;
}
__global__ void sum(const __grid_constant__ pair both)
{
    printf("%d\n", add(both));
}
int main()
{
    sum<<<1, 1>>>({40, 2});
    return cudaDeviceSynchronize();
}
