// The hooks of a program that is linked with the stand-in: see toolchain/host_hooks.h.
#include "standin/host_accesses.h"
#include "standin/host_threads.h"

#define TS_HOOK(type, name, parameters) type __tsan_##name parameters
#define TS_HOOK_ACCESS(address, size, writes)                                                      \
    note_host_access(address, size, writes, __builtin_return_address(0))
#define TS_HOOK_MEET(object) meet_at(object)
#include "standin/hook_functions.h"

TS_HOOK_IGNORED(init)
