// `tilestep build` puts this into each host file that it compiles. The file then has its own hooks,
// so it links and runs anywhere, and they do nothing unless the stand-in is in the process.
#pragma once
#pragma GCC system_header

#define TS_HOOK_SHARED __attribute__((weak, visibility("hidden")))
#define TS_HOOK(type, name, parameters)                                                            \
    TS_HOOK_SHARED __attribute__((no_sanitize_thread))                                             \
    type tilestep_hook_##name parameters __asm__("__tsan_" #name);                                 \
    type tilestep_hook_##name parameters

// As standin/built_code.c fills it.
TS_HOOK_SHARED struct tilestep_hooks {
    void (*access)(const volatile void *, __SIZE_TYPE__, int, const void *);
    void (*meet)(const volatile void *);
} tilestep_hooks;

#define TS_HOOK_ACCESS(address, size, writes)                                                      \
    if (tilestep_hooks.access)                                                                     \
    tilestep_hooks.access(address, size, writes, __builtin_return_address(0))
#define TS_HOOK_MEET(object)                                                                       \
    if (tilestep_hooks.meet)                                                                       \
    tilestep_hooks.meet(object)
#include "hook_functions.h"

void *tilestep_dlsym(void *, const char *) __asm__("dlsym") __attribute__((weak));

TS_HOOK(void, init, (void))
{
    typedef void joiner(struct tilestep_hooks *);
    joiner *join = tilestep_dlsym && !tilestep_hooks.meet
                       ? (joiner *)tilestep_dlsym(0, "tilestep_join_hooks")
                       : 0;
    if (join)
        join(&tilestep_hooks);
}
