// Each thread changes one float, and stores all four.
__global__ void scatter(int *index, float *in, float *out)
{
    float4 *view = (float4 *)out; // 4 vectors of 4 floats
    int i = index[threadIdx.x];
    float x = in[i] - 100;
    float4 v = view[i / 4];
    ((float *)&v)[i % 4] = x;
    view[i / 4] = v;
}
