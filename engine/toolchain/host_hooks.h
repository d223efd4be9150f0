// How a program's host code is made to tell the stand-in what it reads, writes and waits for.
#ifndef TILESTEP_TOOLCHAIN_HOST_HOOKS_H
#define TILESTEP_TOOLCHAIN_HOST_HOOKS_H

// The compiler calls a function at each access, which standin/compiler_hooks.c supplies in place of
// ThreadSanitizer. The program is not to think that it runs under that.
#define TS_HOST_HOOK_FLAGS                                                                         \
    "-Xcompiler=-fsanitize=thread,-U__SANITIZE_THREAD__,-fno-builtin-memcpy,"                      \
    "-fno-builtin-memmove,-fno-builtin-memset,-fno-builtin-memcmp,-U_FORTIFY_SOURCE"

// The library calls that standin/library_hooks.c wraps.
#define TS_HOST_HOOK_LINK_FLAGS                                                                    \
    "-Xlinker=--wrap=memcpy,--wrap=memmove,--wrap=memset,--wrap=memcmp,--wrap=strcpy,"             \
    "--wrap=strncpy,--wrap=strlen,--wrap=strcmp,--wrap=puts,--wrap=fread,--wrap=fwrite,"           \
    "--wrap=read,--wrap=write,--wrap=_ZNSi4readEPcl,--wrap=_ZNSo5writeEPKcl,"                      \
    "--wrap=pthread_mutex_lock,--wrap=pthread_mutex_trylock,--wrap=pthread_mutex_unlock,"          \
    "--wrap=pthread_rwlock_rdlock,--wrap=pthread_rwlock_wrlock,--wrap=pthread_rwlock_unlock,"      \
    "--wrap=pthread_spin_lock,--wrap=pthread_spin_unlock,--wrap=pthread_barrier_wait,"             \
    "--wrap=pthread_cond_wait,--wrap=pthread_cond_timedwait,--wrap=pthread_cond_clockwait,"        \
    "--wrap=pthread_once,--wrap=sem_wait,--wrap=sem_trywait,--wrap=sem_post,"                      \
    "--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,"                                       \
    "--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"

#endif
