// What tilestep puts before an OpenCL kernel, in place of the parts of libclc that lose
// information.
#pragma clang system_header

// The barrier's number holds the fences that it lacks: 1 for local memory, and 2 for global. Flags
// that are not constant count as both.
#define TILESTEP_BARRIER(number)                                                                   \
    __asm__ volatile("bar.sync %0; // %1" ::"n"(number), "n"(__COUNTER__) : "memory")
#define barrier(flags) TILESTEP_BARRIER(__builtin_constant_p(flags) ? ~(flags)&3 : 0)
#define work_group_barrier(flags, ...) barrier(flags)

// A launch has no offset.
#define get_global_offset(dimension) ((size_t)0)

// printf is CUDA's, which takes its arguments in a struct.
int vprintf(ulong format, void *arguments);
#define TILESTEP_FIELD(n, value)                                                                   \
    __typeof__(_Generic((value), float : 0.0, default : (value) + 0)) field##n;
#define TILESTEP_PRINT(format, a, b, c, d, e, f, g, h, i, j, k, l, ...)                            \
    vprintf((ulong)(format),                                                                       \
            &(struct {TILESTEP_FIELD(0, a) TILESTEP_FIELD(1, b) TILESTEP_FIELD(2, c)               \
                          TILESTEP_FIELD(3, d) TILESTEP_FIELD(4, e) TILESTEP_FIELD(5, f)           \
                              TILESTEP_FIELD(6, g) TILESTEP_FIELD(7, h) TILESTEP_FIELD(8, i)       \
                                  TILESTEP_FIELD(9, j) TILESTEP_FIELD(10, k)                       \
                                      TILESTEP_FIELD(11, l)}){a, b, c, d, e, f, g, h, i, j, k, l})
#define printf(...) TILESTEP_PRINT(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
