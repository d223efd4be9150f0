// Kernel launches, and the reasons for which CUDA refuses one.
#ifndef TILESTEP_STANDIN_LAUNCH_H
#define TILESTEP_STANDIN_LAUNCH_H

#include "standin/operation.h"

// The arguments come one by one, or else packed in `extra` as the driver takes them.
cudaError_t describe_launch(operation *work, const void *function, const cudaLaunchConfig_t *shape,
                            void **arguments, void **extra);
cudaError_t describe_packed_launch(operation *work, const void *function,
                                   const cudaLaunchConfig_t *shape, const uint8_t *parameters);
void keep_parameters(kernel_launch *launch, const uint8_t *parameters); // a copy; zeros for NULL
cudaError_t perform_launch(const operation *work, agent *doer);

cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream);

#endif
