// matmul.cu as a whole program, for tools that need one. Its argument is n.
#include <cstdlib>

#include "matmul.cu"

int main(int count, char **arguments)
{
    int n = count > 1 ? atoi(arguments[1]) : 256;
    float *matrices;
    cudaMalloc(&matrices, 3 * sizeof(float) * n * n);
    cudaMemset(matrices, 0, 3 * sizeof(float) * n * n);
    matmul<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(matrices, matrices + n * n, matrices + 2 * n * n,
                                                   n);
    return cudaDeviceSynchronize() != cudaSuccess;
}
