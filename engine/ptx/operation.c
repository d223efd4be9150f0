#include "ptx/operation.h"

#include <string.h>

#include "ptx/async.h"
#include "ptx/matrix.h"

typedef struct meaning {
    const char *modifier;
    int value;
} meaning;

static const meaning spaces[] = {
    {"global", TS_SPACE_GLOBAL},      {"shared", TS_SPACE_SHARED},
    {"shared::cta", TS_SPACE_SHARED}, {"shared::cluster", TS_SPACE_SHARED},
    {"const", TS_SPACE_CONST},        {"local", TS_SPACE_LOCAL},
    {"param", TS_SPACE_PARAM},        {"param::entry", TS_SPACE_PARAM},
    {"param::func", TS_SPACE_PARAM},  {NULL, 0},
};
static const meaning orderings[] = {
    {"volatile", TS_MEMORY_VOLATILE},
    {"relaxed", TS_MEMORY_RELAXED},
    {"acquire", TS_MEMORY_ACQUIRE},
    {"release", TS_MEMORY_RELEASE},
    {"acq_rel", TS_MEMORY_ACQ_REL},
    {"sc", TS_MEMORY_SEQ_CST},
    {NULL, 0},
};
static const meaning scopes[] = {
    {"cta", TS_SCOPE_BLOCK}, {"cluster", TS_SCOPE_CLUSTER}, {"gpu", TS_SCOPE_GPU},
    {"gl", TS_SCOPE_GPU},    {"sys", TS_SCOPE_SYSTEM},      {NULL, 0},
};
static const meaning vector_lengths[] = {{"v2", 2}, {"v4", 4}, {"v8", 8}, {NULL, 0}};

static const char *const atomic_operations[] = {"add", "inc", "dec",  "min", "max", "and",
                                                "or",  "xor", "exch", "cas", NULL};
static const char *const barrier_operations[] = {"sync", "arrive", "red", NULL};
static const char *const shuffle_operations[] = {"idx", "up", "down", "bfly", NULL};

static int meant(const ts_instruction *instruction, const meaning *meanings, int otherwise)
{
    for (; meanings->modifier; meanings++)
        if (ts_has_modifier(instruction, meanings->modifier))
            return meanings->value;
    return otherwise;
}

static const char *one_of(const ts_instruction *instruction, const char *const *modifiers)
{
    while (*modifiers && !ts_has_modifier(instruction, *modifiers))
        modifiers++;
    return *modifiers;
}

void ts_describe_ordering(const ts_instruction *instruction, ts_memory_order usual_order,
                          ts_scope usual_scope, ts_site *site)
{
    site->memory_order = meant(instruction, orderings, (int)usual_order);
    site->scope = meant(instruction, scopes, (int)usual_scope);
}

void ts_describe_space(const ts_instruction *instruction, ts_site *site)
{
    site->space = meant(instruction, spaces, TS_SPACE_GENERIC);
    site->names_cluster = ts_has_modifier(instruction, "shared::cluster");
}

const char *ts_atomic_operation(const ts_instruction *instruction)
{
    return one_of(instruction, atomic_operations);
}

uint32_t ts_vector_length(const ts_instruction *instruction)
{
    return (uint32_t)meant(instruction, vector_lengths, 1);
}

static bool describe_access(const ts_instruction *instruction, ts_site *site)
{
    bool is_atomic = site->kind == TS_EVENT_ATOMIC;
    bool has_result = site->kind != TS_EVENT_STORE && !ts_has_opcode(instruction, "red");
    if (instruction->operand_count < 2 || ts_has_modifier(instruction, "async") ||
        ts_has_modifier(instruction, "bulk"))
        return false;
    site->address = &instruction->operands[has_result];
    if (!site->address->is_address)
        return false;
    if (has_result || !is_atomic)
        site->value = &instruction->operands[!has_result];
    ts_describe_space(instruction, site);
    site->scalar = ts_instruction_scalar(instruction);
    uint32_t length = ts_vector_length(instruction);
    site->width = ts_scalar_size(site->scalar) * length;
    ts_describe_ordering(instruction, is_atomic ? TS_MEMORY_RELAXED : TS_MEMORY_PLAIN,
                         is_atomic ? TS_SCOPE_GPU : TS_SCOPE_SYSTEM, site);
    site->operation = is_atomic ? ts_atomic_operation(instruction) : NULL;
    bool has_its_elements = !site->value || TS_MAX(site->value->count, 1) == length;
    return site->space != TS_SPACE_PARAM && has_its_elements && site->width &&
           site->width <= TS_MAX_ACCESS_BYTES && (site->operation || !is_atomic);
}

static bool describe_fence(const ts_instruction *instruction, ts_site *site)
{
    bool is_membar = ts_has_opcode(instruction, "membar");
    ts_describe_ordering(instruction, is_membar ? TS_MEMORY_SEQ_CST : TS_MEMORY_ACQ_REL,
                         TS_SCOPE_SYSTEM, site);
    site->operation = ts_has_modifier(instruction, "mbarrier_init") ? "mbarrier_init" : NULL;
    return true;
}

static bool describe_warp(const ts_instruction *instruction, ts_site *site)
{
    bool is_shuffle = ts_has_opcode(instruction, "shfl");
    if (!ts_has_modifier(instruction, "sync") || instruction->operand_count < (is_shuffle ? 5 : 1))
        return false;
    site->kind = TS_EVENT_WARP;
    site->width = sizeof(uint32_t);
    site->members = &instruction->operands[instruction->operand_count - 1];
    if (is_shuffle)
        site->operation = one_of(instruction, shuffle_operations);
    else
        site->operation = ts_has_modifier(instruction, "warp") ? "sync" : instruction->opcode;
    return site->operation;
}

static bool describe_barrier(const ts_instruction *instruction, ts_site *site)
{
    if (ts_has_modifier(instruction, "warp"))
        return describe_warp(instruction, site);
    // A reduction has a result before the barrier's operands, and a predicate after them.
    uint32_t extra = ts_has_modifier(instruction, "red");
    if (instruction->operand_count <= 2 * extra)
        return false;
    site->operation = one_of(instruction, barrier_operations);
    site->barrier = &instruction->operands[extra];
    if (instruction->operand_count > 2 * extra + 1)
        site->barrier_threads = site->barrier + 1;
    return site->operation;
}

static bool describe_call(const ts_module *module, const ts_instruction *instruction, ts_site *site)
{
    ts_call call;
    if (!ts_call_parts(instruction, &call))
        return false;
    if (call.callee->kind != TS_OPERAND_FUNCTION)
        return true;
    const ts_function *callee = &module->functions[call.callee->index];
    if (!callee->is_defined && !strcmp(callee->name, "vprintf") && call.argument_count == 2) {
        site->kind = TS_EVENT_PRINT;
    } else if (!callee->is_defined && !strcmp(callee->name, "__assertfail") &&
               call.argument_count) {
        site->kind = TS_EVENT_ABORT;
        site->operation = "assert";
    } else if (!callee->is_defined && call.argument_count == 1 &&
               (!strcmp(callee->name, "malloc") || !strcmp(callee->name, "free"))) {
        site->kind = !strcmp(callee->name, "free") ? TS_EVENT_FREE : TS_EVENT_MALLOC;
        site->width = sizeof(uint64_t);
    }
    return true;
}

static bool describe_trap(const ts_instruction *instruction, ts_site *site)
{
    site->operation = instruction->opcode;
    return true;
}

// The collective, and then what it loads or stores.
static bool describe_matrix(const ts_instruction *instruction, ts_site *site)
{
    ts_matrix_instruction matrix;
    if (ts_matrix_decode(instruction, &matrix))
        return false;
    site->is_matrix = true;
    site->agent = matrix.kind == TS_MATRIX_ASYNC_MULTIPLY ? TS_AGENT_WGMMA : TS_AGENT_THREAD;
    if (!site->part) {
        site->kind = TS_EVENT_WARP;
        site->width = sizeof(uint32_t);
        site->operation = instruction->opcode;
        return true;
    }
    site->kind = matrix.kind == TS_MATRIX_STORE ? TS_EVENT_STORE : TS_EVENT_LOAD;
    site->scope = TS_SCOPE_SYSTEM;
    if (site->agent == TS_AGENT_WGMMA) {
        uint32_t b_part = matrix.a.descriptor ? 2 : 1;
        const ts_fragment *operand = site->part == b_part ? &matrix.b : &matrix.a;
        site->address = operand->descriptor;
        site->space = TS_SPACE_SHARED;
        site->scalar = ts_element_scalar(operand->type);
        site->width = TS_CHUNK_BYTES;
        return site->part <= b_part;
    }
    site->address = matrix.address;
    site->space = matrix.space;
    site->scalar = ts_element_scalar(matrix.d.type);
    site->width = matrix.piece_bytes;
    if (matrix.is_wmma && matrix.piece_bytes)
        site->request.line_pieces =
            (uint8_t)(matrix.line_length * ts_element_bits(matrix.d.type) / 8 / matrix.piece_bytes);
    return site->part == 1 && (matrix.kind == TS_MATRIX_LOAD || matrix.kind == TS_MATRIX_STORE);
}

static const struct {
    const char *opcode;
    ts_event_kind kind;
    bool (*describe)(const ts_instruction *instruction, ts_site *site);
} operations[] = {
    {"ld", TS_EVENT_LOAD, describe_access},         {"ldu", TS_EVENT_LOAD, describe_access},
    {"st", TS_EVENT_STORE, describe_access},        {"atom", TS_EVENT_ATOMIC, describe_access},
    {"red", TS_EVENT_ATOMIC, describe_access},      {"membar", TS_EVENT_FENCE, describe_fence},
    {"fence", TS_EVENT_FENCE, describe_fence},      {"bar", TS_EVENT_ARRIVE, describe_barrier},
    {"barrier", TS_EVENT_ARRIVE, describe_barrier}, {"shfl", TS_EVENT_WARP, describe_warp},
    {"vote", TS_EVENT_WARP, describe_warp},         {"match", TS_EVENT_WARP, describe_warp},
    {"redux", TS_EVENT_WARP, describe_warp},        {"trap", TS_EVENT_ABORT, describe_trap},
    {"elect", TS_EVENT_WARP, describe_warp},
};

bool ts_describe_operation(const ts_module *module, const ts_instruction *instruction,
                           ts_site *site)
{
    const char *opcode = instruction->opcode;
    if (ts_is_matrix_instruction(instruction))
        return describe_matrix(instruction, site);
    if (ts_is_async_instruction(instruction))
        return ts_describe_async(instruction, site);
    if (site->part)
        return false;
    if (!strcmp(opcode, "call")) {
        site->kind = TS_EVENT_CALL;
        return describe_call(module, instruction, site);
    }
    for (size_t i = 0; i < TS_COUNT(operations); i++) {
        if (opcode[0] == operations[i].opcode[0] && !strcmp(opcode, operations[i].opcode)) {
            site->kind = operations[i].kind;
            return operations[i].describe(instruction, site);
        }
    }
    site->kind = TS_EVENT_EXIT;
    return !strcmp(opcode, "exit") ||
           (!strcmp(opcode, "ret") && module->functions[instruction->function].is_kernel);
}
