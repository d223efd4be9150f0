// What host code reads and writes of the memory that it shares with the device.
#ifndef TILESTEP_STANDIN_HOST_ACCESSES_H
#define TILESTEP_STANDIN_HOST_ACCESSES_H

#include "standin/allocations.h"

void note_host_access(const volatile void *address, size_t size, bool writes, const void *code);
void flush_host_accesses(void); // under the lock, before any clock or allocation changes
void refresh_host_watch(void);  // under the lock, after they have
// Any store may be a waiting kernel's flag, which hands over only what came before it. So the next
// few lines that store are each work of their own.
void keep_host_accesses_in_order(bool keeps);
void watch_host_memory(const allocation *memory);

#endif
