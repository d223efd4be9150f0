// Each thread stores only the float that it changes.
__global__ void scatter(int *index, float *in, float *out)
{
    float4 *view = (float4 *)out; // 4 vectors of 4 floats
    int i = index[threadIdx.x];
    float x = in[i] - 100;
    ((float *)&view[i / 4])[i % 4] = x;
}
