// cuRAND fills a buffer that a kernel reads. Link with -lcurand.
#include <curand.h>
#include <stdio.h>

__global__ void percent(float *values) { values[threadIdx.x] *= 100; }

int main()
{
    curandGenerator_t generator;
    float *values, host[4];
    cudaMalloc(&values, sizeof host);
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
    curandSetPseudoRandomGeneratorSeed(generator, 7);
    curandGenerateUniform(generator, values, 4);
    percent<<<1, 4>>>(values);
    cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
    printf("%.2f %.2f %.2f %.2f\n", host[0], host[1], host[2], host[3]);
    curandDestroyGenerator(generator);
}
