// How many of the first k outputs come from a.
__device__ int co_rank(int k, int *a, int *b, int n)
{
    int low = max(0, k - n), high = min(k, n);
    while (low < high) {
        int i = (low + high) / 2;
        if (a[i] <= b[k - i - 1])
            low = i + 1;
        else
            high = i;
    }
    return low;
}

// Each thread makes four outputs.
__global__ void merge(int *a, int *b, int *out, int n)
{
    int first = 4 * threadIdx.x;
    int i = co_rank(first, a, b, n), j = first - i;
    for (int k = first; k < first + 4; k++)
        if (j == n || (i < n && a[i] <= b[j]))
            out[k] = a[i++];
        else
            out[k] = b[j++];
}
