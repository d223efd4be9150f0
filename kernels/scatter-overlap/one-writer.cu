// Each vector has one owner, who makes all its changes.
__global__ void scatter(int *index, float *in, float *out)
{
    float4 *view = (float4 *)out; // 4 vectors of 4 floats
    int t = threadIdx.x;
    float4 v = view[t];
    for (int j = 0; j < 5; j++) {
        int i = index[j];
        if (i / 4 == t)
            ((float *)&v)[i % 4] = in[i] - 100;
    }
    view[t] = v;
}
