// The block or variable of the host's that an address lies in, where that is known for sure.
#ifndef TILESTEP_STANDIN_HOST_BUFFERS_H
#define TILESTEP_STANDIN_HOST_BUFFERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct host_buffer {
    const char *start;
    size_t size;
    const char *name; // NULL for a block of the heap
    bool is_freed;
} host_buffer;

// A call in progress, known by where its frame ends and where that returns to.
typedef struct stack_frame {
    uintptr_t address, end, return_address;
    uintptr_t resumes; // where its own code goes on
} stack_frame;

bool find_host_buffer(const char *address, host_buffer *found); // under the lock
stack_frame frame_holding(uintptr_t address); // with no end, if no frame of this thread's does
bool is_mapped(const void *start, size_t size);

#endif
