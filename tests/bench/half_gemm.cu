// c = a * transpose(b) for n x n halves, as an Ampere kernel is written: three stages of cp.async
// into swizzled tiles, ldmatrix and mma. Launch n / 128 x n / 128 blocks of 256 threads.
#include <cuda_fp16.h>

constexpr int TILE = 128, DEPTH = 32, STAGES = 3, WARP_ROWS = 64, WARP_COLUMNS = 32;
typedef half tile[TILE][DEPTH];

__device__ unsigned chunk_address(tile &stage, int row, int chunk)
{
    return __cvta_generic_to_shared(&stage[row][(chunk ^ row / 2 % 4) * 8]);
}

__device__ void fetch(tile &stage, const half *from, int n)
{
    for (int i = threadIdx.x; i < TILE * DEPTH / 8; i += blockDim.x)
        asm volatile(
            "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(chunk_address(stage, i / 4, i % 4)),
            "l"(from + i / 4 * n + i % 4 * 8));
}

__global__ void half_gemm(const half *a, const half *b, float *c, int n)
{
    __shared__ __align__(16) tile a_tiles[STAGES], b_tiles[STAGES];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int top = warp / 4 * WARP_ROWS, left = warp % 4 * WARP_COLUMNS, steps = n / DEPTH;
    float sums[WARP_ROWS / 16][WARP_COLUMNS / 8][4] = {};
    for (int step = 1 - STAGES; step < steps; step++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2));
        __syncthreads();
        int ahead = step + STAGES - 1;
        if (ahead < steps) {
            fetch(a_tiles[ahead % STAGES], a + blockIdx.y * TILE * n + ahead * DEPTH, n);
            fetch(b_tiles[ahead % STAGES], b + blockIdx.x * TILE * n + ahead * DEPTH, n);
        }
        asm volatile("cp.async.commit_group;");
        for (int chunk = 0; step >= 0 && chunk < DEPTH / 8; chunk += 2) {
            unsigned x[4], y[WARP_COLUMNS / 8][2];
            for (int j = 0; j < WARP_COLUMNS / 8; j++)
                asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                             : "=r"(y[j][0]), "=r"(y[j][1])
                             : "r"(chunk_address(b_tiles[step % STAGES], left + j * 8 + lane % 8,
                                                 chunk + lane / 8 % 2)));
            for (int i = 0; i < WARP_ROWS / 16; i++) {
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                             : "r"(chunk_address(a_tiles[step % STAGES], top + i * 16 + lane % 16,
                                                 chunk + lane / 16)));
                for (int j = 0; j < WARP_COLUMNS / 8; j++) {
                    float *d = sums[i][j];
                    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
                        "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[j][0]), "r"(y[j][1]));
                }
            }
        }
    }
    c += (blockIdx.y * TILE + top + lane / 4) * n + blockIdx.x * TILE + left + lane % 4 * 2;
    for (int i = 0; i < WARP_ROWS / 8; i++)
        for (int j = 0; j < WARP_COLUMNS / 8; j++)
            *(float2 *)&c[i * 8 * n + j * 8] = {sums[i / 2][j][i % 2 * 2],
                                                sums[i / 2][j][i % 2 * 2 + 1]};
}
