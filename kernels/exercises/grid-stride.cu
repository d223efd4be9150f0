// Set out[i] to the square of in[i] for each i below n. The
// grid may have far fewer threads than that. Budget: every
// thread takes its share of the loads, and at most 25% of the
// sectors moved are wasted, so neighbouring threads must take
// neighbouring elements.
__global__ void square(const int *in, int *out, int n)
{
    // Your code goes here.
}
