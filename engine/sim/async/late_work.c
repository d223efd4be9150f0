// Asynchronous work that is put off until no thread can move without it, and the groups that wait
// for it. A thread that does not wait as it should then sees what a slow copy would leave.
#include <stdlib.h>

#include "ptx/matrix.h"
#include "sim/async/async.h"

enum { QUARTERS = 4 };

bool ts_sim_is_late(sim_machine *machine, const sim_op *op)
{
    const ts_sim_options *options = machine->options;
    if (options->order == TS_SIM_LATE)
        return !options->seed || options->seed == op->instruction + 1ULL;
    if (options->order != TS_SIM_RANDOM)
        return false;
    if (!machine->lateness)
        machine->lateness = 1 + (uint32_t)ts_sim_random_below(machine, QUARTERS + 1);
    return ts_sim_random_below(machine, QUARTERS) + 1 < machine->lateness;
}

static void multiply(sim_machine *machine, sim_warp *warp, sim_async *work)
{
    sim_path path = {.lanes = work->lanes, .frame = work->frame};
    sim_turn turn = ts_sim_begin_turn(machine, warp);
    ts_sim_focus(&turn, &path);
    turn.banks[SIM_SAVED] = work->saved;
    work->multiply.action(&turn, &work->multiply);
    warp->late_multiplies--;
}

static void perform(sim_machine *machine, sim_warp *warp, sim_async *work)
{
    if (work->saved)
        multiply(machine, warp, work);
    ts_sim_move_pieces(machine, work);
    ts_sim_signal(machine, work);
    machine->epoch++;
    free(work->pieces.items);
    free(work->saved);
}

void ts_sim_issue(sim_turn *turn, sim_async work, bool is_late)
{
    if (!is_late) {
        perform(turn->machine, turn->warp, &work);
        return;
    }
    work.is_late = true;
    work.number = turn->machine->late_count++;
    TS_PUSH(turn->warp->late_work, work);
}

static sim_async *late_end(const sim_warp *warp)
{
    return warp->late_work.count ? warp->late_work.items + warp->late_work.count
                                 : warp->late_work.items;
}

bool ts_sim_has_late_copies(const sim_warp *warp, unsigned lane)
{
    for (sim_async *work = warp->late_work.items; work != late_end(warp); work++)
        if (work->agent == TS_AGENT_COPY && work->lanes >> lane & 1)
            return true;
    return false;
}

static bool is_in_groups_of(const sim_turn *turn, const ts_site *site, const sim_async *work)
{
    return work->agent == site->agent && work->lanes & turn->lanes && !work->mbarrier.block;
}

static uint32_t warpgroup_of(const sim_warp *warp)
{
    return (uint32_t)sim_low_bits(TS_WARPGROUP_WARPS) << (warp->index & -TS_WARPGROUP_WARPS);
}

void ts_sim_wake_warpgroup(sim_warp *warp)
{
    TS_EACH_LANE (index, warpgroup_of(warp) & warp->block->live_warps)
        sim_wake(&warp->block->warps[index], SIM_AT_GROUP, SIM_ALL_LANES);
}

bool ts_do_commit_group(sim_turn *turn, const sim_op *op)
{
    sim_warp *warp = turn->warp;
    const ts_site *site = &turn->machine->module->sites[op->site];
    for (sim_async *work = warp->late_work.items; work != late_end(warp); work++)
        work->commits += is_in_groups_of(turn, site, work);
    if (site->agent == TS_AGENT_WGMMA && turn->lanes >> sim_first_lane(warp->live) & 1) {
        warp->wgmma_groups++;
        ts_sim_wake_warpgroup(warp);
    }
    return ts_do_report(turn, op);
}

// Returns whether there is any late work in the warp's groups, but for the latest `groups_left`.
static bool await_groups(const sim_turn *turn, const ts_site *site, const sim_warp *warp,
                         int64_t groups_left)
{
    bool has_any = false;
    for (sim_async *work = warp->late_work.items; work != late_end(warp); work++)
        if (is_in_groups_of(turn, site, work) && work->commits > groups_left)
            has_any = work->is_awaited = true;
    return has_any;
}

// A wgmma is the whole warpgroup's, so no warp sees it done before all four have issued it.
bool ts_do_wait_group(sim_turn *turn, const sim_op *op)
{
    const ts_site *site = &turn->machine->module->sites[op->site];
    const sim_warp *own = turn->warp;
    const uint32_t warps = site->agent == TS_AGENT_WGMMA ? warpgroup_of(own) : 1U << own->index;
    bool waits = false;
    TS_EACH_LANE (index, warps & own->block->live_warps) {
        const sim_warp *warp = &own->block->warps[index];
        int64_t groups_left = (int64_t)site->groups_left + warp->wgmma_groups - own->wgmma_groups;
        waits |= groups_left < 0 || await_groups(turn, site, warp, groups_left);
    }
    if (waits)
        turn->path->wait = SIM_AT_GROUP;
    return !waits && ts_do_report(turn, op);
}

bool ts_sim_put_off_multiply(sim_turn *turn, const sim_op *op, sim_action *action)
{
    if (!turn->warp->late_multiplies && !ts_sim_is_late(turn->machine, op))
        return false;
    sim_async work = {TS_AGENT_WGMMA, turn->lanes, .multiply = *op, .frame = turn->path->frame,
                      .saved = ts_sim_allocate_rows(TS_COUNT(op->in))};
    if (!work.saved)
        abort(); // as for any other memory
    work.multiply.action = action;
    for (uint32_t i = 0; i < TS_COUNT(op->in); i++) {
        work.saved[i] = *sim_row_at(turn, op->in[i]);
        work.multiply.in[i] = SIM_REF(SIM_SAVED, i);
    }
    turn->warp->late_multiplies++;
    ts_sim_issue(turn, work, true);
    turn->path->pc++;
    return true;
}

static bool has_row(const sim_ref *rows, size_t count, sim_ref row)
{
    for (size_t i = 0; i < count; i++)
        if (rows[i] == row)
            return true;
    return false;
}

static bool touches(sim_op op, const sim_extension *multiply)
{
    for (size_t i = 0; i < sim_input_count(&op); i++)
        if (has_row(multiply->out, multiply->out_count, *sim_input(&op, i)))
            return true;
    for (size_t i = 0; i < sim_output_count(&op); i++)
        if (has_row(multiply->out, multiply->out_count, *sim_output(&op, i)) ||
            has_row(multiply->in, multiply->in_count, *sim_output(&op, i)))
            return true;
    return false;
}

static bool is_multiply(const sim_turn *turn, const sim_op *op)
{
    return op->site != TS_NONE && turn->machine->module->sites[op->site].is_matrix &&
           turn->machine->module->sites[op->site].agent == TS_AGENT_WGMMA;
}

// As ptxas does, this puts a wait before any use of a wgmma's registers but by the next wgmma.
bool ts_sim_waits_for_registers(sim_turn *turn, const sim_op *op)
{
    bool leaves =
        op->action == ts_do_call || op->action == ts_do_return || op->action == ts_do_exit;
    if (is_multiply(turn, op) || op->action == ts_do_report)
        return false;
    for (sim_async *work = turn->warp->late_work.items; work != late_end(turn->warp); work++) {
        if (work->saved && (leaves || touches(*op, work->multiply.extension))) {
            work->is_awaited = true;
            turn->path->wait = SIM_AT_GROUP;
        }
    }
    return turn->path->wait;
}

// Does the awaited work, and what has to come before it.
static void perform_awaited(sim_machine *machine, sim_warp *warp)
{
    sim_async *items = warp->late_work.items;
    uint32_t lanes_due[TS_AGENT_WGMMA + 1] = {0};
    for (size_t i = warp->late_work.count; i-- > 0;) {
        items[i].is_awaited |= (lanes_due[items[i].agent] & items[i].lanes) != 0;
        if (items[i].is_awaited && (items[i].arrives || items[i].saved))
            lanes_due[items[i].agent] |= items[i].lanes;
    }
    size_t kept = 0;
    for (size_t i = 0; i < warp->late_work.count; i++) {
        if (items[i].is_awaited) {
            perform(machine, warp, &items[i]);
        } else {
            items[kept++] = items[i];
        }
    }
    warp->late_work.count = kept;
    ts_sim_wake_warpgroup(warp);
}

static bool has_awaited_work(const sim_machine *machine, const sim_warp *warp)
{
    bool has_any = false;
    for (sim_async *work = warp->late_work.items; work != late_end(warp); work++)
        has_any |= work->is_awaited |= ts_sim_is_polled(machine, &work->mbarrier);
    return has_any;
}

bool ts_sim_do_late_work(sim_machine *machine)
{
    sim_warp *oldest = NULL;
    for (size_t i = 0; machine->late_count && i < machine->resident.count; i++) {
        sim_warp *warps = machine->resident.items[i]->warps;
        for (sim_warp *warp = warps; warp < warps + machine->warp_count; warp++) {
            if (has_awaited_work(machine, warp)) {
                perform_awaited(machine, warp);
                return true;
            }
            if (warp->late_work.count &&
                (!oldest || warp->late_work.items[0].number < oldest->late_work.items[0].number))
                oldest = warp;
        }
    }
    if (oldest) {
        oldest->late_work.items[0].is_awaited = true;
        perform_awaited(machine, oldest);
    }
    return oldest;
}

void ts_sim_finish_late_work(sim_machine *machine, sim_warp *warp)
{
    if (!warp->late_work.count)
        return;
    for (sim_async *work = warp->late_work.items; work != late_end(warp); work++)
        work->is_awaited = true;
    perform_awaited(machine, warp);
}

void ts_sim_free_late_work(sim_warp *warp)
{
    for (sim_async *work = warp->late_work.items; work != late_end(warp); work++) {
        free(work->pieces.items);
        free(work->saved);
    }
    free(warp->late_work.items);
}
