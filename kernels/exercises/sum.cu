// Add the n elements of `in` to *total. Blocks have 128
// threads, one for each element. Budget: 1 global atomic a
// block; 2 global and 16 shared loads a thread, atomics
// counting as loads; no bank conflicts.
__global__ void sum(const int *in, int *total, int n)
{
    // Your code goes here.
}
