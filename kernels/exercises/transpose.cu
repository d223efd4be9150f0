// `in` has `rows` rows and `cols` columns. Write its
// transpose to `out`. A block of 32x8 threads turns one 32x32
// tile, and the grid covers `in`, with x along a row. Budget:
// 4 global loads a thread, at most 40% of the sectors moved
// are wasted, and there are no bank conflicts.
__global__ void transpose(const int *in, int *out, int rows, int cols)
{
    // Your code goes here.
}
