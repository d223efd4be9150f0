// CUB's block and warp primitives.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

__global__ void primitives(const unsigned *in, unsigned *out)
{
    using Reduce = cub::BlockReduce<unsigned, 64>;
    using Scan = cub::BlockScan<unsigned, 64>;
    using Sort = cub::BlockRadixSort<unsigned, 64, 2>;
    __shared__ Reduce::TempStorage reduce;
    __shared__ Scan::TempStorage scan;
    __shared__ Sort::TempStorage sort;
    __shared__ cub::WarpScan<float>::TempStorage warp_scan[2];
    __shared__ cub::WarpReduce<unsigned>::TempStorage warp_reduce[2];

    int t = blockIdx.x * blockDim.x + threadIdx.x, warp = threadIdx.x / 32;
    out += 8 * t;
    out[0] = Reduce(reduce).Sum(in[t]) * (threadIdx.x == 0);
    Scan(scan).ExclusiveSum(in[t], out[1]);
    cub::WarpScan<float>(warp_scan[warp]).InclusiveSum(in[t] * 0.37f, *(float *)&out[2]);
    out[3] = cub::WarpReduce<unsigned>(warp_reduce[warp]).Sum(in[t]) * (t % 32 == 0);
    unsigned keys[2] = {in[t] % 256, in[t + 128] % 256};
    Sort(sort).Sort(keys, 0, 8);
    out[4] = keys[0];
    out[5] = keys[1];
}
