// This should add to *count the number of elements of `in`
// that equal `wanted`. The count comes out too small. Repair
// it. Budget: 2 global loads a thread, an atomic counting as
// one.
__global__ void count_equal(const int *in, int wanted, int *count, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] == wanted)
        *count += 1;
}
