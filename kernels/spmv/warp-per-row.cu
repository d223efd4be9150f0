// A warp shares one row's entries, then adds up its lanes.
__global__ void mv(int *at, int *col, int *a, int *x, int *y)
{
    int row = blockIdx.x, lane = threadIdx.x, sum = 0;
    int end = at[row + 1];
    for (int j = at[row] + lane; j < end; j += 32)
        sum += a[j] * x[col[j]];
    for (int half = 16; half > 0; half /= 2)
        sum += __shfl_down_sync(~0u, sum, half);
    if (lane == 0)
        y[row] = sum;
}
