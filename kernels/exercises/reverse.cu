// Each block should reverse its own 128 elements in place, or
// as many as are left of the n. It is sometimes right. Repair
// it so that it always is. Mind which threads reach a
// barrier. Budget: 1 global load a thread.
__global__ void reverse_blocks(int *data, int n)
{
    __shared__ int held[128];
    int first = blockIdx.x * 128, t = threadIdx.x;
    int count = min(128, n - first);
    if (t < count) {
        held[t] = data[first + t];
        data[first + t] = held[count - 1 - t];
    }
}
