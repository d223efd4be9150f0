// Kernels for the pipeline and fragment views. Each takes halves and gives floats.
#include <cuda_fp16.h>
#include <mma.h>
#include <stdint.h>

__device__ unsigned shared(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

// Rows 0 to 15 of `in` are A, and rows 16 to 23 are the columns of B.
__global__ void product(const half *in, float *out)
{
    __shared__ __align__(16) half tile[24][16];
    int lane = threadIdx.x;
    for (int i = lane; i < 24 * 16; i += 32)
        tile[i / 16][i % 16] = in[i];
    __syncwarp();
    unsigned a[4], b[2];
    float d[4] = {0.5f, 0.5f, 0.5f, 0.5f};
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                 : "r"(shared(&tile[lane % 16][lane / 16 * 8])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(b[0]), "=r"(b[1])
                 : "r"(shared(&tile[16 + lane % 8][lane / 8 % 2 * 8])));
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    for (int i = 0; i < 4; i++)
        out[(lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2] = d[i];
}

// The last row of A lies past the end of a buffer of 15 rows.
__global__ void short_fragment(const half *in, float *out)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    load_matrix_sync(a, in, 16);
    out[threadIdx.x] = a.x[0];
}

// Three stages of cp.async. With more than one group left, a stage is read while it fills.
template <int LEFT> __device__ void add_stages(const half *in, float *out)
{
    __shared__ __align__(16) half stages[3][512];
    int t = threadIdx.x;
    float sum = 0;
    for (int k = -2; k < 4; k++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(LEFT));
        __syncthreads();
        if (k + 2 < 4)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                             shared(&stages[(k + 2) % 3][8 * t])),
                         "l"(in + (k + 2) * 512 + 8 * t));
        asm volatile("cp.async.commit_group;");
        if (k >= 0)
            sum += (float)stages[k % 3][511 - t];
    }
    out[t] = sum;
}

__global__ void staged(const half *in, float *out)
{
    add_stages<1>(in, out);
}

__global__ void hasty(const half *in, float *out)
{
    add_stages<2>(in, out);
}

__device__ void wait(uint64_t *barrier, int parity)
{
    asm volatile("{ .reg .pred over; again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1;"
                 "@!over bra again; }" ::"r"(shared(barrier)),
                 "r"(parity));
}

// Thread 128 feeds a warpgroup through two slots. A slot has A's 64 rows and B's 8 columns, as 8x8
// core matrices.
__global__ void ring(const half *in, float *out)
{
    constexpr int SIZE = 72 * 16;
    __shared__ __align__(128) half slots[2][SIZE];
    __shared__ uint64_t full[2], empty[2];
    int t = threadIdx.x;
    if (t < 2) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(&full[t])));
        asm volatile("mbarrier.init.shared.b64 [%0], 128;" ::"r"(shared(&empty[t])));
        asm volatile("fence.proxy.async;");
    }
    __syncthreads();
    for (int k = 0; t == 128 && k < 4; k++) {
        wait(&empty[k % 2], 1 - k / 2);
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%1], %3;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%2], %3, [%1];" ::"r"(shared(slots[k % 2])),
                     "r"(shared(&full[k % 2])), "l"(in + k * SIZE), "n"(2 * SIZE));
    }
    float d0 = 0, d1 = 0, d2 = 0, d3 = 0;
    for (int k = 0; t < 128 && k < 4; k++) {
        wait(&full[k % 2], k / 2);
        uint64_t a = shared(slots[k % 2]) >> 4 | 8ULL << 16 | 16ULL << 32, b = a + 64 * 32 / 16;
        asm volatile("wgmma.fence.sync.aligned;"
                     "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, "
                     "1, 1, 1, 0, 0;"
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                     : "+f"(d0), "+f"(d1), "+f"(d2), "+f"(d3)
                     : "l"(a), "l"(b));
        asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&empty[k % 2])));
    }
    if (t < 128)
        out[t] = d0 + d1 + d2 + d3;
}
