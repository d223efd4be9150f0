// Set c (m by n) to the product of a (m by k) and b (k by n).
// A block of 16x16 threads now makes 32x32 cells of c, and
// the grid covers c, with x along a row. Budget: for each 16
// steps of k, a thread makes 4 global and 64 shared loads.
// One cell at a time would take 128.
__global__ void matmul(const int *a, const int *b, int *c, int m, int k, int n)
{
    __shared__ int a_tile[32][16], b_tile[16][32];
    // Your code goes here.
}
