// Rows of 32 lanes, and the pure computations that instructions perform on them.
#ifndef TILESTEP_SIM_LANES_H
#define TILESTEP_SIM_LANES_H

#include <stdalign.h>
#include <string.h>

#include "event/event.h"

#define SIM_ALL_LANES UINT32_MAX

// One register of a warp. Bits above an instruction's type mean nothing: readers cut them off.
typedef struct sim_row {
    alignas(64) uint64_t lane[TS_WARP_SIZE];
} sim_row;

// Compiles a function once per vector width; the loader picks the best that the processor has.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define SIM_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define SIM_VECTORISED
#endif

// A loop over all lanes in which none depends on another, though output and input may be one row.
#ifdef __clang__
#define SIM_INDEPENDENT
#else
#define SIM_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 8")
#endif
#define SIM_ALL(lane) SIM_INDEPENDENT for (size_t lane = 0; (lane) < TS_WARP_SIZE; (lane)++)

typedef enum sim_rounding {
    SIM_NEAREST_EVEN,
    SIM_TOWARD_ZERO,
    SIM_DOWN,
    SIM_UP,
    SIM_NEAREST_AWAY,
} sim_rounding;

enum {
    SIM_FLUSH = 1 << 0,     // .ftz
    SIM_SATURATE = 1 << 1,  // .sat
    SIM_FINITE = 1 << 2,    // .satfinite
    SIM_RELU = 1 << 3,      // .relu
    SIM_KEEP_NAN = 1 << 4,  // .NaN
    SIM_XOR_SIGN = 1 << 5,  // .xorsign.abs
    SIM_INTEGRAL = 1 << 6,  // .rni, .rzi, .rmi, .rpi
    SIM_CLAMP = 1 << 7,     // .clamp
    SIM_AS_SHIFT = 1 << 8,  // .shiftamt
    SIM_HIGH_PART = 1 << 9, // .hi
};

// The outcomes of a comparison, of which a predicate is a set.
enum { SIM_LESS = 1, SIM_EQUAL = 2, SIM_GREATER = 4, SIM_UNORDERED = 8 };

// What an instruction's modifiers say.
typedef struct sim_mode {
    uint64_t mask, sign; // the bits of `type`, and its top one if it is a signed integer
    uint32_t variant;    // which comparison, truth table, bit position...: the computation knows
    uint16_t flags;
    uint8_t bits;        // of `type`
    uint8_t type;        // a ts_scalar: the last type named, which is that of the sources
    uint8_t result_type; // the first type named
    uint8_t rounding;
} sim_mode;

sim_mode ts_sim_mode(ts_scalar type);

// Sets at least the lanes of `out` that are in `lanes`, and may set the others to anything.
typedef void sim_compute(const sim_mode *shared_mode, sim_row *out, const sim_row *first,
                         const sim_row *second, const sim_row *third, uint32_t lanes);

#define SIM_COMPUTATION(name, loop, ...)                                                           \
    void ts_op_##name(const sim_mode *shared_mode, sim_row *out, const sim_row *first,             \
                      const sim_row *second, const sim_row *third, uint32_t lanes)                 \
    {                                                                                              \
        const sim_mode copy = *shared_mode, *mode = &copy;                                         \
        loop                                                                                       \
        {                                                                                          \
            uint64_t a = first->lane[lane], b = second->lane[lane], c = third->lane[lane];         \
            (void)a, (void)b, (void)c, (void)mode, (void)lanes;                                    \
            out->lane[lane] = (__VA_ARGS__);                                                       \
        }                                                                                          \
    }
// Each defines ts_op_NAME from an expression in `a`, `b`, `c` and `mode`. The first is for cheap
// expressions, which run on all lanes at once; the second visits only the active lanes.
#define SIM_VECTOR(name, ...) SIM_VECTORISED SIM_COMPUTATION(name, SIM_ALL (lane), __VA_ARGS__)
#define SIM_SCALAR(name, ...) SIM_COMPUTATION(name, TS_EACH_LANE (lane, lanes), __VA_ARGS__)

#define SIM_INLINE static inline __attribute__((always_inline))

SIM_INLINE uint64_t sim_low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

// The value of the mode's type, extended to 64 bits.
SIM_INLINE uint64_t sim_extend(const sim_mode *mode, uint64_t value)
{
    return ((value & mode->mask) ^ mode->sign) - mode->sign;
}

SIM_INLINE unsigned sim_first_lane(uint32_t lanes)
{
    return (unsigned)__builtin_ctz(lanes);
}

// memcpy, without a call for the usual sizes.
SIM_INLINE void sim_copy(void *to, const void *from, size_t size)
{
    if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == 1)
        memcpy(to, from, 1);
    else
        memcpy(to, from, size);
}

extern const sim_row ts_sim_lane_bits; // each lane's bit in a mask

// ts_compact_offsets, but quicker for a whole warp.
ts_offsets ts_sim_offsets(const sim_row *offsets, uint32_t lanes);
uint32_t ts_sim_true_lanes(const sim_row *predicate);
uint32_t ts_sim_lanes_holding(const sim_row *row, uint64_t value);
void ts_sim_blend(sim_row *to, const sim_row *from, uint32_t lanes);
void ts_sim_fill(sim_row *to, uint64_t value, uint32_t lanes);
// Between a row and the low `size` bytes of each lane (at most 8), laid `stride` bytes apart.
void ts_sim_pack(uint8_t *to, const sim_row *from, uint32_t size, uint32_t stride);
void ts_sim_unpack(const sim_mode *mode, sim_row *to, const uint8_t *from, uint32_t stride,
                   uint32_t lanes);

#endif
