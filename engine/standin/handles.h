// The streams, events, graphs or the like that are alive, so that any other pointer can be refused.
#ifndef TILESTEP_STANDIN_HANDLES_H
#define TILESTEP_STANDIN_HANDLES_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

typedef struct handle_set {
    const char *noun;
    cudaError_t refusal;
    void *tree;
} handle_set;

bool has_handle(const handle_set *set, const void *handle);
cudaError_t check_handle(const handle_set *set, const void *handle);
void *create_handle(handle_set *set, const void *value, size_t size); // a copy of the value
void destroy_handle(handle_set *set, void *handle);

#endif
