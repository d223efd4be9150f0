#include <cuda_fp16.h>

// Each lane names one row of 8 halves. Together they load 8x8 matrices.
__device__ void load_four(unsigned *to, half *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 "
                 "{%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"((unsigned)__cvta_generic_to_shared(row)));
}

__device__ void load_two_turned(unsigned *to, half *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 "
                 "{%0, %1}, [%2];"
                 : "=r"(to[0]), "=r"(to[1])
                 : "r"((unsigned)__cvta_generic_to_shared(row)));
}

__device__ void multiply_add(float *d, unsigned *a, unsigned *b)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                 "{%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// One warp multiplies 16x16 by 16x8.
__global__ void product(int *a, int *b, float *c)
{
    __shared__ __align__(16) half as[16][16], bs[16][8];
    int lane = threadIdx.x;
    for (int i = lane; i < 16 * 16; i += 32)
        as[i / 16][i % 16] = a[i];
    for (int i = lane; i < 16 * 8; i += 32)
        bs[i / 8][i % 8] = b[i];
    __syncthreads();
    unsigned of_a[4], of_b[2];
    float d[4] = {};
    load_four(of_a, &as[lane % 16][lane / 16 * 8]);
    load_two_turned(of_b, bs[lane % 16]);
    multiply_add(d, of_a, of_b);
    int row = lane / 4, col = lane % 4 * 2;
    for (int i = 0; i < 4; i++)
        c[(row + i / 2 * 8) * 8 + col + i % 2] = d[i];
}
