// Reads the operands of asynchronous copies.
#include <string.h>

#include "ptx/async.h"
#include "ptx/operation.h"

enum { MAX_RANK = 5 };

typedef struct operand_reader {
    const ts_operand *next, *end;
} operand_reader;

static const ts_operand *take(operand_reader *operands)
{
    return operands->next < operands->end ? operands->next++ : NULL;
}

static bool is_address(const ts_operand *operand)
{
    return operand && operand->is_address && operand->kind != TS_OPERAND_LIST;
}

// The destination's space is named first.
static bool read_spaces(const ts_instruction *instruction, ts_async_copy *copy)
{
    ts_space *spaces[] = {&copy->destination_space, &copy->source_space};
    uint32_t count = 0;
    for (uint32_t i = 0; i < instruction->modifier_count && count < TS_COUNT(spaces); i++) {
        if (!strcmp(instruction->modifiers[i], "global"))
            *spaces[count++] = TS_SPACE_GLOBAL;
        else if (!strncmp(instruction->modifiers[i], "shared", strlen("shared")))
            *spaces[count++] = TS_SPACE_SHARED;
    }
    return count == TS_COUNT(spaces);
}

static bool read_tensor(const ts_operand *tensor, ts_async_copy *copy)
{
    if (!tensor->is_address || tensor->count != 2)
        return false;
    const ts_operand *corner = &tensor->items[1];
    copy->tensor_map = &tensor->items[0];
    copy->coordinates = corner->items ? corner->items : corner;
    copy->rank = corner->items ? corner->count : 1;
    return copy->rank && copy->rank <= MAX_RANK;
}

static bool has_known_modifiers(const ts_instruction *instruction)
{
    static const char *const unknown[] = {"im2col",    "tile::",  "ignore_oob",
                                          "cta_group", "cp_mask", "prefetch"};
    for (size_t i = 0; i < TS_COUNT(unknown); i++)
        if (strstr(instruction->name, unknown[i]))
            return false;
    return true;
}

static bool read_bulk(const ts_instruction *instruction, operand_reader operands,
                      ts_async_copy *copy)
{
    copy->agent = TS_AGENT_BULK;
    copy->piece_bytes = TS_BULK_PIECE_BYTES;
    bool is_store = copy->destination_space == TS_SPACE_GLOBAL;
    if (ts_has_modifier(instruction, "tensor")) {
        if (!read_tensor(is_store ? copy->destination : copy->source, copy) ||
            !is_address(is_store ? copy->source : copy->destination))
            return false;
    } else if (!is_address(copy->destination) || !is_address(copy->source) ||
               !(copy->size = take(&operands))) {
        return false;
    }
    if (!is_store && !is_address(copy->mbarrier = take(&operands)))
        return false;
    if (ts_has_modifier(instruction, "multicast::cluster") && !(copy->ranks = take(&operands)))
        return false;
    return has_known_modifiers(instruction);
}

static bool read_thread_copy(const ts_instruction *instruction, operand_reader operands,
                             ts_async_copy *copy)
{
    const ts_operand *size = take(&operands);
    if (!size || size->kind != TS_OPERAND_INTEGER ||
        (size->value != 4 && size->value != 8 && size->value != 16))
        return false;
    copy->agent = TS_AGENT_COPY;
    copy->piece_bytes = (uint32_t)size->value;
    operands.end -= ts_has_modifier(instruction, "L2::cache_hint");
    copy->source_size = take(&operands);
    return is_address(copy->destination) && is_address(copy->source);
}

static bool read_store(const ts_instruction *instruction, operand_reader operands,
                       ts_async_copy *copy)
{
    uint32_t length = ts_vector_length(instruction);
    copy->agent = TS_AGENT_STORE;
    copy->destination_space = copy->names_cluster ? TS_SPACE_SHARED : TS_SPACE_GENERIC;
    copy->piece_bytes = ts_scalar_size(ts_instruction_scalar(instruction)) * length;
    copy->mbarrier = take(&operands);
    return is_address(copy->destination) && is_address(copy->mbarrier) && copy->piece_bytes &&
           copy->piece_bytes <= TS_MAX_ACCESS_BYTES && TS_MAX(copy->source->count, 1) == length;
}

bool ts_async_copy_parts(const ts_instruction *instruction, ts_async_copy *copy)
{
    if (instruction->operand_count < 2 || !ts_has_modifier(instruction, "async"))
        return false;
    *copy = (ts_async_copy){.destination = &instruction->operands[0],
                            .source = &instruction->operands[1],
                            .names_cluster = ts_has_modifier(instruction, "shared::cluster"),
                            .reduction = ts_atomic_operation(instruction)};
    operand_reader rest = {instruction->operands + 2,
                           instruction->operands + instruction->operand_count};
    if (ts_has_opcode(instruction, "st") || ts_has_opcode(instruction, "red"))
        return read_store(instruction, rest, copy);
    if (!ts_has_opcode(instruction, "cp") || !read_spaces(instruction, copy))
        return false;
    return ts_has_modifier(instruction, "bulk") ? read_bulk(instruction, rest, copy)
                                                : read_thread_copy(instruction, rest, copy);
}

uint32_t ts_copy_site(const ts_module *module, const ts_instruction *instruction, ts_copy_role role)
{
    for (uint32_t i = 0; i < instruction->site_count; i++)
        if (module->sites[instruction->first_site + i].copy_role == role)
            return instruction->first_site + i;
    return TS_NONE;
}
