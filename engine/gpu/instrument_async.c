// Puts probes around asynchronous copies, mbarriers, groups and the cluster barrier.
#include "event/tensor_map.h"
#include "gpu/rewriter.h"
#include "probe/protocol.h"
#include "ptx/async.h"

static const ts_site *site_of_role(const ts_rewriter *rewriter, const ts_site *site,
                                   ts_copy_role role)
{
    const ts_module *module = rewriter->module;
    return &module->sites[ts_copy_site(module, ts_site_instruction(rewriter, site), role)];
}

static void emit_mbarrier_check(ts_rewriter *rewriter, const ts_site *site)
{
    uint32_t flags = site->width | PROBE_WRITES | PROBE_VALUES;
    ts_emit_address(rewriter, site);
    ts_emit(rewriter,
            "call (%%ts_token), __tilestep_access, (%u, %u, %%ts_address, 0, 0, %%ts_bits, 0, 0, "
            "0);\nsetp.ne.u32 %%ts_ok, %%ts_token, 0;\n",
            ts_site_number(rewriter, site),
            flags | (site->sync == TS_SYNC_WAIT ? PROBE_UNLOGGED : 0));
}

// Leaves the source and its base in parts 0 and 1, and the destination and its base in 2 and 3.
static uint32_t emit_ends(ts_rewriter *rewriter, const ts_site *read)
{
    const ts_site *ends[] = {read, site_of_role(rewriter, read, TS_COPY_WRITE)};
    for (uint32_t i = 0; i < TS_COUNT(ends); i++) {
        ts_emit_address(rewriter, ends[i]);
        ts_emit_base(rewriter, ends[i]);
        ts_emit(rewriter, "mov.b64 %%ts_part%u, %%ts_address; mov.b64 %%ts_part%u, %%ts_base;\n",
                2 * i, 2 * i + 1);
    }
    return read->width | (rewriter->options.detail == TS_DETAIL_FULL ? PROBE_VALUES : 0);
}

void ts_emit_source_size(ts_rewriter *rewriter, const ts_site *read)
{
    ts_async_copy copy;
    ts_async_copy_parts(ts_site_instruction(rewriter, read), &copy);
    const ts_operand *size = copy.source_size;
    const ts_register *registers = rewriter->module->functions[read->function].registers;
    if (!size)
        ts_emit(rewriter, "mov.b32 %%ts_word, %u;\n", read->width);
    else if (size->kind == TS_OPERAND_REGISTER && registers[size->index].scalar == TS_PRED)
        ts_emit(rewriter, "selp.b32 %%ts_word, 0, %u, %.*s;\n", read->width,
                TS_TEXT(rewriter, size->span));
    else
        ts_emit(rewriter, "mov.b32 %%ts_word, %.*s;\n", TS_TEXT(rewriter, size->span));
}

static void emit_thread_copy(ts_rewriter *rewriter, const ts_site *read)
{
    uint32_t flags = emit_ends(rewriter, read);
    ts_emit_source_size(rewriter, read);
    ts_emit(rewriter,
            "call (%%ts_token), __tilestep_copy, (%u, %u, %u, %%ts_part0, %%ts_part1, %%ts_part2, "
            "%%ts_part3, %%ts_word);\nsetp.ne.u32 %%ts_ok, %%ts_token, 0;\n",
            ts_site_number(rewriter, read),
            ts_site_number(rewriter, site_of_role(rewriter, read, TS_COPY_WRITE)), flags);
    ts_emit_if_ok(rewriter, read);
}

// Stands in for a copy that is skipped, so that nobody waits for it. The bytes are in %ts_token,
// the mbarrier in %ts_address and a multicast's mask in %ts_word.
static void emit_signal(ts_rewriter *rewriter, const ts_async_copy *copy)
{
    const char *complete = "mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64";
    ts_emit(rewriter, "cvta.to.shared::cluster.u64 %%ts_address, %%ts_address;\n");
    if (!copy->ranks) {
        ts_emit(rewriter, "%s [%%ts_address], %%ts_token;\n", complete);
        return;
    }
    uint32_t next = rewriter->label_count++;
    ts_emit(rewriter,
            "{ .reg .b32 %%ts_rank;\n$ts_%u:\nbfind.u32 %%ts_rank, %%ts_word;\n"
            "mapa.shared::cluster.u64 %%ts_base, %%ts_address, %%ts_rank;\n"
            "%s [%%ts_base], %%ts_token;\n"
            "bfi.b32 %%ts_word, 0, %%ts_word, %%ts_rank, 1; setp.ne.u32 %%ts_ok, %%ts_word, 0;\n"
            "@%%ts_ok bra $ts_%u; }\n",
            next, complete, next);
}

static void emit_word_argument(ts_rewriter *rewriter, const ts_operand *operand)
{
    if (operand)
        ts_emit(rewriter, ", %.*s", TS_TEXT(rewriter, operand->span));
    else
        ts_emit(rewriter, ", 0");
}

static void emit_bulk_copy(ts_rewriter *rewriter, const ts_site *read, const ts_async_copy *copy)
{
    uint32_t flags = emit_ends(rewriter, read);
    if (copy->mbarrier)
        ts_emit_address(rewriter, site_of_role(rewriter, read, TS_COPY_SIGNAL));
    ts_emit_operand_bits(rewriter, read,
                         copy->ranks ? copy->ranks : &(ts_operand){.kind = TS_OPERAND_INTEGER});
    ts_emit(rewriter,
            "cvt.u32.u64 %%ts_word, %%ts_bits;\ncall (%%ts_token), __tilestep_bulk, (%u, %u, "
            "%%ts_part0, %%ts_part1, %%ts_part2, %%ts_part3",
            ts_site_number(rewriter, read), flags);
    emit_word_argument(rewriter, copy->size);
    ts_emit(rewriter, ", %s, %%ts_word, %u", copy->mbarrier ? "%ts_address" : "0", copy->rank);
    for (uint32_t axis = 0; axis < TS_MAX_TENSOR_RANK; axis++)
        emit_word_argument(rewriter, axis < copy->rank ? &copy->coordinates[axis] : NULL);
    ts_emit(rewriter, ");\nsetp.lt.u32 %%ts_ok, %%ts_token, %u;\n", PROBE_BAD_COPY);
    ts_emit_if_ok(rewriter, read);
    if (!copy->mbarrier)
        return;
    uint32_t done = rewriter->label_count++;
    ts_emit(rewriter,
            "setp.le.u32 %%ts_ok, %%ts_token, %u; @%%ts_ok bra $ts_%u;\n"
            "sub.u32 %%ts_token, %%ts_token, %u;\n",
            PROBE_BAD_COPY, done, PROBE_BAD_COPY);
    emit_signal(rewriter, copy);
    ts_emit(rewriter, "$ts_%u:\n", done);
}

static void emit_async_store(ts_rewriter *rewriter, const ts_site *write, const ts_async_copy *copy)
{
    uint32_t done = rewriter->label_count++;
    ts_emit_access_check(rewriter, write);
    ts_emit(rewriter,
            "{ .reg .pred %%ts_fits; mov.pred %%ts_fits, %%ts_ok; mov.b64 %%ts_bits, %u;\n",
            write->width);
    emit_mbarrier_check(rewriter, site_of_role(rewriter, write, TS_COPY_SIGNAL));
    ts_emit(rewriter, "@!%%ts_ok bra $ts_%u;\nmov.pred %%ts_ok, %%ts_fits; }\n", done);
    ts_emit_if_ok(rewriter, write);
    ts_emit(rewriter, "@%%ts_ok bra $ts_%u;\nmov.b32 %%ts_token, %u;\n", done, write->width);
    emit_signal(rewriter, copy);
    ts_emit(rewriter, "$ts_%u:\n", done);
}

void ts_emit_copy(ts_rewriter *rewriter, const ts_site *site)
{
    ts_async_copy copy;
    ts_async_copy_parts(ts_site_instruction(rewriter, site), &copy);
    if (copy.agent == TS_AGENT_COPY)
        emit_thread_copy(rewriter, site);
    else if (copy.agent == TS_AGENT_BULK)
        emit_bulk_copy(rewriter, site, &copy);
    else
        emit_async_store(rewriter, site, &copy);
}

// A wait on a bad address passes. The amount is in %ts_bits.
static void emit_mbarrier_wait(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = ts_site_instruction(rewriter, site);
    uint32_t again = rewriter->label_count++, done = rewriter->label_count++;
    ts_span passed = site->value->span;
    ts_emit(rewriter, "%s;\n",
            ts_has_modifier(instruction, "parity") ? "and.b64 %ts_part0, %ts_bits, 1"
                                                   : "shr.u64 %ts_part0, %ts_bits, 63");
    emit_mbarrier_check(rewriter, site);
    ts_emit(rewriter,
            "not.pred %.*s, %%ts_ok; @!%%ts_ok bra $ts_%u;\nmov.b32 %%ts_token, 0;\n$ts_%u:\n",
            TS_TEXT(rewriter, passed), done, again);
    ts_emit_unchanged(rewriter, instruction);
    ts_emit(rewriter,
            "cvt.u32.u64 %%ts_word, %%ts_part0; @!%.*s or.b32 %%ts_word, %%ts_word, %d;\n"
            "call (%%ts_token), __tilestep_polled, (%u, %%ts_address, %%ts_word, %%ts_token);\n"
            "setp.ne.u32 %%ts_ok, %%ts_token, 0; @%%ts_ok bra $ts_%u;\n$ts_%u:\n",
            TS_TEXT(rewriter, passed), PROBE_WAIT_FAILED, ts_site_number(rewriter, site), again,
            done);
}

static void emit_mbarrier(ts_rewriter *rewriter, const ts_site *first, const ts_site *end)
{
    for (const ts_site *site = first; site < end; site++) {
        ts_emit_operand_bits(rewriter, site,
                             site->amount ? site->amount
                                          : &(ts_operand){.kind = TS_OPERAND_INTEGER, .value = 1});
        if (site->sync == TS_SYNC_WAIT) {
            emit_mbarrier_wait(rewriter, site);
            return;
        }
        emit_mbarrier_check(rewriter, site);
    }
    ts_emit_if_ok(rewriter, first);
}

static bool is_wait(ts_sync sync)
{
    return sync == TS_SYNC_WAIT_GROUP || sync == TS_SYNC_WAIT_GROUP_READ ||
           sync == TS_SYNC_CLUSTER_WAIT;
}

static void emit_notes(ts_rewriter *rewriter, const ts_site *first, const ts_site *end, bool waits)
{
    for (const ts_site *site = first; site < end; site++)
        if (is_wait(site->sync) == waits)
            ts_emit(rewriter, "call __tilestep_note, (%u, 0, 0);\n",
                    ts_site_number(rewriter, site));
}

void ts_emit_sync(ts_rewriter *rewriter, const ts_site *site)
{
    const ts_instruction *instruction = ts_site_instruction(rewriter, site);
    const ts_site *end = ts_own_sites_end(rewriter->module, site);
    if (ts_is_mbarrier_step(site->sync)) {
        emit_mbarrier(rewriter, site, end);
        return;
    }
    emit_notes(rewriter, site, end, false);
    if (site->agent == TS_AGENT_WGMMA) {
        ts_emit(rewriter, TS_GATHER_WARP);
        ts_emit_unchanged(rewriter, instruction);
    } else {
        ts_emit_unaligned(rewriter, instruction->opcode, instruction);
    }
    emit_notes(rewriter, site, end, true);
}
