// Flip an image of `height` rows and `width` columns from
// left to right, from `in` to `out`. Rows lie one after
// another in memory. Blocks are 16x8 threads, with x along a
// row, and the grid covers the image. Budget: 1 global load a
// thread.
__global__ void mirror(const int *in, int *out, int height, int width)
{
    // Your code goes here.
}
