// A solution of sparse.cu.
__global__ void spmv(const int *starts, const int *columns, const int *values, const int *x, int *y)
{
    int row = blockIdx.x, end = starts[row + 1], sum = 0;
    for (int j = starts[row] + threadIdx.x; j < end; j += 32)
        sum += values[j] * x[columns[j]];
    for (int half = 16; half > 0; half /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, half);
    if (threadIdx.x == 0)
        y[row] = sum;
}
