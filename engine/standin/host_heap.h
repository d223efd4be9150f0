// The sizes of the blocks that the program has from malloc, and so from new.
#ifndef TILESTEP_STANDIN_HOST_HEAP_H
#define TILESTEP_STANDIN_HOST_HEAP_H

#include "standin/host_buffers.h"

void watch_host_heap(void);
bool find_heap_block(const char *address, host_buffer *found);

#endif
