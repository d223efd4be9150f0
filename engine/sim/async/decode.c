// Turns asynchronous copies, and the instructions that order them, into ops.
#include "sim/async/async.h"
#include "sim/async/forms.h"

static bool has_sites(sim_decoder *decoder)
{
    if (!decoder->site_count)
        ts_sim_refuse(decoder, "this form of it is not supported");
    return !decoder->refusal;
}

static sim_ref address_of(sim_decoder *decoder, const ts_async_copy *copy,
                          const ts_operand *address, ts_space space)
{
    if (!copy->tensor_map || space != TS_SPACE_GLOBAL)
        return ts_sim_generic_address(decoder, address, space);
    ts_operand map = *copy->tensor_map;
    map.is_address = true;
    return ts_sim_generic_address(decoder, &map, TS_SPACE_GENERIC);
}

static void check_copy(sim_decoder *decoder, const sim_copy_op *details)
{
    const ts_async_copy *copy = &details->parts;
    if (details->sites[TS_COPY_WRITE] == TS_NONE ||
        (copy->agent != TS_AGENT_STORE && details->sites[TS_COPY_READ] == TS_NONE) ||
        ((copy->source_size || copy->tensor_map) && details->sites[TS_COPY_EDGE] == TS_NONE) ||
        (copy->mbarrier && details->sites[TS_COPY_SIGNAL] == TS_NONE))
        ts_sim_refuse(decoder, "the recording lacks some of its sites");
    if (copy->piece_bytes > TS_BULK_PIECE_BYTES || decoder->mode.bits < 16 ||
        (copy->agent == TS_AGENT_STORE && decoder->mode.bits < 32))
        ts_sim_refuse(decoder, "it cannot move values of this type");
    if (copy->reduction && !copy->tensor_map &&
        !ts_sim_set_reduction(&(sim_async){0}, copy->reduction, decoder->mode.type,
                              copy->destination_space))
        ts_sim_refuse(decoder, "there is no such reduction");
}

void ts_decode_copy(sim_decoder *decoder)
{
    static sim_action *const actions[] = {[TS_AGENT_COPY] = ts_do_cp_async,
                                          [TS_AGENT_BULK] = ts_do_bulk_copy,
                                          [TS_AGENT_STORE] = ts_do_store_async};
    sim_copy_op *details = ts_arena_alloc(&decoder->code->arena, 1, sizeof *details);
    const ts_async_copy *copy = &details->parts;
    if (!ts_async_copy_parts(decoder->instruction, &details->parts))
        decoder->site_count = 0;
    if (!has_sites(decoder))
        return;
    for (ts_copy_role role = TS_COPY_READ; role <= TS_COPY_SIGNAL; role++)
        details->sites[role] = ts_copy_site(decoder->module, decoder->instruction, role);
    check_copy(decoder, details);

    sim_op op = {.action = actions[copy->agent]};
    op.in[SIM_DESTINATION] = address_of(decoder, copy, copy->destination, copy->destination_space);
    op.in[SIM_ADDRESS] = copy->agent == TS_AGENT_STORE
                             ? op.in[SIM_DESTINATION]
                             : address_of(decoder, copy, copy->source, copy->source_space);
    const ts_operand *size = copy->size ? copy->size : copy->source_size;
    op.in[SIM_SIZE] =
        size ? ts_sim_source(decoder, size) : ts_sim_number(decoder, copy->piece_bytes);
    details->ignores_source = size && size->kind == TS_OPERAND_REGISTER &&
                              decoder->function->registers[size->index].scalar == TS_PRED;
    if (copy->mbarrier)
        op.in[SIM_MBARRIER] =
            ts_sim_generic_address(decoder, copy->mbarrier, copy->destination_space);
    if (copy->ranks)
        op.in[SIM_RANKS] = ts_sim_source(decoder, copy->ranks);
    if (copy->agent == TS_AGENT_STORE && !decoder->refusal) {
        op.width = (uint8_t)copy->piece_bytes;
        op.element_count = (uint8_t)(op.width * 8 / decoder->mode.bits);
        ts_sim_elements(decoder, copy->source, false, op.in + SIM_VALUES, op.element_count);
    }
    sim_ref *corner = ts_arena_alloc(&decoder->code->arena, copy->rank, sizeof *corner);
    for (uint32_t i = 0; i < copy->rank; i++)
        corner[i] = ts_sim_source(decoder, &copy->coordinates[i]);
    ts_sim_emit_extended(decoder, op,
                         (sim_extension){.in = corner, .in_count = copy->rank, .details = details});
}

static sim_op mbarrier_op(sim_decoder *decoder, const ts_site *site)
{
    sim_op op = {.action = site->sync == TS_SYNC_WAIT ? ts_do_mbarrier_wait : ts_do_mbarrier};
    op.in[SIM_ADDRESS] = ts_sim_generic_address(decoder, site->address, site->space);
    op.in[SIM_VALUES] =
        site->amount ? ts_sim_source(decoder, site->amount) : ts_sim_number(decoder, 1);
    if (site->sync == TS_SYNC_WAIT && !ts_has_modifier(decoder->instruction, "parity"))
        op.in[SIM_VALUES] = ts_sim_emit_value(
            decoder, (sim_op){.compute = ts_op_shift_right,
                              .in = {op.in[SIM_VALUES], ts_sim_number(decoder, 63)},
                              .mode = ts_sim_mode(TS_U64)});
    bool has_result = site->value && site->sync != TS_SYNC_EXPECT_TX;
    op.out[0] = has_result ? ts_sim_destination(decoder, site->value) : ts_sim_new_rows(decoder, 1);
    return op;
}

static sim_action *action_of(ts_sync sync)
{
    switch (sync) {
    case TS_SYNC_COMMIT_GROUP:
        return ts_do_commit_group;
    case TS_SYNC_WAIT_GROUP:
    case TS_SYNC_WAIT_GROUP_READ:
        return ts_do_wait_group;
    case TS_SYNC_CLUSTER_ARRIVE:
        return ts_do_cluster_arrive;
    case TS_SYNC_CLUSTER_WAIT:
        return ts_do_cluster_wait;
    default:
        return ts_do_report;
    }
}

void ts_decode_sync(sim_decoder *decoder)
{
    if (!has_sites(decoder))
        return;
    for (uint32_t left = decoder->site_count; left; left--, decoder->site++) {
        const ts_site *site = &decoder->module->sites[decoder->site];
        if (site->kind != TS_EVENT_SYNC || site->copy_role) {
            ts_sim_refuse(decoder, "this form of it is not supported");
            return;
        }
        ts_sim_emit_at_site(decoder,
                            ts_is_mbarrier_step(site->sync)
                                ? mbarrier_op(decoder, site)
                                : (sim_op){.action = action_of(site->sync)},
                            TS_EVENT_SYNC);
    }
}

void ts_decode_is_own_shared(sim_decoder *decoder)
{
    if (!ts_sim_expect_operands(decoder, 2, 2))
        return;
    const ts_operand rank = {.kind = TS_OPERAND_SPECIAL, .name = "%cluster_ctarank"};
    sim_op op = {.compute = decoder->form->compute};
    op.in[0] = ts_sim_source(decoder, &decoder->operands[1]);
    op.in[1] = ts_sim_source(decoder, &rank);
    op.out[0] = ts_sim_destination(decoder, decoder->operands);
    ts_sim_emit(decoder, op);
}
