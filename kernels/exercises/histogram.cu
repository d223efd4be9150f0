// Add to bins[v] the number of elements of `in` that equal v,
// for each v below 16. Every element is such a value. Blocks
// have 128 threads, one for each element. Budget: 16 global
// atomics a block, and 2 global loads a thread, an atomic
// counting as one.
__global__ void histogram(const int *in, int *bins, int n)
{
    // Your code goes here.
}
