// Gather, subtract 100, and scatter through a float4 view.
__global__ void scatter(int *index, float *in, float *out)
{
    float4 *view = (float4 *)out; // 4 vectors of 4 floats
    int i = index[threadIdx.x];
    float x = in[i] - 100;
    view[i] = make_float4(x, x, x, x); // i counts floats!
}
