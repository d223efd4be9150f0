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
#define async_work_group_strided_copy(to, from, count, stride, event)                              \
    ({                                                                                             \
        for (size_t copied = (TILESTEP_ITEM + 1) % TILESTEP_ITEMS; copied < (count);               \
             copied += TILESTEP_ITEMS)                                                             \
            (to)[copied * tilestep_stride(to, stride)] =                                           \
                (from)[copied * tilestep_stride(from, stride)];                                    \
        event_t same_event = event;                                                                \
        same_event;                                                                                \
    })
#define async_work_group_copy(to, from, count, event)                                              \
    async_work_group_strided_copy(to, from, count, 1, event)
#define wait_group_events(count, events) TILESTEP_BARRIER(0)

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
