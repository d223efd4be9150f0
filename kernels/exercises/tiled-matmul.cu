// Set c to the product of a and b. a has m rows and k
// columns, and b has k rows and n columns; none need be a
// multiple of 16. Blocks are 16x16 threads, with x along a
// row of c, and the grid covers c. Budget: a thread makes 2
// global loads for each 16 steps of k, and there are no bank
// conflicts.
__global__ void matmul(const int *a, const int *b, int *c, int m, int k, int n)
{
    __shared__ int a_tile[16][16], b_tile[16][16];
    // Your code goes here.
}
