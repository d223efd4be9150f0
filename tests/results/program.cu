// Scales and shifts an array in two launches. With an argument, the host launches too few blocks.
__constant__ float factor;

__global__ void scale(const float *in, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef SLIP
    out[i] = factor * in[i / 2];
#else
    out[i] = factor * in[i];
#endif
}

__global__ void shift(const float *in, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] + 1;
}

int main(int argc, char **)
{
    float *values, *scaled, *shifted, two = 2;
    cudaMallocManaged(&values, 8 * sizeof(float));
    cudaMalloc(&scaled, 8 * sizeof(float));
    cudaMalloc(&shifted, 8 * sizeof(float));
    cudaMemcpyToSymbol(factor, &two, sizeof two);
    for (int i = 0; i < 8; i++)
        values[i] = i;
    scale<<<2, 4>>>(values, scaled);
    int blocks = argc > 1 ? 1 : 2;
    shift<<<blocks, 4>>>(scaled, shifted);
    return cudaDeviceSynchronize();
}
