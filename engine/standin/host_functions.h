// The functions of the program that streams and graphs call.
#ifndef TILESTEP_STANDIN_HOST_FUNCTIONS_H
#define TILESTEP_STANDIN_HOST_FUNCTIONS_H

#include "standin/operation.h"

cudaError_t describe_host_function(operation *work, cudaHostFn_t function, void *data);
cudaError_t perform_host_function(const operation *work, agent *doer);

#endif
