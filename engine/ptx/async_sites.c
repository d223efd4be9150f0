// The sites of asynchronous copies, and of the instructions that order them.
#include <string.h>

#include "ptx/async.h"
#include "ptx/operation.h"

bool ts_is_async_instruction(const ts_instruction *instruction)
{
    if (ts_has_opcode(instruction, "fence") || ts_has_opcode(instruction, "membar"))
        return ts_has_modifier(instruction, "proxy");
    if (ts_has_opcode(instruction, "st") || ts_has_opcode(instruction, "red"))
        return ts_has_modifier(instruction, "async");
    if (ts_has_opcode(instruction, "barrier"))
        return ts_has_modifier(instruction, "cluster");
    return ts_has_opcode(instruction, "cp") || ts_has_opcode(instruction, "mbarrier") ||
           ts_has_opcode(instruction, "wgmma");
}

static void describe_mbarrier_at(const ts_operand *address, ts_sync sync, ts_site *site)
{
    site->kind = TS_EVENT_SYNC;
    site->sync = sync;
    site->address = address;
    site->scalar = TS_B64;
    site->width = sizeof(uint64_t);
}

static ts_copy_role role_of_part(const ts_async_copy *copy, uint32_t part)
{
    ts_copy_role roles[4];
    uint32_t count = 0;
    if (copy->agent != TS_AGENT_STORE)
        roles[count++] = TS_COPY_READ;
    if (copy->source_size || copy->tensor_map)
        roles[count++] = TS_COPY_EDGE;
    roles[count++] = TS_COPY_WRITE;
    if (copy->mbarrier)
        roles[count++] = TS_COPY_SIGNAL;
    return part < count ? roles[part] : TS_COPY_NONE;
}

static bool describe_copy(const ts_instruction *instruction, const ts_async_copy *copy,
                          ts_site *site)
{
    ts_copy_role role = site->copy_role = role_of_part(copy, site->part);
    bool reads =
        role == TS_COPY_READ || (role == TS_COPY_EDGE && copy->source_space == TS_SPACE_GLOBAL);
    site->agent = copy->agent;
    site->space = reads ? copy->source_space : copy->destination_space;
    site->names_cluster = !reads && copy->names_cluster;
    if (role == TS_COPY_SIGNAL) {
        describe_mbarrier_at(copy->mbarrier, TS_SYNC_COMPLETE_TX, site);
        site->memory_order = TS_MEMORY_RELEASE;
        site->scope = TS_SCOPE_CLUSTER;
        return true;
    }
    site->kind = reads ? TS_EVENT_LOAD : TS_EVENT_STORE;
    site->address = reads ? copy->source : copy->destination;
    site->value = copy->agent == TS_AGENT_STORE ? copy->source : NULL;
    site->width = role == TS_COPY_EDGE ? 1 : copy->piece_bytes;
    site->scalar = role == TS_COPY_EDGE ? TS_B8 : ts_instruction_scalar(instruction);
    if (site->scalar == TS_NO_SCALAR)
        site->scalar = TS_B32;
    site->operation = reads ? NULL : copy->reduction;
    site->memory_order = site->operation ? TS_MEMORY_RELAXED : TS_MEMORY_PLAIN;
    site->scope = site->operation ? TS_SCOPE_GPU : TS_SCOPE_SYSTEM;
    return role != TS_COPY_NONE;
}

static ts_sync mbarrier_step(const ts_instruction *instruction)
{
    static const struct {
        const char *modifier;
        ts_sync sync;
    } steps[] = {
        {"init", TS_SYNC_INIT},           {"inval", TS_SYNC_INVALIDATE},
        {"arrive", TS_SYNC_ARRIVE},       {"arrive_drop", TS_SYNC_ARRIVE_DROP},
        {"expect_tx", TS_SYNC_EXPECT_TX}, {"complete_tx", TS_SYNC_COMPLETE_TX},
        {"test_wait", TS_SYNC_WAIT},      {"try_wait", TS_SYNC_WAIT},
    };
    if (ts_has_opcode(instruction, "cp"))
        return ts_has_modifier(instruction, "noinc") ? TS_SYNC_ARRIVE_AFTER_COPIES
                                                     : TS_SYNC_AWAIT_COPIES;
    for (size_t i = 0; i < TS_COUNT(steps); i++)
        if (ts_has_modifier(instruction, steps[i].modifier))
            return steps[i].sync;
    return TS_SYNC_NONE;
}

static bool describe_mbarrier(const ts_instruction *instruction, ts_site *site)
{
    ts_sync sync = mbarrier_step(instruction);
    bool arrives = sync == TS_SYNC_ARRIVE || sync == TS_SYNC_ARRIVE_DROP;
    uint32_t at = arrives || sync == TS_SYNC_WAIT;
    uint32_t last_part = arrives && ts_has_modifier(instruction, "expect_tx");
    if (!sync || site->part > last_part || at >= instruction->operand_count ||
        !instruction->operands[at].is_address)
        return false;
    describe_mbarrier_at(&instruction->operands[at],
                         site->part < last_part ? TS_SYNC_EXPECT_TX : sync, site);
    ts_describe_space(instruction, site);
    site->value = at ? &instruction->operands[0] : NULL;
    site->amount = !site->part && at + 1 < instruction->operand_count ? site->address + 1 : NULL;
    site->agent = ts_has_opcode(instruction, "cp") ? TS_AGENT_COPY : TS_AGENT_THREAD;
    ts_describe_ordering(instruction,
                         sync == TS_SYNC_WAIT     ? TS_MEMORY_ACQUIRE
                         : arrives || site->agent ? TS_MEMORY_RELEASE
                                                  : TS_MEMORY_RELAXED,
                         TS_SCOPE_BLOCK, site);
    if (site->part < last_part)
        site->memory_order = TS_MEMORY_RELAXED;
    return site->amount || sync != TS_SYNC_WAIT;
}

static bool describe_group_step(const ts_instruction *instruction, ts_site *site)
{
    site->agent = ts_has_opcode(instruction, "wgmma")    ? TS_AGENT_WGMMA
                  : ts_has_modifier(instruction, "bulk") ? TS_AGENT_BULK
                                                         : TS_AGENT_COPY;
    if (ts_has_modifier(instruction, "wait_all")) {
        site->sync = site->part ? TS_SYNC_WAIT_GROUP : TS_SYNC_COMMIT_GROUP;
        return site->part <= 1;
    }
    if (ts_has_modifier(instruction, "commit_group")) {
        site->sync = TS_SYNC_COMMIT_GROUP;
    } else if (ts_has_modifier(instruction, "fence")) {
        site->sync = TS_SYNC_WGMMA_FENCE;
    } else if (ts_has_modifier(instruction, "wait_group") && instruction->operand_count == 1) {
        site->sync =
            ts_has_modifier(instruction, "read") ? TS_SYNC_WAIT_GROUP_READ : TS_SYNC_WAIT_GROUP;
        site->groups_left = (uint32_t)instruction->operands[0].value;
    }
    return site->sync && !site->part;
}

static void describe_proxy_fence(const ts_instruction *instruction, ts_site *site)
{
    site->sync = TS_SYNC_PROXY_FENCE;
    site->operation = strstr(instruction->name, ".async")       ? "async"
                      : strstr(instruction->name, ".tensormap") ? "tensormap"
                                                                : "alias";
    ts_describe_space(instruction, site);
    ts_describe_ordering(instruction, TS_MEMORY_ACQ_REL, TS_SCOPE_SYSTEM, site);
}

static void describe_cluster_barrier(const ts_instruction *instruction, ts_site *site)
{
    bool waits = ts_has_modifier(instruction, "wait");
    site->sync = waits ? TS_SYNC_CLUSTER_WAIT : TS_SYNC_CLUSTER_ARRIVE;
    ts_describe_ordering(instruction, waits ? TS_MEMORY_ACQUIRE : TS_MEMORY_RELEASE,
                         TS_SCOPE_CLUSTER, site);
}

bool ts_describe_async(const ts_instruction *instruction, ts_site *site)
{
    ts_async_copy copy;
    if (ts_async_copy_parts(instruction, &copy))
        return describe_copy(instruction, &copy, site);
    if (ts_has_opcode(instruction, "mbarrier") || ts_has_modifier(instruction, "mbarrier"))
        return describe_mbarrier(instruction, site);
    site->kind = TS_EVENT_SYNC;
    if (ts_has_opcode(instruction, "barrier"))
        describe_cluster_barrier(instruction, site);
    else if (ts_has_modifier(instruction, "proxy"))
        describe_proxy_fence(instruction, site);
    else
        return describe_group_step(instruction, site);
    return !site->part;
}
