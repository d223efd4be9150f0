// Row r has the entries from at[r] up to at[r + 1].
__global__ void mv(int *at, int *col, int *a, int *x, int *y)
{
    int row = threadIdx.x, sum = 0;
    int end = at[row + 1];
    for (int j = at[row]; j < end; j++)
        sum += a[j] * x[col[j]];
    y[row] = sum;
}
