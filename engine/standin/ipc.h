// Device memory that processes share. On the simulator it lies in a file in memory.
#ifndef TILESTEP_STANDIN_IPC_H
#define TILESTEP_STANDIN_IPC_H

#include "standin/call.h"

int new_memory_file(size_t size); // -1, and refused, if there is no room
void map_memory_file(uint64_t address, size_t size, int descriptor); // as ts_backend has it
// For each call that shares memory. It stops a GPU run, and makes a check incomplete.
void begin_sharing(void);
bool has_shared_memory(void);
void withdraw_export(const void *start); // of an allocation that is freed

#endif
