// One launch for each way in which Ampere and Hopper move and multiply tiles.
#include <cudaTypedefs.h>
#include <cuda_fp16.h>
#include <stdint.h>

__device__ uint32_t shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

__device__ void wait_for(uint64_t *barrier)
{
    uint32_t is_done = 0;
    while (!is_done)
        asm volatile(
            "{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], 0;"
            "selp.u32 %0, 1, 0, p; }"
            : "=r"(is_done)
            : "r"(shared_address(barrier))
            : "memory");
}

__device__ void expect_bytes(uint64_t *barrier, uint32_t bytes)
{
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(barrier)), "r"(bytes)
                 : "memory");
}

// A 16x13 matrix in rows of 32, times a 16x8 one. The product goes out transposed.
__global__ void ampere(const __half *left, const __half *right, __half *product)
{
    __shared__ __align__(16) __half a[16][24], b[16][8], c[8][16];
    int t = threadIdx.x, row = t % 16, column = t / 16 * 8;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" // @zero-fill
                 :
                 : "r"(shared_address(&a[row][column])), "l"(left + row * 32 + column),
                   "r"(column ? 10 : 16));
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8;"
                 :
                 : "r"(shared_address(&b[row][column / 2])), "l"(right + row * 8 + column / 2));
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    uint32_t x[4], y[2], z[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(shared_address(&a[row][column])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(y[0]), "=r"(y[1])
                 : "r"(shared_address(b[row])));
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, "
                 "{%6, %7}, {%8, %8};"
                 : "=r"(z[0]), "=r"(z[1])
                 : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]), "r"(0));
    for (int i = 0; i < 2; i++)
        asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(z[i]));
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};"
                 :
                 : "r"(shared_address(&c[t % 8][t / 8 % 2 * 8])), "r"(z[0]), "r"(z[1])
                 : "memory");
    __syncthreads();
    ((uint2 *)product)[t] = ((uint2 *)c)[t];
}

__device__ void fetch_box(void *to, const CUtensorMap *map, int column, int row, uint64_t *barrier)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];"
                 :
                 : "r"(shared_address(to)), "l"(map), "r"(column), "r"(row),
                   "r"(shared_address(barrier))
                 : "memory");
}

// Rows 64 to 100 of x, times rows 0 to 8, over columns 64 to 124. The sums are added to `total`.
__global__ void hopper(const __half *x, float *total, const __grid_constant__ CUtensorMap map)
{
    __shared__ __align__(1024) __half a[64][64], b[64][64];
    __shared__ __align__(16) float sums[64][8];
    __shared__ uint64_t filled;
    if (threadIdx.x == 0) {
        expect_bytes(&filled, sizeof a + sizeof b);
        fetch_box(a, &map, 64, 64, &filled);
        fetch_box(b, &map, 64, 0, &filled);
    }
    __syncthreads();
    wait_for(&filled);
    const uint64_t layout = 1ULL << 62 | 64ULL << 32 | 1 << 16;
    float d[4] = {};
    for (int k = 0; k < 64; k += 16)
        asm volatile("wgmma.fence.sync.aligned;"
                     "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, "
                     "1, 1, 1, 0, 0;"
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                     : "l"(layout | shared_address(&a[0][k]) >> 4 & 0x3fff),
                       "l"(layout | shared_address(&b[0][k]) >> 4 & 0x3fff));
    int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
    for (int i = 0; i < 4; i++)
        sums[row + i / 2 * 8][column + i % 2] = d[i];
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 2048;"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                     :
                     : "l"(total), "r"(shared_address(sums))
                     : "memory");
}

// Each block reads one value from its neighbour's memory, and is sent another.
__global__ void __cluster_dims__(2) neighbours(const int *in, int *out)
{
    __shared__ int own[32], sent[32];
    __shared__ uint64_t arrived;
    uint32_t t = threadIdx.x, other = blockIdx.x ^ 1, theirs[3];
    const void *ours[] = {&own[31 - t], &sent[t], &arrived};
    for (int i = 0; i < 3; i++)
        asm("mapa.shared::cluster.u32 %0, %1, %2;"
            : "=r"(theirs[i])
            : "r"(shared_address(ours[i])), "r"(other));
    own[t] = in[blockIdx.x * 32 + t];
    if (t == 0)
        expect_bytes(&arrived, sizeof sent);
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    int fetched;
    asm volatile("ld.shared::cluster.s32 %0, [%1];" : "=r"(fetched) : "r"(theirs[0]));
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.s32 [%0], %1, [%2];"
                 :
                 : "r"(theirs[1]), "r"(in[64 + blockIdx.x * 32 + t]), "r"(theirs[2])
                 : "memory");
    wait_for(&arrived);
    out[blockIdx.x * 32 + t] = fetched + sent[t];
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__global__ void reciprocal(const int *out, float *inverse)
{
    inverse[threadIdx.x] = 1.0f / (out[threadIdx.x] % 2); // @reciprocal
}

__global__ void difference(const float *inverse, float *gap)
{
    gap[threadIdx.x] = inverse[threadIdx.x] - inverse[threadIdx.x + 2]; // @difference
}

template <typename T> T *counting(int count)
{
    static T values[100 * 128];
    for (int i = 0; i < count; i++)
        values[i] = i % 7;
    T *buffer;
    cudaMalloc(&buffer, count * sizeof(T));
    cudaMemcpy(buffer, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return buffer;
}

int main()
{
    ampere<<<1, 32>>>(counting<__half>(512), counting<__half>(128), counting<__half>(128));

    __half *x = counting<__half>(100 * 128);
    void *encode;
    cudaDriverEntryPointQueryResult found;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault,
                                     &found);
    CUtensorMap map;
    cuuint64_t sizes[] = {124, 100}, strides[] = {128 * sizeof(__half)};
    cuuint32_t box[] = {64, 64}, steps[] = {1, 1};
    ((PFN_cuTensorMapEncodeTiled_v12000)encode)(
        &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, x, sizes, strides, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    hopper<<<1, 128>>>(x, counting<float>(512), map);

    int *out = counting<int>(64);
    float *inverse = counting<float>(34);
    neighbours<<<2, 32>>>(counting<int>(128), out);
    reciprocal<<<1, 34>>>(out, inverse);
    difference<<<1, 32>>>(inverse, counting<float>(32));
    return cudaDeviceSynchronize();
}
