// The number of elements that are less than a value.
__device__ int rank_in(int *list, int n, int value)
{
    int low = 0, high = n;
    while (low < high) {
        int i = (low + high) / 2;
        if (list[i] < value)
            low = i + 1;
        else
            high = i;
    }
    return low;
}

// Each thread places one element.
__global__ void merge(int *a, int *b, int *out, int n)
{
    int i = threadIdx.x;
    int *own = threadIdx.y ? b : a;
    int *other = threadIdx.y ? a : b;
    out[i + rank_in(other, n, own[i])] = own[i];
}
