// Which blocks make up a cluster. Ranks count x first, as blocks do.
#include "event/event.h"

ts_dim3 ts_cluster_shape(const ts_launch *launch)
{
    return ts_volume(launch->cluster) ? launch->cluster : (ts_dim3){1, 1, 1};
}

ts_dim3 ts_place_in(ts_dim3 size, uint32_t number)
{
    return (ts_dim3){number % size.x, number / size.x % size.y, number / size.x / size.y};
}

static uint32_t number_in(ts_dim3 size, ts_dim3 place)
{
    return place.x + size.x * (place.y + size.y * place.z);
}

uint32_t ts_cluster_size(const ts_launch *launch)
{
    return (uint32_t)ts_volume(ts_cluster_shape(launch));
}

uint32_t ts_cluster_rank(const ts_launch *launch, uint32_t block)
{
    ts_dim3 cluster = ts_cluster_shape(launch), place = ts_place_in(launch->grid, block);
    return number_in(cluster,
                     (ts_dim3){place.x % cluster.x, place.y % cluster.y, place.z % cluster.z});
}

uint32_t ts_cluster_member(const ts_launch *launch, uint32_t block, uint32_t rank)
{
    ts_dim3 cluster = ts_cluster_shape(launch);
    return block - number_in(launch->grid, ts_place_in(cluster, ts_cluster_rank(launch, block))) +
           number_in(launch->grid, ts_place_in(cluster, rank));
}
