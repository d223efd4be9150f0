// Faults within one thread, written as in faults.cu. Each kernel is right unless `bug` is set.
#include <cassert>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cuda/std/array>
#include <cuda_fp16.h>
#include <mma.h>

// check: --block 32 => uninitialized-read "reads sum"
__global__ void scalar_sum(float *a, int bug)
{
    float sum;
    if (!bug)
        sum = 0;
    for (int i = 0; i < 4; i++)
        sum += a[64 + i]; // !
    a[threadIdx.x] = sum;
}

// check: --block 32 => uninitialized-read "thread 20 reads v"
__global__ void set_on_one_path(float *a, int bug)
{
    float v;
    if (threadIdx.x < 20)
        v = a[64 + threadIdx.x];
    if (bug || threadIdx.x < 20)
        a[threadIdx.x] = v; // !
}

// check: --block 32 => uninitialized-read "reads most"
__global__ void running_maximum(float *a, int bug)
{
    float most;
    if (!bug || threadIdx.x == 0)
        most = -1;
    for (int i = 0; i < 4; i++)
        most = fmaxf(most, a[64 + i]); // !
    a[threadIdx.x] = most;
}

// check: --block 32 => uninitialized-read "reads row" "reads total"
__global__ void folded_away(float *a, int bug)
{
    int row, column = threadIdx.x, unused, before;
    float total;
    if (bug) {
        total += a[column];           // !
        a[row * 32 + column] = total; // !
    }
    (void)unused;
    for (int i = 0; i < 2; i++) {
        if (i)
            a[column] = (float)before;
        before = 1;
    }
}

__device__ int size_of(int x, int bug)
{
    int size;
    if (x > 0 || !bug)
        size = 2 * x;
    return size; // !
}

// check: --block 32 => uninitialized-read "reads size"
__global__ void returned(float *a, int bug)
{
    a[threadIdx.x] = (float)size_of(threadIdx.x, bug); // !
}

// check: --block 32 => uninitialized-read "reads sums[1]"
__global__ void packed_sums(float *a, int bug)
{
    __half2 sums[2], first;
    sums[0] = __float2half2_rn(0);
    if (!bug)
        sums[1] = sums[0];
    if (threadIdx.x == 0)
        first = __float2half2_rn(a[64]);
    first = __shfl_sync(~0u, first, 0);
    for (int i = 0; i < 2; i++)
        sums[i] = __hfma2(first, first, sums[i]); // !
    a[threadIdx.x] = __low2float(sums[0]);
}

// check: --block 32 => uninitialized-read "reads four"
__global__ void array_read_as_a_vector(float *a, int bug)
{
    float one[1] = {a[200]}, four[4], other[4];
    for (int i = 0; i < 4 - bug; i++)
        four[i] = a[128 + i] + one[i / 4];
    *(float4 *)other = ((float4 *)a)[40];
    ((float4 *)a)[threadIdx.x] = *(float4 *)four; // !
    assert(bug ||
           (a[4 * threadIdx.x + 3] == 331 && other[threadIdx.x % 4] == 160 + threadIdx.x % 4));
}

// check: --block 32 => warp-sync "a width of 64"
__global__ void wide_shuffle(float *a, int bug)
{
    a[threadIdx.x] = __shfl_down_sync(~0u, a[threadIdx.x], 1, 32 << bug); // !
}

// check: --block 32 => uninitialized-read "reads x"
__global__ void broadcast(float *a, int bug)
{
    int x;
    if (threadIdx.x == 32 * bug)
        x = (int)a[64];
    x = __shfl_sync(~0u, x, 0); // !
    a[threadIdx.x] = (float)x;
}

// check: --block 64 => uninitialized-read "reads acc[0][1]"
__global__ void register_tile(float *a, int bug)
{
    float acc[2][2];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2 - bug; j++)
            acc[i][j] = 0;
    for (int k = 0; k < 16; k++)
        acc[k / 2 % 2][k % 2] += a[64 + k]; // !
    a[threadIdx.x] = acc[0][0] + acc[1][1];
}

__device__ void add_row(float *sums, const float *row)
{
    for (int i = 0; i < 4; i++)
        sums[i] += row[i]; // !
}

// check: --block 32 => uninitialized-read "reads sums[0]"
__global__ void tile_in_a_helper(float *a, int bug)
{
    float sums[4];
    if (!bug)
        memset(sums, 0, sizeof sums);
    add_row(sums, a + 64); // !
    a[threadIdx.x] = sums[3];
}

// check: --block 32 => uninitialized-read "reads total"
__global__ void half_sum(float *a, int bug)
{
    __half total;
    if (!bug)
        total = __float2half(0);
    for (int i = 0; i < 4; i++)
        total += __float2half(a[64 + i]); // !
    a[threadIdx.x] = __half2float(total);
}

// check: --block 32 => uninitialized-read "reads sum"
__global__ void fragment(float *a, int bug)
{
    using namespace nvcuda::wmma;
    nvcuda::wmma::fragment<matrix_a, 16, 16, 16, __half, row_major> left;
    nvcuda::wmma::fragment<matrix_b, 16, 16, 16, __half, row_major> right;
    nvcuda::wmma::fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(left, __float2half(1));
    fill_fragment(right, __float2half(1));
    if (!bug)
        fill_fragment(sum, 0);
    mma_sync(sum, left, right, sum); // !
    a[threadIdx.x] = sum.x[0];
}

// check: --block 32 => uninitialized-read "tile[31]"
__global__ void halves_in_shared_memory(float *a, int bug)
{
    __shared__ __half tile[32];
    if (threadIdx.x < 32 - bug)
        tile[threadIdx.x] = __float2half(a[threadIdx.x]);
    __syncthreads();
    a[threadIdx.x] = __half2float(tile[31 - threadIdx.x] * tile[0]); // !
}

template <int adds> __device__ __forceinline__ void multiply(float (&sums)[4], uint64_t tile)
{
    asm volatile("wgmma.fence.sync.aligned;\n"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, %5, "
                 "1, 1, 0, 0;\n"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) // !
                 : "l"(tile), "n"(adds));
}

// check: --block 128 => uninitialized-read "reads sums[0]"
__global__ void warpgroup_accumulator(float *a, int bug)
{
    __shared__ __align__(128) int zeros[128];
    zeros[threadIdx.x] = 0;
    asm volatile("fence.proxy.async;");
    __syncthreads();
    float sums[4], fenced[2];
    asm volatile("" : "+f"(fenced[threadIdx.x % 2]));
    if (bug)
        multiply<1>(sums, __cvta_generic_to_shared(zeros) / 16);
    else
        multiply<0>(sums, __cvta_generic_to_shared(zeros) / 16);
    a[threadIdx.x] = sums[0];
}

struct Particle {
    char kind;
    unsigned is_fixed : 1, age : 7;
    float mass, spare;
};

// check: --block 32 => uninitialized-read "reads p.spare"
__global__ void struct_member(float *a, int bug)
{
    Particle p;
    p.kind = 1;
    p.is_fixed = 1;
    p.mass = 2;
    Particle copy = p;
    ((Particle *)a)[threadIdx.x] = copy;
    ((Particle *)a)[threadIdx.x] = p;
    if (bug)
        a[128 + threadIdx.x] = p.spare; // !
}

// check: --block 32 => uninitialized-read "reads bytes[6]"
__global__ void data_like_the_filler(float *a, int bug)
{
    unsigned char bytes[8];
    for (int i = 0; i < 8 - 2 * bug; i++)
        bytes[i] = 0xfe;
    for (int i = 0; i < 8; i++)
        a[threadIdx.x] += bytes[i]; // !
}

__device__ int depth_sum(int n, int bug)
{
    int mine, kept[2];
    if (n != 2 || !bug)
        mine = n;
    kept[n % 2] = n;
    int below = n ? depth_sum(n - 1, bug) : 0;
    return below + mine + kept[n % 2]; // !
}

// check: --block 32 => uninitialized-read "reads mine"
__global__ void recursion(float *a, int bug)
{
    a[threadIdx.x] = (float)depth_sum(threadIdx.x % 4, bug); // !
}

// check: --block 32 => out-of-bounds "index 8 in a row of tile, which has 8 elements"
__global__ void past_a_row(float *a, int bug)
{
    __shared__ float tile[5][8];
    int row = threadIdx.x / 8, column = threadIdx.x % 8;
    tile[row][column] = a[threadIdx.x];
    tile[4][column] = 0;
    __syncthreads();
    a[threadIdx.x] = tile[row][column + bug]; // !
}

// check: --block 32 => out-of-bounds "index -1 in a row of counts"
__global__ void before_a_row(float *a, int bug)
{
    __shared__ int counts[2][32];
    counts[0][threadIdx.x] = counts[1][threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&counts[1][(int)threadIdx.x - bug], 1); // !
}

// check: --block 32 => out-of-bounds "index 32 in a row of buffers"
__global__ void past_the_first_row(float *a, int bug)
{
    __shared__ __align__(16) float buffers[2][32];
    for (int i = threadIdx.x; i < 64; i += 32)
        buffers[0][i] = a[i];
    __syncthreads();
    int row = threadIdx.x / 32, flat = threadIdx.x + 32;
    float *first = buffers[row];
    float sum = (&buffers[0][0])[flat] + buffers[row][threadIdx.x];
    sum += *(&buffers[row][0] + flat);
    sum += ((float4 *)buffers[row])[flat / 4].x;
    sum += ((float *)buffers)[flat];
    sum += first[flat] + buffers[row][threadIdx.x];
    for (float *at = &buffers[row][row], *end = &buffers[row][32 + row]; at < end; at++)
        sum += *at;
    a[threadIdx.x] = sum + buffers[0][threadIdx.x + bug]; // !
}

struct Record {
    int count;
    float weights[3], bias;

    __device__ float weight(int i) const
    {
        return weights[i]; // !
    }
};

// check: --block 32 => out-of-bounds "index 3 in the field weights"
__global__ void past_a_field(float *a, int bug)
{
    const Record *records = (const Record *)(a + 64);
    a[threadIdx.x] = records[threadIdx.x].weights[2 + bug]; // !
    a[threadIdx.x] += records->weight(2 + bug);             // !
}

struct Stage {
    float keys[32], values[32];
};

#define KEY(i) stage.keys[i]

// check: --block 32 --shared 256 => out-of-bounds "index 32 in the field keys"
__global__ void through_a_reference_and_a_macro(float *a, int bug)
{
    extern __shared__ char bytes[];
    Stage &stage = *(Stage *)bytes;
    KEY(threadIdx.x) = stage.values[threadIdx.x] = 1;
    __syncthreads();
    a[threadIdx.x] = KEY(threadIdx.x + bug); // !
}

__device__ float last_of(float (*rows)[4], int row, int column)
{
    return rows[row][column]; // !
}

// check: --block 32 => out-of-bounds "index 4 in a row of rows" "index 4 in a row of patch"
__global__ void past_a_local_row(float *a, int bug)
{
    float patch[2][4] = {};
    int row = threadIdx.x / 32;
    patch[row][3 + bug] = 1;                       // !
    a[threadIdx.x] = last_of(patch, row, 3 + bug); // !
}

__device__ void count_up(float *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = (float)i; // !
}

// check: --block 32 => out-of-bounds "writes four[4], past the end"
__global__ void past_a_passed_array(float *a, int bug)
{
    float two[2], four[4], after[4] = {};
    count_up(two, 2);
    count_up(four, 4 + bug); // !
    a[threadIdx.x] = two[1] + four[3] + after[threadIdx.x % 4];
}

struct View {
    const float *first;
};

__device__ View view_of(const float *a, int bug)
{
    float copy[2] = {a[64], a[65]};
    return View{bug ? copy : a + 64};
}

// check: --block 32 => out-of-bounds "reads copy of view_of, which has returned"
__global__ void dangling_view(float *a, int bug)
{
    View view = view_of(a, bug);
    a[threadIdx.x] = view.first[1]; // !
}

__device__ void point_at(float **where, float *safe, int bug)
{
    float own = 1;
    *where = bug ? &own : safe;
}

__device__ void set(float *target)
{
    *target = 2; // !
}

// check: --block 32 => out-of-bounds "writes own of point_at"
__global__ void dangling_argument(float *a, int bug)
{
    float *pointer, safe = 0;
    point_at(&pointer, &safe, bug);
    set(pointer); // !
    a[threadIdx.x] = safe;
}

// check: --block 32 => out-of-bounds "uses pair, whose scope has ended"
__global__ void ended_scope(float *a, int bug)
{
    float *kept;
    {
        float pair[2] = {a[64], a[65]};
        kept = pair;
        a[threadIdx.x] = kept[threadIdx.x % 2];
    }
    if (bug)
        a[threadIdx.x] = kept[threadIdx.x % 2]; // !
}

// check: --block 32 => out-of-bounds "writes offset 16 of a block of 16 bytes, past its end"
__global__ void heap_overrun(float *a, int bug)
{
    float *block = new float[4];
    for (int i = 0; i < 4 + bug; i++)
        block[i] = 1; // !
    a[threadIdx.x] = block[3];
    delete[] block;
}

// check: --block 32 => out-of-bounds "which has been freed"
__global__ void heap_use_after_free(float *a, int bug)
{
    float *block = (float *)malloc(sizeof(float));
    *block = 1;
    free(block);
    if (bug)
        a[threadIdx.x] = *block; // !
}

// check: --block 32 => out-of-bounds "a second time"
__global__ void heap_double_free(float *a, int bug)
{
    __shared__ void *block;
    if (threadIdx.x == 0)
        block = malloc(40);
    __syncthreads();
    if (threadIdx.x <= bug)
        free(block); // !
}

// check: --block 32 => out-of-bounds "frees offset 4 of" "an address that malloc did not give"
__global__ void heap_bad_free(float *a, int bug)
{
    float *block = (float *)malloc(8);
    free(block + bug);       // !
    free(bug ? a : nullptr); // !
}

// check: --block 32 => uninitialized-read "malloc"
__global__ void heap_unwritten(float *a, int bug)
{
    float *block = (float *)malloc(2 * sizeof(float));
    block[0] = 1;
    a[threadIdx.x] = block[bug]; // !
    free(block);
}

// check: --block 8,8 => uninitialized-read data-race? "the size and the shape"
__global__ void library_with_another_shape(float *a, int bug)
{
    using Flat = cub::BlockReduce<float, 64>;
    using Square = cub::BlockReduce<float, 8, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 8>;
    __shared__ Flat::TempStorage flat;
    __shared__ Square::TempStorage square;
    float sum = bug ? Flat(flat).Sum(a[64]) : Square(square).Sum(a[64]); // !
    if (threadIdx.x + threadIdx.y == 0)
        a[0] = sum;
}

// check: --block 64 => uninitialized-read "reads items[1]"
__global__ void library_with_a_ragged_tile(float *a, int bug)
{
    using Load = cub::BlockLoad<__half2, 64, 2, cub::BLOCK_LOAD_TRANSPOSE>;
    using Reduce = cub::BlockReduce<float, 64>;
    __shared__ Load::TempStorage tile;
    __shared__ Reduce::TempStorage sums;
    __half2 pairs[2];
    Load(tile).Load((__half2 *)a + 64, pairs, 3);
    float items[2];
    if (threadIdx.x < 2)
        items[0] = __low2float(pairs[0]);
    float sum = Reduce(sums).Sum(items[0], 2);
    if (threadIdx.x == 0)
        a[0] = sum + items[bug]; // !
}

// check: --block 32 => uninitialized-read "reads fragment[2]" "reads last"
__global__ void stale_from_the_last_trip(float *a, int bug)
{
    float sum = 0, before = 0;
    for (int tile = 0; tile < 3; tile++) {
        float fragment[4], last;
        for (int i = 0; i < 4; i++)
            if (tile * 4 + i < 10 || !bug)
                fragment[i] = a[64 + tile * 4 + i];
        if (tile < 2 || !bug)
            last = a[64 + tile];
        for (int i = 0; i < 4; i++)
            sum += fragment[i]; // !
        sum += last * before;   // !
        before = last;
    }
    a[threadIdx.x] = sum;
}

// check: --block 32 => uninitialized-read assertion? "reads kept[1]"
__global__ void scope_that_opens_with_a_loop(float *a, int bug)
{
    int i = 0;
    float carried[2];
    for (int tile = 0; tile < 2; tile++, i = 0) {
        float kept[2];
        do {
            kept[i] = i ? kept[0] + 1 : a[64];
        } while (++i < 2 - bug * tile);
        assert(kept[1] == 65); // !
        assert(!tile || carried[0] == 64);
        carried[0] = kept[0];
    }
}

__device__ void copy_floats(float *to, const float *from, int count)
{
    while (count--)
        *to++ = *from++; // !
}

__device__ void copy_halfway(float *to, const float *from, int count)
{
    copy_floats(to + 4, from, count);
}

// check: --block 32 => out-of-bounds "writes small[8], past the end"
__global__ void past_an_array_two_calls_away(float *a, int bug)
{
    float small[8], large[16];
    copy_floats(large, a + 64, 16);
    copy_floats(small, a + 64, 4);
    copy_halfway(small, large, 4 + bug); // !
    copy_floats(a + threadIdx.x, small + 7, 1);
    assert(small[7] == 67 && large[0] == 64 && large[15] == 79);
}

// check: --block 32 => out-of-bounds "reads row[-1], before the start" "byte 16 of tile"
__global__ void round_arrays_by_reference(float *a, int bug)
{
    float row[4] = {}, other[3] = {};
    cuda::std::array<float, 4> tile = {};
    const float *chosen = threadIdx.x % 2 ? other : row;
    for (int i = 0; i < 4 + bug; i++)
        tile[i] = 1;                                           // !
    a[threadIdx.x] = chosen[threadIdx.x ? 0 : -bug] + tile[0]; // !
}

template <int N> __device__ float element(float (&values)[N], int i)
{
    return values[i]; // !
}

// check: --block 32 => out-of-bounds "index 4 in values"
__global__ void past_a_row_by_reference(float *a, int bug)
{
    float tile[2][4] = {};
    a[threadIdx.x] = element(tile[0], 3 + bug); // !
}

__device__ const float &greater(const float &x, const float &y)
{
    return x > y ? x : y;
}

// check: --block 32 => out-of-bounds "a temporary, whose statement has ended"
__global__ void reference_to_a_temporary(float *a, int bug)
{
    float own = a[64];
    const float &lasting = own + 1;
    const float &kept = greater(own, lasting);
    const float &most = greater(own, own + (bug ? 1 : -1));
    float sum = greater(own, own + 2) + kept;
    for (const float &each : cuda::std::array<float, 2>{1, 2})
        sum += each;
    a[threadIdx.x] = sum + most; // !
}

// check: --block 32 => out-of-bounds "reads inner, whose scope has ended"
__global__ void pointer_from_one_branch(float *a, int bug)
{
    float outer = 1, *chosen = &outer;
    if (bug) {
        float inner = a[64];
        chosen = &inner;
    }
    a[threadIdx.x] = *chosen; // !
}

// check: --block 32 => out-of-bounds "another thread's local own" "shuffles the address"
__global__ void local_for_another_thread(float *a, int bug)
{
    __shared__ float *pointers[32];
    float own = 1;
    pointers[threadIdx.x] = &own; // !
    __syncthreads();
    float *chosen = bug ? &own : a + 64;
    chosen = (float *)__shfl_sync(~0U, (size_t)chosen, 0);   // !
    a[threadIdx.x] = *pointers[threadIdx.x ^ bug] + *chosen; // !
}

#pragma nv_diag_suppress implicit_return_from_non_void_function
__device__ float positive_part(float x, int bug)
{
    if (x > 0)
        return x;
    if (!bug)
        return 0;
} // !

// check: --block 32 => uninitialized-read "its function's result"
__global__ void path_with_no_return(float *a, int bug)
{
    a[threadIdx.x] = positive_part(a[threadIdx.x], bug); // !
}

// check: --block 32 => uninitialized-read "reads sum"
__global__ void accumulator_filled_once(float *a, int bug)
{
    using namespace nvcuda::wmma;
    for (int tile = 0; tile < 2; tile++) {
        nvcuda::wmma::fragment<accumulator, 16, 16, 16, float> sum;
        if (!tile || !bug)
            fill_fragment(sum, 0);
        store_matrix_sync(a, sum, 16, mem_row_major); // !
    }
}

// check: --block 32 => warp-sync data-race? "another pointer or stride in lane 16"
__global__ void fragment_by_thread(float *a, int bug)
{
    using namespace nvcuda::wmma;
    nvcuda::wmma::fragment<accumulator, 16, 16, 16, float> tile;
    load_matrix_sync(tile, a + 64 + threadIdx.x / (32 >> bug) * 8, 8, mem_row_major); // !
    a[threadIdx.x] = tile.x[0];
}

struct Source {
    __device__ virtual void give(float *values, int count) const
    {
        for (int i = 0; i < count; i++)
            values[i] = 1; // !
    }
};

// check: --block 32 => out-of-bounds "writes pair[2], past the end"
__global__ void through_a_virtual_call(float *a, int bug)
{
    Source one, other, *chosen = threadIdx.x % 2 ? &one : &other;
    float pair[2];
    chosen->give(pair, 2 + bug); // !
    a[threadIdx.x] = pair[1];
}

__device__ void count_in(float *bins, int bin)
{
    atomicAdd(&bins[bin], 1); // !
}

// check: --block 32 => out-of-bounds "past its end" "lands on large["
__global__ void clears_the_gap_in_a_function(float *a, int bug)
{
    __shared__ float small[32], large[4096];
    small[threadIdx.x] = 0;
    for (int i = threadIdx.x; i < 4096; i += 32)
        large[i] = 0;
    __syncthreads();
    count_in(large, threadIdx.x + 2048);
    count_in(a, threadIdx.x);
    count_in(small, threadIdx.x + bug * 2048); // !
}
