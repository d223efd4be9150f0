// What tilestep puts before an OpenCL kernel, in place of the parts of libclc that lose
// information.
#pragma clang system_header

// The barrier's number holds the fences that it lacks: 1 for local memory, and 2 for global. Flags
// that are not constant count as both.
#define TILESTEP_BARRIER(number)                                                                   \
    __asm__ volatile("bar.sync %0; // %1" ::"n"(number), "n"(__COUNTER__) : "memory")
#define barrier(flags) TILESTEP_BARRIER(__builtin_constant_p(flags) ? ~(flags)&3 : 0)
#define work_group_barrier(flags, ...) barrier(flags)

// Each element is copied by the next work-item, so that one which touches "its own" too early
// races.
#define TILESTEP_SIDE(space, stride)                                                               \
    static inline __attribute__((overloadable, always_inline, nodebug)) size_t tilestep_stride(    \
        const space void *side, size_t given)                                                      \
    {                                                                                              \
        return stride;                                                                             \
    }
TILESTEP_SIDE(global, given)
TILESTEP_SIDE(local, 1)
#define TILESTEP_ITEMS (get_local_size(0) * get_local_size(1) * get_local_size(2))
#define TILESTEP_ITEM                                                                              \
    ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))

// Each work-item tells engine/check/group_copies.c of its steps. What it tells is never 0.
#define event_t ulong
#define TILESTEP_TELL(kind, value)                                                                 \
    __asm__ volatile(                                                                              \
        "{ .reg .b64 tilestep_group_copy; mov.b64 tilestep_group_copy, %0; } // %1" ::"l"(         \
            (ulong)(value) << 2 | (kind)),                                                         \
        "n"(__COUNTER__)                                                                           \
        : "memory")
#define TILESTEP_MIX(hash, value) (((hash) ^ (ulong)(value)) * 0x9e3779b97f4a7c15)
#define TILESTEP_OWN __attribute__((nodebug))
#define async_work_group_strided_copy(to, from, count, stride, event)                              \
    ({                                                                                             \
        TILESTEP_OWN __auto_type tilestep_to = (to);                                               \
        TILESTEP_OWN __auto_type tilestep_from = (from);                                           \
        TILESTEP_OWN ulong tilestep_count = (count), tilestep_step = (stride),                     \
                           tilestep_event = (event), tilestep_at;                                  \
        tilestep_at = TILESTEP_MIX(TILESTEP_MIX(__LINE__, tilestep_to), tilestep_from);            \
        tilestep_at = TILESTEP_MIX(TILESTEP_MIX(tilestep_at, tilestep_count), tilestep_step) >> 2; \
        TILESTEP_TELL(1, tilestep_at);                                                             \
        tilestep_event = tilestep_event ? tilestep_event : tilestep_at | 1;                        \
        TILESTEP_TELL(2, tilestep_event);                                                          \
        for (tilestep_at = (TILESTEP_ITEM + 1) % TILESTEP_ITEMS; tilestep_at < tilestep_count;     \
             tilestep_at += TILESTEP_ITEMS)                                                        \
            tilestep_to[tilestep_at * tilestep_stride(tilestep_to, tilestep_step)] =               \
                tilestep_from[tilestep_at * tilestep_stride(tilestep_from, tilestep_step)];        \
        TILESTEP_TELL(0, tilestep_event | 1);                                                      \
        tilestep_event;                                                                            \
    })
#define async_work_group_copy(to, from, count, event)                                              \
    async_work_group_strided_copy(to, from, count, 1, event)
#define wait_group_events(count, events)                                                           \
    ({                                                                                             \
        TILESTEP_OWN int tilestep_left = (count);                                                  \
        TILESTEP_OWN const event_t *tilestep_events = (events);                                    \
        TILESTEP_BARRIER(0);                                                                       \
        for (; tilestep_left > 0; tilestep_left--)                                                 \
            TILESTEP_TELL(3, *tilestep_events++);                                                  \
    })

// libclc has no 64-bit atomics. Defining one overload hides the others, so all are here.
#define TILESTEP_ATOM(space, type, name, ...)                                                      \
    static inline __attribute__((overloadable, always_inline, nodebug))                            \
    type atom_##name(volatile space type *cell, ##__VA_ARGS__)
#define TILESTEP_UPDATE(space, in, type, held, name, operation, sign)                              \
    TILESTEP_ATOM(space, type, name, type value)                                                   \
    {                                                                                              \
        __asm__ volatile("atom." in "." operation " %0, [%1], %2;"                                 \
                         : "=" held(value)                                                         \
                         : "l"(cell), held(sign value)                                             \
                         : "memory");                                                              \
        return value;                                                                              \
    }
#define TILESTEP_ATOMS_IN(space, in, type, held, kind, bits)                                       \
    TILESTEP_UPDATE(space, in, type, held, add, "add.u" bits, +)                                   \
    TILESTEP_UPDATE(space, in, type, held, sub, "add.u" bits, -)                                   \
    TILESTEP_UPDATE(space, in, type, held, min, "min." kind bits, +)                               \
    TILESTEP_UPDATE(space, in, type, held, max, "max." kind bits, +)                               \
    TILESTEP_UPDATE(space, in, type, held, and, "and.b" bits, +)                                   \
    TILESTEP_UPDATE(space, in, type, held, or, "or.b" bits, +)                                     \
    TILESTEP_UPDATE(space, in, type, held, xor, "xor.b" bits, +)                                   \
    TILESTEP_UPDATE(space, in, type, held, xchg, "exch.b" bits, +)                                 \
    TILESTEP_ATOM(space, type, inc)                                                                \
    {                                                                                              \
        return atom_add(cell, (type)1);                                                            \
    }                                                                                              \
    TILESTEP_ATOM(space, type, dec)                                                                \
    {                                                                                              \
        return atom_sub(cell, (type)1);                                                            \
    }                                                                                              \
    TILESTEP_ATOM(space, type, cmpxchg, type expected, type value)                                 \
    {                                                                                              \
        __asm__ volatile("atom." in ".cas.b" bits " %0, [%1], %2, %3;"                             \
                         : "=" held(value)                                                         \
                         : "l"(cell), held(expected), held(value)                                  \
                         : "memory");                                                              \
        return value;                                                                              \
    }
#define TILESTEP_ATOMS(...)                                                                        \
    TILESTEP_ATOMS_IN(global, "global", __VA_ARGS__) TILESTEP_ATOMS_IN(local, "shared", __VA_ARGS__)
TILESTEP_ATOMS(int, "r", "s", "32")
TILESTEP_ATOMS(uint, "r", "u", "32")
TILESTEP_ATOMS(long, "l", "s", "64")
TILESTEP_ATOMS(ulong, "l", "u", "64")

// A launch has no offset.
#define get_global_offset(dimension) ((size_t)0)

// printf is CUDA's, which takes its arguments in a struct.
int vprintf(ulong format, void *arguments);
#define TILESTEP_FIELD(n, value)                                                                   \
    __typeof__(_Generic((value), float : 0.0, default : (value) + 0)) field##n;
#define TILESTEP_FIELDS(n, a, b, c, d)                                                             \
    TILESTEP_FIELD(n##0, a) TILESTEP_FIELD(n##1, b) TILESTEP_FIELD(n##2, c) TILESTEP_FIELD(n##3, d)
#define TILESTEP_PRINT(format, a, b, c, d, e, f, g, h, i, j, k, l, ...)                            \
    ({                                                                                             \
        __attribute__((nodebug)) struct {                                                          \
            TILESTEP_FIELDS(0, a, b, c, d)                                                         \
            TILESTEP_FIELDS(1, e, f, g, h) TILESTEP_FIELDS(2, i, j, k, l)                          \
        } tilestep_arguments = {a, b, c, d, e, f, g, h, i, j, k, l};                               \
        vprintf((ulong)(format), &tilestep_arguments);                                             \
    })
#define printf(...) TILESTEP_PRINT(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
