#include "standin/clusters.h"

#include <string.h>

#include "standin/call.h"
#include "standin/modules.h"
#include "standin/occupancy.h"
#include "standin/properties.h"

enum { PORTABLE_CLUSTER_BLOCKS = 8 };

ts_dim3 cluster_of(const kernel *launched, const cudaLaunchConfig_t *given)
{
    for (unsigned i = 0; given && i < given->numAttrs; i++) {
        const cudaLaunchAttributeValue *value = &given->attrs[i].val;
        ts_dim3 cluster = {value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
        if (given->attrs[i].id == cudaLaunchAttributeClusterDimension &&
            (cluster.x | cluster.y | cluster.z))
            return cluster;
    }
    return launched->required_cluster;
}

static int largest_cluster(const kernel *launched)
{
    return launched->allows_large_clusters ? TS_MAX_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS;
}

cudaError_t check_cluster(const kernel *launched, ts_dim3 cluster, dim3 grid, ts_host_kind kind)
{
    const char *name = launched->function->source_name;
    ts_dim3 required = launched->required_cluster;
    double blocks = (double)cluster.x * cluster.y * cluster.z;
    if (!(cluster.x | cluster.y | cluster.z))
        return cudaSuccess;
    if (blocks > 1 && !device_attribute(cudaDevAttrClusterLaunch))
        return refuse_as(kind, cudaErrorInvalidClusterSize,
                         "%s cannot run in clusters, which need --arch sm_90 or later", name);
    if (required.x && memcmp(&cluster, &required, sizeof cluster) != 0)
        return refuse_as(kind, cudaErrorInvalidClusterSize,
                         "%s requires clusters of %u x %u x %u blocks, not %u x %u x %u", name,
                         required.x, required.y, required.z, cluster.x, cluster.y, cluster.z);
    if (!blocks || blocks > largest_cluster(launched))
        return refuse_as(kind, cudaErrorInvalidClusterSize,
                         "%s cannot run in clusters of %.0f blocks: they may have 1 to %d, or %d "
                         "with cudaFuncAttributeNonPortableClusterSizeAllowed",
                         name, blocks, PORTABLE_CLUSTER_BLOCKS, TS_MAX_CLUSTER_BLOCKS);
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): their product is not 0
    if (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z)
        return refuse_as(
            kind, cudaErrorInvalidClusterSize,
            "%s's grid of %u x %u x %u blocks does not divide into clusters of %u x %u x %u", name,
            grid.x, grid.y, grid.z, cluster.x, cluster.y, cluster.z);
    return cudaSuccess;
}

static int blocks_that_fit(const kernel *asked, const cudaLaunchConfig_t *given)
{
    int threads = (int)(given->blockDim.x * given->blockDim.y * given->blockDim.z);
    return resident_blocks(asked, TS_MAX(threads, 1), given->dynamicSmemBytes) *
           device_attribute(cudaDevAttrMultiProcessorCount);
}

static cudaError_t potential_size(int *size, const void *function, const cudaLaunchConfig_t *given)
{
    const kernel *asked = find_kernel(function);
    if (!asked || !given)
        return asked ? refuse_null() : refuse_kernel(TS_HOST_FAILED_CALL);
    int most = asked->required_cluster.x ? (int)ts_volume(asked->required_cluster)
                                         : largest_cluster(asked);
    return ANSWER(size, TS_MIN(most, blocks_that_fit(asked, given)));
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *size, const void *function,
                                                 const cudaLaunchConfig_t *given)
{
    return CUDA_CALL(potential_size(size, function, given));
}

static cudaError_t active_clusters(int *count, const void *function,
                                   const cudaLaunchConfig_t *given)
{
    const kernel *asked = find_kernel(function);
    if (!asked || !given)
        return asked ? refuse_null() : refuse_kernel(TS_HOST_FAILED_CALL);
    ts_dim3 cluster = cluster_of(asked, given);
    if (!(cluster.x | cluster.y | cluster.z))
        return refuse(cudaErrorInvalidClusterSize, "the launch has no cluster size");
    cudaError_t status = check_cluster(asked, cluster, given->gridDim, TS_HOST_FAILED_CALL);
    return status ? status : ANSWER(count, blocks_that_fit(asked, given) / (int)ts_volume(cluster));
}

cudaError_t cudaOccupancyMaxActiveClusters(int *count, const void *function,
                                           const cudaLaunchConfig_t *given)
{
    return CUDA_CALL(active_clusters(count, function, given));
}
