// Kernels whose shared accesses the hardware makes otherwise than their PTX says. Their counts are
// in measured_kernel_costs.txt.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

using namespace nvcuda;

constexpr int WORDS = 1536;

template <class T> __device__ void fill(T *tile, const float *in, int count = WORDS)
{
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += 32)
        tile[i] = in[i];
    __syncthreads();
}

// Each bit of `taken` is a word to read.
template <int stride, int taken, class T = float> __global__ void reads(const float *in, float *out)
{
    __shared__ T tile[WORDS];
    fill(tile, in);
    float sum = 0;
#pragma unroll
    for (int k = 0; k < 16; k++)
        if (taken >> k & 1)
            sum += (float)tile[stride * threadIdx.x + k];
    out[threadIdx.x] = sum;
}

template <int stride, int count> __global__ void writes(const float *in, float *out)
{
    __shared__ float tile[WORDS];
    float first = in[threadIdx.x];
#pragma unroll
    for (int k = 0; k < count; k++)
        tile[stride * threadIdx.x + k] = first + k;
    __syncthreads();
    out[threadIdx.x] = tile[stride * (31 - threadIdx.x)];
}

__global__ void after_an_odd_array(const float *in, float *out)
{
    __shared__ float odd[33], tile[WORDS];
    fill(odd, in, 33);
    fill(tile, in);
    const float *own = tile + 4 * threadIdx.x;
    out[threadIdx.x] = odd[threadIdx.x] + own[0] + own[1] + own[2] + own[3];
}

__global__ void between_stores(const float *in, float *out)
{
    __shared__ float tile[WORDS];
    fill(tile, in);
    for (int k = 0; k < 4; k++)
        tile[4 * threadIdx.x + k] *= 2;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void register_tiles(const float *in, float *out)
{
    __shared__ float a[8][64], b[8][64];
    fill(&a[0][0], in, 8 * 64);
    fill(&b[0][0], in, 8 * 64);
    float sums[8][8] = {};
    for (int k = 0; k < 8; k++)
        for (int i = 0; i < 8; i++)
            for (int j = 0; j < 8; j++)
                sums[i][j] += a[k][threadIdx.x / 8 * 8 + i] * b[k][threadIdx.x % 8 * 8 + j];
    for (int i = 0; i < 64; i++)
        out[i * 32 + threadIdx.x] = sums[i / 8][i % 8];
}

template <int pitch, class Layout> __global__ void fragments(const float *in, float *out)
{
    __shared__ __align__(32) half tile[WORDS];
    __shared__ __align__(32) float result[WORDS];
    fill(tile, in);
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, Layout> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, Layout> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0);
    wmma::load_matrix_sync(a, tile, pitch);
    wmma::load_matrix_sync(b, tile + 16, pitch);
    wmma::mma_sync(sum, a, b, sum);
    wmma::store_matrix_sync(result, sum, pitch, wmma::mem_row_major);
    __syncthreads();
    out[threadIdx.x] = result[threadIdx.x % 16];
}

template <int pitch> __global__ void matrices(const float *in, float *out)
{
    __shared__ __align__(16) float tile[WORDS];
    fill(tile, in);
    unsigned r[4],
        at = __cvta_generic_to_shared(tile + threadIdx.x % 16 * pitch + threadIdx.x / 16 * 4);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(at));
    out[threadIdx.x] = r[0] + r[1] + r[2] + r[3];
}

template <int stride, int bytes> __global__ void copies(const float *in, float *out)
{
    __shared__ __align__(16) float tile[WORDS];
    __pipeline_memcpy_async(tile + stride * threadIdx.x, in + bytes / 4 * threadIdx.x, bytes);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[threadIdx.x] = tile[0];
}

int main()
{
    void (*const kernels[])(const float *, float *) = {
        reads<4, 0xf>,
        reads<4, 0x7>,
        reads<4, 0xb>,
        reads<4, 0x5>,
        reads<4, 0x6>,
        reads<2, 0xf>,
        reads<5, 0xf>,
        reads<8, 0xff>,
        reads<4, 0x1fe>,
        reads<32, 0xf>,
        reads<2, 0x3, double>,
        reads<8, 0xff, short>,
        writes<4, 4>,
        writes<4, 3>,
        writes<2, 2>,
        writes<8, 8>,
        after_an_odd_array,
        between_stores,
        register_tiles,
        fragments<16, wmma::row_major>,
        fragments<32, wmma::row_major>,
        fragments<40, wmma::row_major>,
        fragments<64, wmma::row_major>,
        fragments<40, wmma::col_major>,
        fragments<64, wmma::col_major>,
        matrices<8>,
        matrices<12>,
        matrices<32>,
        matrices<36>,
        copies<4, 16>,
        copies<8, 16>,
        copies<32, 16>,
        copies<1, 4>,
        copies<32, 4>,
    };
    float *in, *out;
    cudaMalloc(&in, WORDS * sizeof(float));
    cudaMalloc(&out, 64 * 32 * sizeof(float));
    cudaMemset(in, 0, WORDS * sizeof(float));
    for (auto kernel : kernels)
        kernel<<<1, 32>>>(in, out);
    return cudaDeviceSynchronize();
}
