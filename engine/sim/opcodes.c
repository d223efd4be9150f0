// The opcode table: every instruction that the simulator runs. The first row that matches counts,
// so a fast row for a common form stands before the general one.
#include "sim/async/forms.h"
#include "sim/tensor/forms.h"

#define SIGNED "s16|s32|s64"
#define INTEGER SIGNED "|u16|u32|u64"
#define ANY_INTEGER INTEGER "|s8|u8"
#define WORDS "s32|u32|s64|u64"
#define BITS "b16|b32|b64"
#define HALF "f16|f16x2"
#define BFLOAT "bf16|bf16x2"
#define ANY_FLOAT "f16|bf16|f32|f64"
#define VALUE BITS "|" INTEGER "|f32|f64"
#define STORED "{v2|v4|v8} " VALUE "|b8|s8|u8|b128"

#define ROUND "rn|rz|rm|rp"
#define ROUND_INTEGRAL "rni|rzi|rmi|rpi"
#define ORDER "eq|ne|lt|le|gt|ge"
#define INTEGER_TEST ORDER "|lo|ls|hi|hs {and|or|xor} "
#define FLOAT_TEST ORDER "|equ|neu|ltu|leu|gtu|geu|num|nan {and|or|xor} "

#define WINDOWED "shared|shared::cta|shared::cluster|local|const|param|param::entry"
#define SCOPE "cta|cluster|gpu|sys"
#define ACCESS                                                                                     \
    "{global|param::func|" WINDOWED "} {weak|volatile|relaxed|acquire|release} {mmio} {" SCOPE     \
    "} {nc} {ca|cg|cs|lu|cv|wb|wt} {L2::64B|L2::128B|L2::256B} {L2::cache_hint} "                  \
    "{L2::evict_normal|L2::evict_first|L2::evict_last} "                                           \
    "{L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate} "
#define ATOMIC                                                                                     \
    "{global|shared|shared::cta|shared::cluster} {L2::cache_hint} "                                \
    "{relaxed|acquire|release|acq_rel} {" SCOPE "} "

#define UNARY(name) ts_decode_unary, ts_op_##name, 0
#define BINARY(name) ts_decode_binary, ts_op_##name, 0
#define TERNARY(name) ts_decode_ternary, ts_op_##name, 0
#define WITH(family, name) ts_decode_##family, ts_op_##name, 0
#define BY(family) ts_decode_##family, NULL, 0
#define VARIANT(family, variant) ts_decode_##family, NULL, variant

// Rows that two opcodes have alike.
#define ATOM_AND_RED(modifiers, name)                                                              \
    {"atom", ATOMIC modifiers, WITH(atomic, name)},                                                \
    {                                                                                              \
        "red", ATOMIC modifiers, WITH(atomic, name)                                                \
    }
#define PACKING(family, bits, rest)                                                                \
    {"cvt", "pack sat u" #bits " s32" rest, ts_decode_##family, ts_op_pack_saturated, bits},       \
    {                                                                                              \
        "cvt", "pack sat s" #bits " s32" rest, ts_decode_##family, ts_op_pack_saturated,           \
            (bits) + 1                                                                             \
    }
#define BAR_AND_BARRIER(modifiers, variant)                                                        \
    {"bar", "{cta} " modifiers, VARIANT(barrier, variant)},                                        \
    {                                                                                              \
        "barrier", "{cta} {aligned} " modifiers, VARIANT(barrier, variant)                         \
    }

static const sim_form forms[] = {
    // Moves and conversions
    {"mov", VALUE "|pred|b128", BY(move)},
    {"selp", VALUE, TERNARY(select)},
    {"slct", VALUE " s32", ts_decode_slct, ts_op_compare, SIM_GREATER | SIM_EQUAL},
    {"slct", "{ftz} " VALUE " f32", ts_decode_slct, ts_op_float_compare, SIM_GREATER | SIM_EQUAL},
    {"cvt", ANY_INTEGER " " ANY_INTEGER, WITH(resize, extend)},
    {"cvt", "sat " ANY_INTEGER " " ANY_INTEGER, UNARY(convert_integer)},
    {"cvt", "rn f32 s32", UNARY(s32_to_f32)},
    {"cvt", "{" ROUND "} f32 bf16", UNARY(bf16_to_f32)},
    {"cvt", ROUND " {ftz} {sat} " ANY_FLOAT " " ANY_INTEGER, UNARY(integer_to_float)},
    {"cvt", ROUND_INTEGRAL " {ftz} {sat} " ANY_INTEGER " " ANY_FLOAT, UNARY(float_to_integer)},
    {"cvt", "{" ROUND "|" ROUND_INTEGRAL "} {ftz} {sat} " ANY_FLOAT " " ANY_FLOAT,
     UNARY(convert_float)},
    {"cvt", "rn|rz {relu} {satfinite} f16|bf16 f32", UNARY(convert_float)},
    {"cvt", "rn|rz {relu} {satfinite} f16x2|bf16x2 f32", BINARY(convert_pair)},
    {"cvt", "rna|rn|rz {relu} {satfinite} tf32 f32", UNARY(to_tf32)},
    PACKING(binary, 16, ""),
    PACKING(ternary, 8, " b32"),
    PACKING(ternary, 4, " b32"),
    PACKING(ternary, 2, " b32"),
    TENSOR_FORMS,
    {"cvta", "{to} global u64", UNARY(move)},
    {"cvta", WINDOWED " u64", UNARY(to_generic)},
    {"cvta", "to " WINDOWED " u32|u64", UNARY(from_generic)},
    {"isspacep", "global", ts_decode_unary, ts_op_is_in_space, TS_SPACE_GLOBAL},
    {"isspacep", "shared::cluster", ts_decode_unary, ts_op_is_in_space, TS_SPACE_SHARED},
    {"isspacep", "local", ts_decode_unary, ts_op_is_in_space, TS_SPACE_LOCAL},
    {"isspacep", "const", ts_decode_unary, ts_op_is_in_space, TS_SPACE_CONST},
    {"isspacep", "param|param::entry", ts_decode_unary, ts_op_is_in_space, TS_SPACE_PARAM},

    // Integer arithmetic. A missing third source is zero, so `mul` is `mad`.
    {"add", INTEGER, BINARY(add)},
    {"add", "sat s32", BINARY(add_saturated)},
    {"sub", INTEGER, BINARY(subtract)},
    {"sub", "sat s32", BINARY(subtract_saturated)},
    {"mul", "lo " INTEGER, BINARY(multiply_add)},
    {"mul", "hi " INTEGER, BINARY(multiply_add_high)},
    {"mul", "wide s16|u16|s32|u32", BINARY(multiply_add_wide)},
    {"mad", "lo " INTEGER, TERNARY(multiply_add)},
    {"mad", "hi {sat} " INTEGER, TERNARY(multiply_add_high)},
    {"mad", "wide s16|u16|s32|u32", TERNARY(multiply_add_wide)},
    {"mul24", "lo|hi s32|u32", BINARY(multiply_add_24)},
    {"mad24", "lo|hi {sat} s32|u32", TERNARY(multiply_add_24)},
    {"div", INTEGER, BINARY(divide)},
    {"rem", INTEGER, BINARY(remainder)},
    {"neg", SIGNED, UNARY(negate)},
    {"abs", SIGNED, UNARY(absolute)},
    {"min", INTEGER, BINARY(minimum)},
    {"max", INTEGER, BINARY(maximum)},
    {"min", "relu s32", ts_decode_binary, ts_op_packed, SIM_LESS},
    {"max", "relu s32", ts_decode_binary, ts_op_packed, SIM_GREATER},
    {"add", "s16x2|u16x2", WITH(packed, packed)},
    {"min", "{relu} s16x2|u16x2", ts_decode_packed, ts_op_packed, SIM_LESS},
    {"max", "{relu} s16x2|u16x2", ts_decode_packed, ts_op_packed, SIM_GREATER},
    {"sad", INTEGER, TERNARY(add_difference)},
    {"dp4a", "s32|u32 s32|u32", TERNARY(dot_bytes)},
    {"dp2a", "lo|hi s32|u32 s32|u32", TERNARY(dot_halves)},
    {"add", "cc " WORDS, BY(carry)},
    {"addc", "{cc} " WORDS, BY(carry)},
    {"sub", "cc " WORDS, WITH(carry, not )},
    {"subc", "{cc} " WORDS, WITH(carry, not )},
    {"mad", "lo cc " WORDS, WITH(carry, multiply_add)},
    {"mad", "hi cc " WORDS, WITH(carry, multiply_add_high)},
    {"madc", "lo {cc} " WORDS, WITH(carry, multiply_add)},
    {"madc", "hi {cc} " WORDS, WITH(carry, multiply_add_high)},

    // Bits
    {"and", BITS "|pred", BINARY(and)},
    {"or", BITS "|pred", BINARY(or)},
    {"xor", BITS "|pred", BINARY(xor)},
    {"not", BITS "|pred", UNARY(not )},
    {"cnot", BITS, UNARY(is_zero)},
    {"lop3", "b32", WITH(lop3, truth_table)},
    {"shl", BITS, BINARY(shift_left)},
    {"shr", BITS "|" INTEGER, BINARY(shift_right)},
    {"shf", "l clamp|wrap b32", TERNARY(funnel_left)},
    {"shf", "r clamp|wrap b32", TERNARY(funnel_right)},
    {"popc", "b32|b64", UNARY(count_ones)},
    {"clz", "b32|b64", UNARY(leading_zeros)},
    {"bfind", "{shiftamt} " WORDS, UNARY(find_top_bit)},
    {"fns", "b32", TERNARY(find_nth_one)},
    {"brev", "b32|b64", UNARY(reverse)},
    {"bfe", WORDS, TERNARY(extract_field)},
    {"bfi", "b32|b64", WITH(bfi, insert_field)},
    {"bmsk", "clamp|wrap b32", BINARY(bit_mask)},
    {"szext", "clamp|wrap s32|u32", BINARY(extend_from)},
    {"prmt", "b32", ts_decode_ternary, ts_op_permute, SIM_PERMUTE_ANY},
    {"prmt", "b32 f4e", ts_decode_ternary, ts_op_permute, SIM_PERMUTE_FORWARD},
    {"prmt", "b32 b4e", ts_decode_ternary, ts_op_permute, SIM_PERMUTE_BACKWARD},
    {"prmt", "b32 rc8", ts_decode_ternary, ts_op_permute, SIM_PERMUTE_REPLICATE_8},
    {"prmt", "b32 ecl", ts_decode_ternary, ts_op_permute, SIM_PERMUTE_CLAMP_LEFT},
    {"prmt", "b32 ecr", ts_decode_ternary, ts_op_permute, SIM_PERMUTE_CLAMP_RIGHT},
    {"prmt", "b32 rc16", ts_decode_ternary, ts_op_permute, SIM_PERMUTE_REPLICATE_16},

    // Floating point
    {"add", "{rn} f32", BINARY(add_f32)},
    {"add", "{rn} f64", BINARY(add_f64)},
    {"add", "{" ROUND "} {ftz} {sat} f32|f64|" HALF "|" BFLOAT, BINARY(float_add)},
    {"sub", "{rn} f32", BINARY(subtract_f32)},
    {"sub", "{rn} f64", BINARY(subtract_f64)},
    {"sub", "{" ROUND "} {ftz} {sat} f32|f64|" HALF "|" BFLOAT, BINARY(float_subtract)},
    {"mul", "{rn} f32", BINARY(multiply_f32)},
    {"mul", "{rn} f64", BINARY(multiply_f64)},
    {"mul", "{" ROUND "} {ftz} {sat} f32|f64|" HALF "|" BFLOAT, BINARY(float_multiply)},
    {"fma", "rn f32", TERNARY(fma_f32)},
    {"fma", "rn f64", TERNARY(fma_f64)},
    {"fma", ROUND " {ftz} {sat} f32|f64", TERNARY(float_fma)},
    {"fma", "rn {ftz} {sat|relu} " HALF "|" BFLOAT, TERNARY(float_fma)},
    {"mad", ROUND " {ftz} {sat} f32|f64", TERNARY(float_fma)},
    {"div", "rn f32", BINARY(divide_f32)},
    {"div", ROUND "|full {ftz} f32|f64", BINARY(float_divide)},
    {"div", "approx {ftz} f32", BINARY(float_divide_fast)},
    {"neg", "{ftz} f32|f64|" HALF "|" BFLOAT, UNARY(float_negate)},
    {"abs", "{ftz} f32|f64|" HALF "|" BFLOAT, UNARY(float_absolute)},
    {"min", "{ftz} {NaN} {xorsign} {abs} f32|f64|" HALF "|" BFLOAT, BINARY(float_minimum)},
    {"max", "{ftz} {NaN} {xorsign} {abs} f32|f64|" HALF "|" BFLOAT, BINARY(float_maximum)},
    {"copysign", "f32|f64", BINARY(copy_sign)},
    {"rcp", "approx ftz f64", UNARY(coarse_reciprocal)},
    {"rcp", ROUND "|approx {ftz} f32|f64", UNARY(reciprocal)},
    {"sqrt", ROUND "|approx {ftz} f32|f64", UNARY(square_root)},
    {"rsqrt", "approx ftz f64", UNARY(coarse_reciprocal_root)},
    {"rsqrt", "approx {ftz} f32|f64", UNARY(reciprocal_root)},
    {"sin", "approx {ftz} f32", UNARY(sine)},
    {"cos", "approx {ftz} f32", UNARY(cosine)},
    {"lg2", "approx {ftz} f32", UNARY(log2)},
    {"ex2", "approx {ftz} f32|" HALF "|" BFLOAT, UNARY(exp2)},
    {"tanh", "approx f32|" HALF "|" BFLOAT, UNARY(tanh)},

    // Comparisons
    {"setp", INTEGER_TEST BITS "|" INTEGER, WITH(setp, compare)},
    {"setp", FLOAT_TEST "f32", WITH(setp, compare_f32)},
    {"setp", FLOAT_TEST "f64", WITH(setp, compare_f64)},
    {"setp", FLOAT_TEST "{ftz} f32|" HALF "|" BFLOAT, WITH(setp, float_compare)},
    {"set", INTEGER_TEST "u32|s32|f32|f16|bf16 " BITS "|" INTEGER, WITH(set, compare)},
    {"set", FLOAT_TEST "{ftz} u16|s16|u32|s32|f32|" HALF "|" BFLOAT " f32|f64|" HALF "|" BFLOAT,
     WITH(set, float_compare)},
    {"testp", "normal f32|f64", ts_decode_unary, ts_op_float_test, SIM_IS_NORMAL},
    {"testp", "subnormal f32|f64", ts_decode_unary, ts_op_float_test, SIM_IS_SUBNORMAL},
    {"testp", "infinite f32|f64", ts_decode_unary, ts_op_float_test, SIM_IS_INFINITE},
    {"testp", "notanumber f32|f64", ts_decode_unary, ts_op_float_test, SIM_IS_NAN},
    {"testp", "finite f32|f64", ts_decode_unary, ts_op_float_test,
     SIM_IS_NORMAL | SIM_IS_SUBNORMAL},
    {"testp", "number f32|f64", ts_decode_unary, ts_op_float_test,
     SIM_IS_NORMAL | SIM_IS_SUBNORMAL | SIM_IS_INFINITE},

    // Memory
    ASYNC_FORMS,
    {"ld", ACCESS STORED, BY(load)},
    {"ldu", "{global} " STORED, BY(load)},
    {"st", ACCESS STORED, BY(store)},
    ATOM_AND_RED("add " WORDS, add),
    ATOM_AND_RED("add {noftz} {v2|v4|v8} f32|f64|" HALF "|" BFLOAT, float_add),
    ATOM_AND_RED("min " WORDS, minimum),
    ATOM_AND_RED("max " WORDS, maximum),
    ATOM_AND_RED("min noftz v2|v4|v8 " HALF "|" BFLOAT, float_minimum),
    ATOM_AND_RED("max noftz v2|v4|v8 " HALF "|" BFLOAT, float_maximum),
    ATOM_AND_RED("inc u32", increment),
    ATOM_AND_RED("dec u32", decrement),
    ATOM_AND_RED("and b32|b64", and),
    ATOM_AND_RED("or b32|b64", or),
    ATOM_AND_RED("xor b32|b64", xor),
    {"atom", ATOMIC "exch b32|b64|b128", WITH(atomic, exchange)},
    {"atom", ATOMIC "cas " BITS "|b128", WITH(atomic, compare_and_swap)},
    {"membar", "cta|gl|sys", BY(nothing)},
    {"fence",
     "{mbarrier_init|sync_restrict::shared::cta|sync_restrict::shared::cluster} "
     "{sc|acq_rel|acquire|release} " SCOPE,
     BY(nothing)},
    {"prefetch", "{global|local} L1|L2|L2::evict_last|L2::evict_normal", BY(nothing)},
    {"prefetch", "{const|param} tensormap", BY(nothing)},
    {"applypriority", "{global} L2::evict_normal", BY(nothing)},
    {"discard", "{global} L2", BY(nothing)},
    {"createpolicy", "*", BY(policy)},
    {"prefetchu", "L1", BY(nothing)},
    {"alloca", "u32|u64", BY(alloca)},
    {"stacksave", "u32|u64", BY(save_stack)},
    {"stackrestore", "u32|u64", BY(restore_stack)},

    // Control
    {"bra", "{uni}", BY(branch)},
    {"brx", "idx {uni}", BY(branch_table)},
    {"call", "{uni}", BY(call)},
    {"ret", "{uni}", BY(return )},
    {"exit", "", BY(exit)},
    {"trap", "", BY(trap)},
    {"nanosleep", "u32", BY(sleep)},
    {"setmaxnreg", "inc|dec sync aligned u32", BY(nothing)},
    {"griddepcontrol", "wait|launch_dependents", BY(nothing)},

    // Barriers and warp operations
    BAR_AND_BARRIER("sync", SIM_BARRIER_SYNC),
    BAR_AND_BARRIER("arrive", SIM_BARRIER_ARRIVE),
    BAR_AND_BARRIER("red popc u32", SIM_BARRIER_COUNT),
    BAR_AND_BARRIER("red and pred", SIM_BARRIER_AND),
    BAR_AND_BARRIER("red or pred", SIM_BARRIER_OR),
    {"bar", "warp sync", VARIANT(collective, SIM_WARP_SYNC)},
    {"shfl", "sync idx b32", VARIANT(collective, SIM_SHUFFLE_INDEX)},
    {"shfl", "sync up b32", VARIANT(collective, SIM_SHUFFLE_UP)},
    {"shfl", "sync down b32", VARIANT(collective, SIM_SHUFFLE_DOWN)},
    {"shfl", "sync bfly b32", VARIANT(collective, SIM_SHUFFLE_BUTTERFLY)},
    {"vote", "sync all pred", VARIANT(collective, SIM_VOTE_ALL)},
    {"vote", "sync any pred", VARIANT(collective, SIM_VOTE_ANY)},
    {"vote", "sync uni pred", VARIANT(collective, SIM_VOTE_UNIFORM)},
    {"vote", "sync ballot b32", VARIANT(collective, SIM_VOTE_BALLOT)},
    {"match", "sync any b32|b64", VARIANT(collective, SIM_MATCH_ANY)},
    {"match", "sync all b32|b64", VARIANT(collective, SIM_MATCH_ALL)},
    {"redux", "sync add s32|u32", ts_decode_collective, ts_op_add, SIM_REDUCE},
    {"redux", "sync min s32|u32", ts_decode_collective, ts_op_minimum, SIM_REDUCE},
    {"redux", "sync max s32|u32", ts_decode_collective, ts_op_maximum, SIM_REDUCE},
    {"redux", "sync and b32", ts_decode_collective, ts_op_and, SIM_REDUCE},
    {"redux", "sync or b32", ts_decode_collective, ts_op_or, SIM_REDUCE},
    {"redux", "sync xor b32", ts_decode_collective, ts_op_xor, SIM_REDUCE},
    {"elect", "sync", VARIANT(collective, SIM_ELECT)},
    {"activemask", "b32", BY(active_mask)},
};

const sim_form *ts_sim_forms(size_t *count)
{
    *count = TS_COUNT(forms);
    return forms;
}
