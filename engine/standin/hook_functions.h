// Defines the functions that -fsanitize=thread makes host code call. It goes into the user's own
// files too, so it is both C and C++ and includes nothing. Define these first:
//   TS_HOOK(type, name, parameters)   the head of __tsan_NAME
//   TS_HOOK_ACCESS(address, size, writes), TS_HOOK_MEET(object)

#define TS_HOOK_IGNORED(name)                                                                      \
    TS_HOOK(void, name, (void))                                                                    \
    {                                                                                              \
    }

TS_HOOK_IGNORED(func_entry)
TS_HOOK_IGNORED(func_exit)
TS_HOOK_IGNORED(vptr_read)
TS_HOOK_IGNORED(vptr_update)
TS_HOOK_IGNORED(ignore_thread_begin)
TS_HOOK_IGNORED(ignore_thread_end)

#define TS_HOOK_SIZED(name, size, writes)                                                          \
    TS_HOOK(void, name##size, (void *address))                                                     \
    {                                                                                              \
        TS_HOOK_ACCESS(address, size, writes);                                                     \
    }
#define TS_HOOK_ACCESSES(size)                                                                     \
    TS_HOOK_SIZED(read, size, 0)                                                                   \
    TS_HOOK_SIZED(write, size, 1)                                                                  \
    TS_HOOK_SIZED(unaligned_read, size, 0)                                                         \
    TS_HOOK_SIZED(unaligned_write, size, 1)

TS_HOOK_ACCESSES(1)
TS_HOOK_ACCESSES(2)
TS_HOOK_ACCESSES(4)
TS_HOOK_ACCESSES(8)
TS_HOOK_ACCESSES(16)

TS_HOOK(void, read_range, (void *address, __SIZE_TYPE__ size))
{
    TS_HOOK_ACCESS(address, size, 0);
}

TS_HOOK(void, write_range, (void *address, __SIZE_TYPE__ size))
{
    TS_HOOK_ACCESS(address, size, 1);
}

// The caller's memory order follows the arguments below, and the strongest serves for all.
#define TS_HOOK_ATOMIC(type, name, parameters, writes, operation)                                  \
    TS_HOOK(type, name, parameters)                                                                \
    {                                                                                              \
        TS_HOOK_ACCESS(cell, sizeof *cell, writes);                                                \
        TS_HOOK_MEET(cell);                                                                        \
        type result = operation;                                                                   \
        TS_HOOK_MEET(cell);                                                                        \
        return result;                                                                             \
    }
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is one
#define TS_HOOK_UPDATE(bits, type, name, builtin)                                                  \
    TS_HOOK_ATOMIC(type, atomic##bits##_##name, (volatile type * cell, type value), 1,             \
                   __atomic_##builtin(cell, value, __ATOMIC_SEQ_CST))
#define TS_HOOK_COMPARE(bits, type, name)                                                          \
    TS_HOOK_ATOMIC(                                                                                \
        int, atomic##bits##_compare_exchange_##name,                                               \
        (volatile type * cell, type * expected, type value), 1,                                    \
        __atomic_compare_exchange_n(cell, expected, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
#define TS_HOOK_ATOMICS(bits, type)                                                                \
    TS_HOOK_ATOMIC(type, atomic##bits##_load, (const volatile type *cell), 0,                      \
                   __atomic_load_n(cell, __ATOMIC_SEQ_CST))                                        \
    TS_HOOK_ATOMIC(type, atomic##bits##_compare_exchange_val,                                      \
                   (volatile type * cell, type expected, type value), 1,                           \
                   __sync_val_compare_and_swap(cell, expected, value))                             \
    TS_HOOK_UPDATE(bits, type, store, exchange_n)                                                  \
    TS_HOOK_UPDATE(bits, type, exchange, exchange_n)                                               \
    TS_HOOK_UPDATE(bits, type, fetch_add, fetch_add)                                               \
    TS_HOOK_UPDATE(bits, type, fetch_sub, fetch_sub)                                               \
    TS_HOOK_UPDATE(bits, type, fetch_and, fetch_and)                                               \
    TS_HOOK_UPDATE(bits, type, fetch_or, fetch_or)                                                 \
    TS_HOOK_UPDATE(bits, type, fetch_xor, fetch_xor)                                               \
    TS_HOOK_UPDATE(bits, type, fetch_nand, fetch_nand)                                             \
    TS_HOOK_COMPARE(bits, type, strong)                                                            \
    TS_HOOK_COMPARE(bits, type, weak)
// NOLINTEND(bugprone-macro-parentheses)

TS_HOOK_ATOMICS(8, __UINT8_TYPE__)
TS_HOOK_ATOMICS(16, __UINT16_TYPE__)
TS_HOOK_ATOMICS(32, __UINT32_TYPE__)
TS_HOOK_ATOMICS(64, __UINT64_TYPE__)

TS_HOOK(void, atomic_thread_fence, (void))
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

TS_HOOK(void, atomic_signal_fence, (void))
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
