// Cooperative groups from tiles to the grid, and the barriers and warp operations beneath them.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

__global__ void groups(const unsigned *in, unsigned *out)
{
    __shared__ unsigned handed[32];
    cg::grid_group grid = cg::this_grid();
    int t = grid.thread_rank();
    unsigned x = in[t];
    unsigned *own = out + 8 * t;

    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    own[0] = cg::reduce(tile, x, cg::plus<unsigned>()) + cg::inclusive_scan(tile, x);
    own[1] = tile.shfl_xor(x, 3) + tile.shfl_up(x, 2) + tile.ballot(x & 1) + tile.any(x % 9 == 0);
    own[2] = __match_any_sync(~0U, x % 5) + __reduce_max_sync(~0U, x);
    own[3] = __syncthreads_count(x & 2) + __syncthreads_and(x) + __syncthreads_or(x % 64 == 0);

    // The two sides of a branch meet in one shuffle.
    if (t % 2)
        own[4] = __shfl_xor_sync(~0U, x, 1);
    else
        own[4] = __shfl_xor_sync(~0U, ~x, 1);

    if (threadIdx.x < 32) {
        handed[threadIdx.x] = x;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        own[5] = handed[threadIdx.x - 32];
    }

    auto both_warps = cg::tiled_partition<64>(cg::this_thread_block());
    own[6] = x + cg::reduce(both_warps, x, cg::bit_xor<unsigned>());
    grid.sync();
    own[7] = out[8 * (127 - t) + 6];
}
