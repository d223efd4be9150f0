// Set out[i] to the sum of in[i - 3] to in[i + 3], for each i
// below n. Cells outside the array count as 0. Blocks have 64
// threads, one for each output. Budget: 3 global loads a
// thread, so neighbours must share what they load.
__global__ void blur(const int *in, int *out, int n)
{
    // Your code goes here.
}
