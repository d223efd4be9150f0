// Set y to the product of a sparse matrix and x. Row r has
// the entries from starts[r] up to starts[r + 1]; entry j has
// the value values[j] and lies in column columns[j]. Each
// block is one warp, and takes the row of its number. Budget:
// a thread loads from global memory 3 times for each 32
// entries of the longest row, plus 4; no shared memory.
__global__ void spmv(const int *starts, const int *columns, const int *values, const int *x, int *y)
{
    // Your code goes here.
}
