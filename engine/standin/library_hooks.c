// The library calls by which host code touches memory or waits for another thread. The linker sends
// the program's own calls here: toolchain/host_hooks.h lists them.
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "standin/host_accesses.h"
#include "standin/host_threads.h"

#define READS(address, size) note_host_access(address, size, false, __builtin_return_address(0))
// The cache has a slot for each caller, and a copy needs two.
#define WRITES(address, size)                                                                      \
    note_host_access(address, size, true, (char *)__builtin_return_address(0) - 1)

// `after` may use the call's `result`.
#define WRAP(type, name, parameters, arguments, before, after)                                     \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        before;                                                                                    \
        type result = name arguments;                                                              \
        after;                                                                                     \
        return result;                                                                             \
    }
#define TOUCHING(type, name, parameters, arguments, touches)                                       \
    WRAP(type, name, parameters, arguments, , touches)
#define MEETING(name, parameters, arguments, object)                                               \
    WRAP(int, name, parameters, arguments, meet_at(object), meet_at(object))

// From the C++ library: istream::read, ostream::write, condition_variable::wait, and the guards of
// local static variables.
void *_ZNSi4readEPcl(void *stream, char *to, long size) __attribute__((weak));
void *_ZNSo5writeEPKcl(void *stream, const char *from, long size) __attribute__((weak));
int _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE(void *condition, void **lock)
    __attribute__((weak));
int __cxa_guard_acquire(void *guard) __attribute__((weak));
int __cxa_guard_release(void *guard) __attribute__((weak));

// clang-format off
TOUCHING(void *, memcpy, (void *to, const void *from, size_t size), (to, from, size),
         (READS(from, size), WRITES(to, size)))
TOUCHING(void *, memmove, (void *to, const void *from, size_t size), (to, from, size),
         (READS(from, size), WRITES(to, size)))
TOUCHING(void *, memset, (void *to, int value, size_t size), (to, value, size), WRITES(to, size))
TOUCHING(int, memcmp, (const void *a, const void *b, size_t size), (a, b, size),
         (READS(a, size), READS(b, size)))
// NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.strcpy): the program's own call
TOUCHING(char *, strcpy, (char *to, const char *from), (to, from),
         (READS(from, strlen(to) + 1), WRITES(to, strlen(to) + 1)))
TOUCHING(char *, strncpy, (char *to, const char *from, size_t size), (to, from, size),
         (READS(from, strnlen(from, size)), WRITES(to, size)))
TOUCHING(size_t, strlen, (const char *text), (text), READS(text, result + 1))
TOUCHING(int, strcmp, (const char *a, const char *b), (a, b), (READS(a, 1), READS(b, 1)))
TOUCHING(int, puts, (const char *text), (text), READS(text, strlen(text) + 1))
TOUCHING(size_t, fread, (void *to, size_t size, size_t count, FILE *file), (to, size, count, file),
         WRITES(to, size * result))
TOUCHING(size_t, fwrite, (const void *from, size_t size, size_t count, FILE *file),
         (from, size, count, file), READS(from, size * result))
TOUCHING(ssize_t, read, (int file, void *to, size_t size), (file, to, size),
         WRITES(to, result > 0 ? (size_t)result : 0))
TOUCHING(ssize_t, write, (int file, const void *from, size_t size), (file, from, size),
         READS(from, result > 0 ? (size_t)result : 0))
TOUCHING(void *, _ZNSi4readEPcl, (void *stream, char *to, long size), (stream, to, size),
         WRITES(to, (size_t)size))
TOUCHING(void *, _ZNSo5writeEPKcl, (void *stream, const char *from, long size),
         (stream, from, size), READS(from, (size_t)size))

MEETING(pthread_mutex_lock, (pthread_mutex_t *lock), (lock), lock)
MEETING(pthread_mutex_trylock, (pthread_mutex_t *lock), (lock), lock)
MEETING(pthread_rwlock_rdlock, (pthread_rwlock_t *lock), (lock), lock)
MEETING(pthread_rwlock_wrlock, (pthread_rwlock_t *lock), (lock), lock)
MEETING(pthread_spin_lock, (pthread_spinlock_t *lock), (lock), lock)
MEETING(pthread_barrier_wait, (pthread_barrier_t *barrier), (barrier), barrier)
MEETING(pthread_cond_wait, (pthread_cond_t *condition, pthread_mutex_t *lock), (condition, lock),
        lock)
MEETING(pthread_cond_timedwait,
        (pthread_cond_t *condition, pthread_mutex_t *lock, const struct timespec *until),
        (condition, lock, until), lock)
MEETING(pthread_cond_clockwait,
        (pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,
         const struct timespec *until),
        (condition, lock, clock, until), lock)
MEETING(_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE, (void *condition, void **lock),
        (condition, lock), *lock)
MEETING(sem_wait, (sem_t *semaphore), (semaphore), semaphore)
MEETING(sem_trywait, (sem_t *semaphore), (semaphore), semaphore)
MEETING(__cxa_guard_acquire, (void *guard), (guard), guard)

// These only give, so they learn nothing of those who come after them.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is one
#define GIVING(name, type) WRAP(int, name, (type *object), (object), meet_at(object), )
GIVING(pthread_mutex_unlock, pthread_mutex_t)
GIVING(pthread_rwlock_unlock, pthread_rwlock_t)
GIVING(pthread_spin_unlock, pthread_spinlock_t)
GIVING(sem_post, sem_t)
GIVING(__cxa_guard_release, void)
// clang-format on

static _Thread_local pthread_once_t *once_control;
static _Thread_local void (*once_function)(void);

static void run_once(void)
{
    pthread_once_t *control = once_control;
    once_function();
    meet_at(control);
}

int __wrap_pthread_once(pthread_once_t *control, void (*function)(void))
{
    once_control = control;
    once_function = function;
    int result = pthread_once(control, run_once);
    meet_at(control);
    return result;
}
