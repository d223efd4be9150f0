// The devices that a program sees. All of them are served by the one back end.
#ifndef TILESTEP_STANDIN_DEVICE_H
#define TILESTEP_STANDIN_DEVICE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_DEVICES = 16 };

extern _Thread_local int current_device;

int device_count(void);
cudaError_t check_device(int device);
#define DEVICE_QUERY(device, work) CUDA_QUERY(THEN(check_device(device), work))
bool has_peer_access(int device, int peer);
uint32_t pending_launch_limit(void);
uint32_t stack_limit(void);

#endif
