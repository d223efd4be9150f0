// The clusters that a launch may have.
#ifndef TILESTEP_STANDIN_CLUSTERS_H
#define TILESTEP_STANDIN_CLUSTERS_H

#include "standin/modules.h"

// The cluster that a launch asks for, by attribute or by its kernel; zeros if there is none.
ts_dim3 cluster_of(const kernel *launched, const cudaLaunchConfig_t *given);
cudaError_t check_cluster(const kernel *launched, ts_dim3 cluster, dim3 grid, ts_host_kind kind);

#endif
