// Attributes of streams and kernel nodes that change no result, kept to be read back.
#ifndef TILESTEP_STANDIN_HINTS_H
#define TILESTEP_STANDIN_HINTS_H

#include <cuda_runtime_api.h>
#include <stdint.h>

uint64_t new_id(void); // of a stream, a node or a capture
cudaLaunchAttributeValue *hint_of(uint64_t owner,
                                  cudaLaunchAttributeID attribute); // zeros at first
void copy_hints(uint64_t to, uint64_t from);

#endif
