// Makes and keeps the promises of load buffering.
#include <stdlib.h>

#include "sim/weak/promise.h"

void ts_weak_promise(sim_turn *turn, const sim_op *op, const ts_sim_choice *choice)
{
    sim_machine *machine = turn->machine;
    const ts_site *site = &machine->module->sites[op->site];
    if ((op->action != ts_do_load && op->action != ts_do_atomic) || !ts_sim_is_scalar(site))
        return;
    const unsigned lane = sim_first_lane(turn->lanes);
    TS_PUSH(
        machine->promises,
        (weak_promise){
            .load.moment = {turn->warp->block->index, turn->warp->index * TS_WARP_SIZE + lane},
            .site = op->site,
            .address = sim_row_at(turn, op->in[SIM_ADDRESS])->lane[lane] + op->offset,
            .value = choice->value,
            .is_probe = choice->is_probe,
            .has_acquired = weak_acquires(site->memory_order),
            .acquired_scope = weak_acquires(site->memory_order) ? site->scope : TS_SCOPE_BLOCK});
}

weak_promise *ts_weak_claim_promise(const weak_access *access, uint8_t *value)
{
    const sim_machine *machine = access->machine;
    weak_promise *promise =
        machine->promises.count ? &machine->promises.items[machine->promises.count - 1] : NULL;
    if (!promise || promise->load.cell || access->size > sizeof promise->value ||
        !weak_is_by(promise, access->moment.block, access->moment.thread))
        return NULL;
    promise->load = *access;
    if (promise->is_probe)
        memcpy(&promise->value, access->cell, access->size);
    memcpy(value, &promise->value, access->size);
    return promise;
}

static bool overlaps(const weak_access *a, const weak_access *b)
{
    return b->cell && a->cell < b->cell + b->size && b->cell < a->cell + a->size;
}

void ts_weak_pass_promises(const weak_access *access, bool writes)
{
    for (size_t i = 0; i < access->machine->promises.count; i++) {
        weak_promise *promise = &access->machine->promises.items[i];
        if (overlaps(access, &promise->load) && access->moment.time > promise->load.moment.time &&
            ts_weak_has_seen(access, promise->load.moment))
            *(writes ? &promise->is_written_after : &promise->is_read_after) = true;
    }
}

// The load could have known of a write that was made before it, and then cannot go beneath that.
static bool lies_beneath_earlier_write(const weak_access *write, uint32_t lag, uint32_t time)
{
    WEAK_EACH_PIECE (piece, write->cell, write->size) {
        const weak_word *word = ts_weak_word(write->machine->weak, piece.start, false);
        for (uint32_t i = 0; i < TS_MIN(lag, (uint32_t)word->count); i++)
            if (word->writes[i].moment.time < time)
                return true;
    }
    return false;
}

static weak_write *entry_of(const weak_access *write, weak_word *word)
{
    weak_write *entry = word->writes;
    while (entry + 1 < word->writes + word->count && entry->moment.time != write->moment.time)
        entry++;
    return entry;
}

static const weak_write *first_entry_of(const weak_access *write)
{
    const weak_piece piece = weak_first_piece(write->cell, write->size);
    return entry_of(write, ts_weak_word(write->machine->weak, piece.start, false));
}

static bool are_morally_strong(const weak_access *load, const weak_access *write)
{
    return ts_weak_is_morally_strong(load, first_entry_of(write));
}

// Its thread has gone on without what the write releases.
static bool has_missed_release(const weak_promise *promise, const weak_access *write)
{
    if (!promise->has_acquired || !are_morally_strong(&promise->load, write))
        return false;
    for (const weak_release *next = first_entry_of(write)->releases; next; next = next->next)
        if (ts_weak_reaches(&promise->load, next, promise->acquired_scope))
            return true;
    return false;
}

// Why a write that PTX may let the load read is not given to it, or NULL.
static const char *gap_in_model(const weak_promise *promise, const weak_access *write)
{
    if (write->cell != promise->load.cell || write->size != promise->load.size)
        return "accesses to parts of one word race";
    if (promise->would_change ||
        (promise->would_write && !are_morally_strong(&promise->load, write)))
        return "a store could overtake an earlier atomic, which is not simulated";
    if (promise->has_overtaken_fence || has_missed_release(promise, write))
        return "a store could overtake an acquire, which is not simulated";
    if (ts_weak_cell_is_dependent(write->machine, promise) ||
        (promise->is_written_after && are_morally_strong(&promise->load, write)))
        return WEAK_OTHER_OVERTAKING;
    return NULL;
}

static bool is_kept_by(const weak_promise *promise, const weak_access *write, const uint8_t *value,
                       uint32_t lag)
{
    const weak_access *load = &promise->load;
    if (!promise->has_overtaken || !overlaps(write, load) ||
        ts_weak_has_seen(write, load->moment) ||
        lies_beneath_earlier_write(write, lag, load->moment.time))
        return false;
    // Coherence: whoever follows a strong read finds nothing older than it did.
    if (promise->is_read_after && !promise->is_written_after && are_morally_strong(load, write))
        return false;
    if (!promise->is_probe && write->size == load->size &&
        memcmp(value, &promise->value, load->size) != 0)
        return false;
    const char *gap = gap_in_model(promise, write);
    if (gap)
        ts_weak_leave_out(write->machine, gap);
    const ts_sim_scheduler *scheduler = &write->machine->options->scheduler;
    if (promise->is_probe && scheduler->foresee && write->size == load->size) {
        uint64_t foreseen = 0;
        memcpy(&foreseen, value, load->size);
        scheduler->foresee(scheduler->context, load->moment.block, load->moment.thread,
                           promise->site, foreseen);
    }
    return !gap && !promise->is_probe;
}

static void free_promise(weak_promise *promise)
{
    free(promise->rows.items);
    free(promise->spans.items);
}

void ts_weak_keep_promises(const weak_access *write, const uint8_t *value, uint32_t lag)
{
    sim_machine *machine = write->machine;
    for (size_t i = 0; i < machine->promises.count;) {
        weak_promise *open = machine->promises.items, kept = open[i];
        if (!is_kept_by(&open[i], write, value, lag)) {
            i++;
            continue;
        }
        memmove(open + i, open + i + 1, (--machine->promises.count - i) * sizeof *open);
        ts_weak_pass_promises(&kept.load, false);
        if (kept.load.order != TS_MEMORY_PLAIN) {
            WEAK_EACH_PIECE (piece, write->cell, write->size) {
                weak_word *word = ts_weak_word(machine->weak, piece.start, false);
                ts_weak_observe(&kept.load, word, entry_of(write, word));
            }
        }
        free_promise(&kept);
        machine->epoch++;
    }
    ts_weak_pass_promises(write, true);
}

void ts_weak_break_promises(sim_machine *machine)
{
    const bool was_stopped = machine->has_ended && machine->ending == TS_END_CANCELLED;
    if (machine->promises.count && !was_stopped) {
        machine->has_ended = true;
        machine->ending = TS_END_FAULT;
        ts_buffer_clear(machine->message);
        ts_buffer_printf(machine->message, TS_SIM_BROKEN_PROMISE);
    }
    while (machine->promises.count)
        free_promise(&machine->promises.items[--machine->promises.count]);
}
