// The functions that -fsanitize=thread makes host code call: see toolchain/host_hooks.h.
#include "standin/host_accesses.h"
#include "standin/host_threads.h"

#define CALLER __builtin_return_address(0)
#define ORDER __ATOMIC_SEQ_CST

#define IGNORED(name)                                                                              \
    void __tsan_##name(void)                                                                       \
    {                                                                                              \
    }

IGNORED(init)
IGNORED(func_entry)
IGNORED(func_exit)
IGNORED(vptr_read)
IGNORED(vptr_update)
IGNORED(ignore_thread_begin)
IGNORED(ignore_thread_end)

#define ACCESS(name, size, writes)                                                                 \
    void __tsan_##name##size(void *address)                                                        \
    {                                                                                              \
        note_host_access(address, size, writes, CALLER);                                           \
    }
#define ACCESSES(size)                                                                             \
    ACCESS(read, size, false)                                                                      \
    ACCESS(write, size, true)                                                                      \
    ACCESS(unaligned_read, size, false)                                                            \
    ACCESS(unaligned_write, size, true)

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

void __tsan_read_range(void *address, size_t size)
{
    note_host_access(address, size, false, CALLER);
}

void __tsan_write_range(void *address, size_t size)
{
    note_host_access(address, size, true, CALLER);
}

// The caller's memory order follows the arguments below, and the strongest serves for all.
#define ATOMIC(type, name, parameters, writes, operation)                                          \
    type name parameters                                                                           \
    {                                                                                              \
        note_host_access(cell, sizeof *cell, writes, CALLER);                                      \
        meet_at(cell);                                                                             \
        type result = operation;                                                                   \
        meet_at(cell);                                                                             \
        return result;                                                                             \
    }
#define UPDATE(bits, name, builtin)                                                                \
    ATOMIC(uint##bits##_t, __tsan_atomic##bits##_##name,                                           \
           (volatile uint##bits##_t * cell, uint##bits##_t value), true,                           \
           __atomic_##builtin(cell, value, ORDER))
#define COMPARE(bits, name)                                                                        \
    ATOMIC(int, __tsan_atomic##bits##_compare_exchange_##name,                                     \
           (volatile uint##bits##_t * cell, uint##bits##_t * expected, uint##bits##_t value),      \
           true, __atomic_compare_exchange_n(cell, expected, value, false, ORDER, ORDER))
#define ATOMICS(bits)                                                                              \
    ATOMIC(uint##bits##_t, __tsan_atomic##bits##_load, (const volatile uint##bits##_t *cell),      \
           false, __atomic_load_n(cell, ORDER))                                                    \
    ATOMIC(uint##bits##_t, __tsan_atomic##bits##_compare_exchange_val,                             \
           (volatile uint##bits##_t * cell, uint##bits##_t expected, uint##bits##_t value), true,  \
           __sync_val_compare_and_swap(cell, expected, value))                                     \
    UPDATE(bits, store, exchange_n)                                                                \
    UPDATE(bits, exchange, exchange_n)                                                             \
    UPDATE(bits, fetch_add, fetch_add)                                                             \
    UPDATE(bits, fetch_sub, fetch_sub)                                                             \
    UPDATE(bits, fetch_and, fetch_and)                                                             \
    UPDATE(bits, fetch_or, fetch_or)                                                               \
    UPDATE(bits, fetch_xor, fetch_xor)                                                             \
    UPDATE(bits, fetch_nand, fetch_nand)                                                           \
    COMPARE(bits, strong)                                                                          \
    COMPARE(bits, weak)

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

void __tsan_atomic_thread_fence(void)
{
    __atomic_thread_fence(ORDER);
}

void __tsan_atomic_signal_fence(void)
{
    __atomic_signal_fence(ORDER);
}
