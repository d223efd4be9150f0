// The second launch reads what the first one wrote or, given an argument, a buffer that it was not
// given.
__global__ void set(int *cells)
{
    cells[threadIdx.x] = 1;
}

__global__ void bump(int *cells)
{
    cells[threadIdx.x]++;
}

int main(int count, char **)
{
    int *given, *other;
    cudaMalloc(&given, 32 * sizeof(int));
    cudaMalloc(&other, 32 * sizeof(int));
    set<<<1, 32>>>(given);
    bump<<<1, 32>>>(count > 1 ? other : given);
    cudaDeviceSynchronize();
}
