// CUB's block and warp primitives, used correctly. The comments are as in idioms.cu.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

// check: --grid 2 --block 96 --arg in=iota:96 --arg out=uninit:192
__global__ void reduce_and_scan(const int *in, int *out)
{
    using Reduce = cub::BlockReduce<int, 96>;
    using Scan = cub::BlockScan<int, 96>;
    __shared__ union {
        Reduce::TempStorage reduce;
        Scan::TempStorage scan;
    } storage;
    int total = Reduce(storage.reduce).Sum(in[threadIdx.x], 70), before;
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(in[threadIdx.x], before);
    out[blockIdx.x * 96 + threadIdx.x] = threadIdx.x ? before : total;
}

// check: --block 64 --arg keys=random:128
__global__ void load_and_sort(int *keys)
{
    using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<int, 64, 2>;
    __shared__ Load::TempStorage loading;
    __shared__ Sort::TempStorage sorting;
    int mine[2];
    Load(loading).Load(keys, mine, 100, 0);
    Sort(sorting).Sort(mine, 0, 8);
    keys[threadIdx.x] = mine[0];
}

// check: --block 32 --arg out=uninit:1
__global__ void part_of_a_warp(int *out)
{
    using Reduce = cub::WarpReduce<int, 12>;
    __shared__ Reduce::TempStorage storage;
    if (threadIdx.x < 12) {
        int sum = Reduce(storage).Sum(1);
        if (threadIdx.x == 0)
            *out = sum;
    }
}
