// Set c[i] to a[i] + b[i] for each i below n. Blocks have 64
// threads, and there are enough of them for one element a
// thread. n need not be a multiple of 64. Budget: 2 global
// loads a thread.
__global__ void vector_add(const int *a, const int *b, int *c, int n)
{
    // Your code goes here.
}
