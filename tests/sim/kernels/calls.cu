// Recursion, function pointers, structs by value, every address space, printf and the heap.
#include <cstdio>

struct Pair {
    int whole;
    float part;
};
struct Table {
    unsigned cells[6];
};

__constant__ int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ short offsets[4] = {-3, 40, -500, 6000};
__device__ const short *last_offset = &offsets[3];

__device__ unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ Pair halve(Pair pair)
{
    return {pair.whole / 2, pair.part / 2};
}

__device__ Pair negate(Pair pair)
{
    return {-pair.whole, -pair.part};
}

__device__ Pair (*steps[2])(Pair) = {halve, negate};

__device__ unsigned pick(Table table, unsigned index)
{
    return table.cells[index % 6];
}

__device__ unsigned sum_through(const unsigned *cells, int count)
{
    unsigned sum = 0;
    for (int i = 0; i < count; i++)
        sum += cells[i];
    return sum;
}

__global__ void calls(const unsigned *in, unsigned *out)
{
    __shared__ uint4 quads[64];
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned x = in[t];
    out += 8 * t;
    out[0] = fibonacci(x % 6);

    Pair pair = steps[x >> 4 & 1]({(int)x, t * 0.3f});
    out[1] = pair.whole + (int)pair.part + primes[x % 8] + offsets[t % 4] + *last_offset;

    Table table = {{x, x >> 1, x >> 2, x >> 3, x >> 4, x >> 5}};
    out[2] = pick(table, t);

    quads[threadIdx.x] = reinterpret_cast<const uint4 *>(in)[t];
    __syncthreads();
    const unsigned *anywhere = t % 3 == 0 ? table.cells : t % 3 == 1 ? &quads[63 - t % 64].x : in;
    out[3] = sum_through(anywhere, 1 + x % 4);

    switch (x % 5) {
    case 0:
        out[4] = __popc(x) + __clz(x) + __ffs(x) + __brev(x);
        break;
    case 1:
        out[4] = __umul64hi(x * 0x100000001ULL, 0x123456789abcdefULL) % 1000003;
        break;
    case 3:
        out[4] = (signed char)x / 3 + __byte_perm(x, ~x, 0x5140);
        break;
    default:
        out[4] = (unsigned)((unsigned __int128)x * 0xfedcba9876543210ULL >> 40);
    }
    if (t == 5) {
        unsigned *cell = (unsigned *)malloc(sizeof *cell);
        *cell = x;
        out[5] = *cell;
        free(cell);
    }
    if (t % 50 == 0)
        printf("%3d: %#x %s %.3f %lld\n", t, x, t ? "more" : "first", pair.part, -5LL * t);
}
