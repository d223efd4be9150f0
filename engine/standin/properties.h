// What a device says of itself.
#ifndef TILESTEP_STANDIN_PROPERTIES_H
#define TILESTEP_STANDIN_PROPERTIES_H

#include <cuda_runtime_api.h>

int device_attribute(enum cudaDeviceAttr attribute);
size_t device_memory_bytes(void);

#endif
