#include "standin/handles.h"

#include <search.h>
#include <stdlib.h>

#include "standin/call.h"

static int compare_handles(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

bool has_handle(const handle_set *set, const void *handle)
{
    return tfind(handle, &set->tree, compare_handles);
}

cudaError_t check_handle(const handle_set *set, const void *handle)
{
    if (has_handle(set, handle))
        return cudaSuccess;
    return refuse(set->refusal, "the %s was never created, or was destroyed", set->noun);
}

void *create_handle(handle_set *set, const void *value, size_t size)
{
    void *handle = ts_copy(value, size);
    if (!tsearch(handle, &set->tree, compare_handles))
        abort(); // out of memory
    return handle;
}

void destroy_handle(handle_set *set, void *handle)
{
    tdelete(handle, &set->tree, compare_handles);
    free(handle);
}
