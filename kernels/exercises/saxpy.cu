// This should add a * x[i] to y[i] for each i below n, with
// one thread for each element. It is right only when there is
// one block and n is 64. Repair it. Budget: 2 global loads a
// thread.
__global__ void saxpy(float a, const float *x, float *y, int n)
{
    int i = blockIdx.x + threadIdx.x;
    y[i] += a * x[i];
}
