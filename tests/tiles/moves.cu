// One kernel for each way of moving a tile. The tests find lines by their marks.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum { TILE = 16 };

__global__ void ragged(const float *a, const float *b, float *c, int m, int k, int n)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    float sum = 0;
    for (int first = 0; first < k; first += TILE) {
        a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0; // @ragged-a
        b_tile[y][x] = first + y < k && col < n ? b[(first + y) * n + col] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x]; // @ragged-sum
        __syncthreads();
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}

__global__ void transpose(const float *in, float *out, int rows, int columns)
{
    __shared__ float tile[TILE][TILE + 1];
    int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[(blockIdx.y * TILE + y) * columns + blockIdx.x * TILE + x];
    __syncthreads();
    out[(blockIdx.x * TILE + y) * rows + blockIdx.y * TILE + x] = tile[x][y];
}

__global__ void swizzles(const float *in, float *out, int n)
{
    __shared__ float xored[TILE][TILE], rotated[TILE][TILE], reversed[TILE][TILE];
    __shared__ float narrow[TILE * 8];
    int x = threadIdx.x, y = threadIdx.y, at = y * 8 + x;
    float value = in[y * n + x];
    xored[y][x ^ y] = value;
    rotated[y][(x + y) % TILE] = value;
    reversed[y][TILE - 1 - x] = value;
    if (x < 8)
        narrow[at ^ (at >> 5 & 1) << 2] = value;
    __syncthreads();
    out[y * n + x] = xored[x][y] + rotated[x][y] + reversed[x][y] + narrow[at % 128];
}

__device__ float4 fetch(const float *from, int index)
{
    return *reinterpret_cast<const float4 *>(from + index);
}

// Four at a time, through a helper and a local array, a tile ahead, into alternate halves.
__global__ void prefetch(const float *a, float *out, int k)
{
    __shared__ float staged[2 * 8 * 32];
    int row = threadIdx.x / 2, col = threadIdx.x % 2 * 4;
    float next[4] __attribute__((aligned(16))), sum = 0;
    *reinterpret_cast<float4 *>(next) = fetch(a, row * k + col);
    for (int step = 0; step < k / 8; step++) {
        for (int i = 0; i < 4; i++)
            staged[step % 2 * 256 + (col + i) * 32 + row] = next[i];
        __syncthreads();
        if (step + 1 < k / 8)
            *reinterpret_cast<float4 *>(next) = fetch(a, row * k + (step + 1) * 8 + col);
        for (int i = 0; i < 8; i++)
            sum += staged[step % 2 * 256 + i * 32 + threadIdx.x % 32];
    }
    out[threadIdx.x] = sum;
}

__global__ void carved(const __half *a, const __nv_bfloat16 *b, const float *c, float *out, int n)
{
    extern __shared__ char bytes[];
    float *wide = reinterpret_cast<float *>(bytes);
    float *shifted = wide + 8 * 9;
    __half2 *packed = reinterpret_cast<__half2 *>(shifted + 8 * 8);
    int x = threadIdx.x, y = threadIdx.y;
    wide[y * 9 + x] = __half2float(a[y * n + 8 + x]);
    shifted[y * 8 + x] = __bfloat162float(b[(y + 8) * n + x]);
    packed[y * 8 + x] = __floats2half2_rn(c[y * n + 2 * x], c[y * n + 2 * x + 1]);
    __syncthreads();
    out[y * 8 + x] = wide[x * 9 + y] + shifted[x * 8 + y] + __high2float(packed[x * 8 + y]);
}

__global__ void halo(const int *in, int *out, int n)
{
    __shared__ int line[32 + 2];
    int *middle = line + 1, i = blockIdx.x * 32 + threadIdx.x;
    middle[threadIdx.x] = in[i];
    if (threadIdx.x == 0)
        line[0] = i > 0 ? in[i - 1] : 0;
    if (threadIdx.x == 31)
        line[33] = i + 1 < n ? in[i + 1] : 0;
    __syncthreads();
    out[i] = line[threadIdx.x] + line[threadIdx.x + 1] + line[threadIdx.x + 2];
}

// Equal values must not pass for copies.
__global__ void lookalike(const int *in, int *out)
{
    __shared__ int counted[32], doubled[32];
    int t = threadIdx.x;
    counted[t] = in[t] >= 0 ? t : 0;
    doubled[t] = in[t] + in[t];
    __syncthreads();
    out[t] = counted[31 - t] + doubled[31 - t];
}
