// Kernels that copy their arguments to where a test can read them.
struct matrix {
    float *data;
    int width;
};

__constant__ int weights[3];

__global__ void copy(const float *in, float *out)
{
    out[threadIdx.x] = in[threadIdx.x];
}

__global__ void copy_integers(const int *in, int *out)
{
    out[threadIdx.x] = in[threadIdx.x];
}

__global__ void unpack(float3 v, matrix m, bool wrap, double scale, float *out)
{
    out[0] = v.z;
    out[1] = m.data[m.width];
    out[2] = wrap;
    out[3] = scale;
    out[4] = weights[1];
}

namespace image
{
enum class edge { clamp, wrap };
}

__global__ void filter(image::edge mode, image::edge *modes)
{
    *modes = mode;
}

__global__ void spin(int *turns)
{
    while (true)
        ++*turns;
}
