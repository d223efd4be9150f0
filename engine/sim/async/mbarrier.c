// mbarriers. All their state is in their word of shared memory, laid out as an H100 lays out
// the state that an arrival returns.
#include "sim/async/async.h"
#include "sim/async/forms.h"

// The counts of arrivals are kept negated.
typedef struct mbarrier_word {
    uint64_t unused : 1, expected : 20, bytes : 21, lock : 1, pending : 20, phase : 1;
} mbarrier_word;

enum { COUNT_MASK = (1 << 20) - 1, BYTES_SIGN = 1 << 20 };

static mbarrier_word read_word(const void *bytes)
{
    mbarrier_word word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint32_t pending_count(mbarrier_word word)
{
    return -(uint32_t)word.pending & COUNT_MASK;
}

SIM_SCALAR(pending_count, pending_count(read_word(&a)))

static uint32_t lanes_polling(const sim_warp *warp, uint32_t address)
{
    uint32_t lanes = 0;
    TS_EACH_LANE (lane, warp->failed_polls.lanes)
        lanes |= (uint32_t)(warp->failed_polls.addresses[lane] == address) << lane;
    return lanes;
}

bool ts_sim_is_polled(const sim_machine *machine, const sim_mbarrier *mbarrier)
{
    for (uint32_t warp = 0; mbarrier->word && warp < machine->warp_count; warp++)
        if (lanes_polling(&mbarrier->block->warps[warp], mbarrier->address))
            return true;
    return false;
}

// Returns the word as it was.
static uint64_t update(sim_machine *machine, const sim_mbarrier *mbarrier, ts_sync step,
                       uint32_t amount)
{
    uint64_t before;
    memcpy(&before, mbarrier->word, sizeof before);
    mbarrier_word word = read_word(&before);
    bool arrives = step == TS_SYNC_ARRIVE || step == TS_SYNC_ARRIVE_DROP;
    if (step == TS_SYNC_INIT)
        word = (mbarrier_word){.expected = -amount, .pending = -amount};
    word.expected += step == TS_SYNC_ARRIVE_DROP ? amount : 0;
    word.pending += arrives ? amount : step == TS_SYNC_AWAIT_COPIES ? -amount : 0;
    word.bytes += step == TS_SYNC_COMPLETE_TX ? amount : step == TS_SYNC_EXPECT_TX ? -amount : 0;
    if (step != TS_SYNC_INIT && step != TS_SYNC_INVALIDATE && !word.pending && !word.bytes) {
        word.pending = word.expected;
        word.phase ^= 1;
    }
    memcpy(mbarrier->word, &word, sizeof word);
    machine->epoch++;
    machine->time_outs = 0;
    TS_EACH_LANE (index, word.phase != read_word(&before).phase ? mbarrier->block->live_warps : 0) {
        sim_warp *warp = &mbarrier->block->warps[index];
        sim_wake(warp, SIM_AT_MBARRIER, lanes_polling(warp, mbarrier->address));
    }
    return before;
}

void ts_sim_signal(sim_machine *machine, const sim_async *work)
{
    if (work->mbarrier.word)
        update(machine, &work->mbarrier, work->arrives ? TS_SYNC_ARRIVE : TS_SYNC_COMPLETE_TX,
               work->arrives ? 1 : work->signalled_bytes);
}

static sim_access access_at(uint32_t site, const sim_row *addresses)
{
    return (sim_access){.addresses = addresses,
                        .site = site,
                        .width = sizeof(mbarrier_word),
                        .alignment = sizeof(mbarrier_word),
                        .space = TS_SPACE_SHARED};
}

static sim_mbarrier mbarrier_at(const sim_turn *turn, uint8_t *word, uint32_t peer,
                                uint64_t address)
{
    sim_block *own = turn->warp->block;
    return (sim_mbarrier){word, peer ? own->cluster->blocks[sim_rank_of(address)] : own,
                          (uint32_t)sim_in_rank(address, 0)};
}

bool ts_sim_aim_signal(sim_turn *turn, uint32_t site, uint64_t address, uint32_t bytes,
                       sim_async *work)
{
    const sim_access access = access_at(site, NULL);
    const sim_place place = ts_sim_place(turn, &access, address);
    work->mbarrier = mbarrier_at(turn, place.bytes, place.peer, address);
    work->signalled_bytes = bytes;
    if (turn->machine->weak && place.bytes)
        ts_weak_signal(turn, turn->lanes, place.bytes);
    uint64_t amounts[TS_WARP_SIZE] = {0};
    amounts[sim_first_lane(turn->lanes)] = bytes;
    ts_event event = ts_sim_event_in(turn, site, &place);
    event.data = place.bytes ? (const uint8_t *)amounts : NULL;
    return (place.bytes && !sim_reports_at(turn, site)) || sim_report(turn->machine, &event);
}

static bool report(sim_turn *turn, const sim_op *op, const sim_landing *landing,
                   const sim_row *data)
{
    return !landing->lanes || !sim_reports(turn, op) ||
           ts_sim_report_lanes(turn, op->site, TS_EVENT_SYNC, landing, (const uint8_t *)data, NULL);
}

static void arrive_after_copies(sim_turn *turn, unsigned lane, const sim_mbarrier *mbarrier,
                                ts_sync step)
{
    if (step == TS_SYNC_AWAIT_COPIES)
        update(turn->machine, mbarrier, step, 1);
    sim_async arrival = {TS_AGENT_COPY, 1U << lane, .mbarrier = *mbarrier, .arrives = true};
    ts_sim_issue(turn, arrival, ts_sim_has_late_copies(turn->warp, lane));
}

static void for_each_word(sim_turn *turn, const sim_landing *landing, uint32_t lanes,
                          void (*visit)(sim_turn *turn, uint32_t lanes, const uint8_t *word))
{
    while (lanes) {
        const unsigned first = sim_first_lane(lanes);
        uint32_t alike =
            lanes & ts_sim_lanes_holding(&landing->offsets, landing->offsets.lane[first]);
        visit(turn, alike, sim_cell(landing, first));
        lanes &= ~alike;
    }
}

bool ts_do_mbarrier(sim_turn *turn, const sim_op *op)
{
    const ts_sync step = turn->machine->module->sites[op->site].sync;
    const sim_access access = access_at(op->site, sim_row_at(turn, op->in[SIM_ADDRESS]));
    sim_row amounts;
    SIM_ALL (lane)
        amounts.lane[lane] = (uint32_t)sim_row_at(turn, op->in[SIM_VALUES])->lane[lane];
    sim_landing landing;
    for (uint32_t left = turn->lanes; left; left &= ~landing.lanes) {
        ts_sim_locate(turn, &access, left, &landing);
        if (!(landing.bytes ? report(turn, op, &landing, &amounts)
                            : ts_sim_report_bad_lanes(turn, &access, &landing)))
            return false;
        if (turn->machine->weak && landing.bytes)
            for_each_word(turn, &landing, landing.lanes, ts_weak_signal);
        TS_EACH_LANE (lane, landing.bytes ? landing.lanes : 0) {
            const sim_mbarrier mbarrier = mbarrier_at(turn, sim_cell(&landing, lane), landing.peer,
                                                      access.addresses->lane[lane]);
            if (step == TS_SYNC_AWAIT_COPIES || step == TS_SYNC_ARRIVE_AFTER_COPIES)
                arrive_after_copies(turn, lane, &mbarrier, step);
            else
                sim_row_at(turn, op->out[0])->lane[lane] =
                    update(turn->machine, &mbarrier, step, (uint32_t)amounts.lane[lane]);
        }
    }
    return true;
}

// Returns whether the lane's last poll was this one too.
static bool note_failure(sim_polls *polls, unsigned lane, uint32_t site, uint32_t address)
{
    bool is_repeated =
        polls->lanes >> lane & 1 && polls->sites[lane] == site && polls->addresses[lane] == address;
    polls->reads_flags &= is_repeated;
    polls->lanes |= 1U << lane;
    polls->sites[lane] = site;
    polls->addresses[lane] = address;
    return is_repeated;
}

// Returns the lanes that failed again.
static uint32_t poll(sim_turn *turn, const sim_op *op, sim_landing *landing,
                     const sim_row *addresses)
{
    sim_polls *polls = &turn->warp->failed_polls;
    sim_row outcomes;
    uint32_t repeated = 0, failed = 0;
    TS_EACH_LANE (lane, landing->lanes) {
        uint64_t parity = sim_row_at(turn, op->in[SIM_VALUES])->lane[lane] & TS_WAIT_PARITY;
        bool has_failed = read_word(sim_cell(landing, lane)).phase == parity;
        outcomes.lane[lane] = parity | (has_failed ? TS_WAIT_FAILED : 0);
        sim_row_at(turn, op->out[0])->lane[lane] = !has_failed;
        failed |= (uint32_t)has_failed << lane;
        if (has_failed &&
            note_failure(polls, lane, op->site, (uint32_t)sim_in_rank(addresses->lane[lane], 0)))
            repeated |= 1U << lane;
    }
    if (turn->machine->weak)
        for_each_word(turn, landing, landing->lanes & ~failed, ts_weak_await);
    polls->lanes &= ~landing->lanes | failed;
    turn->warp->has_polled |= failed != 0;
    landing->lanes &= ~repeated;
    report(turn, op, landing, &outcomes);
    landing->lanes |= repeated;
    return repeated;
}

// A lane's first poll fails at once, so that code which never asks again shows its fault. A lane
// that does ask again is suspended until the phase is over, or nothing else can happen.
bool ts_do_mbarrier_wait(sim_turn *turn, const sim_op *op)
{
    const sim_access access = access_at(op->site, sim_row_at(turn, op->in[SIM_ADDRESS]));
    sim_polls *polls = &turn->warp->failed_polls;
    uint32_t suspended = 0;
    sim_landing landing;
    for (uint32_t left = turn->lanes; left; left &= ~landing.lanes) {
        ts_sim_locate(turn, &access, left, &landing);
        if (landing.peer)
            return ts_sim_fail(turn, TS_END_FAULT,
                               "a thread cannot wait on an mbarrier of another block");
        if (landing.bytes) {
            suspended |= poll(turn, op, &landing, access.addresses) & ~polls->timed_out;
        } else {
            ts_sim_fill(sim_row_at(turn, op->out[0]), true, landing.lanes);
            ts_sim_report_bad_lanes(turn, &access, &landing);
        }
    }
    polls->timed_out &= ~turn->lanes;
    return sim_hold_back(turn, suspended, SIM_AT_MBARRIER) && sim_go_on_without(turn, suspended);
}

void ts_sim_describe_mbarrier(const sim_machine *machine, const sim_block *block, uint32_t address)
{
    const ts_launch *launch = machine->launch;
    const ts_region *region = &launch->regions[ts_region_at(launch, SIM_SHARED_BASE + address)];
    const uint64_t offset = SIM_SHARED_BASE + address - region->address;
    const mbarrier_word word = read_word(block->shared + region->shared_offset + offset);
    const uint32_t expected = -(uint32_t)word.expected & COUNT_MASK;
    const int32_t bytes = BYTES_SIGN - (int32_t)(word.bytes ^ BYTES_SIGN);
    ts_buffer *text = machine->message;
    ts_region_cell_name(region, (int64_t)offset, sizeof word, text);
    ts_buffer_printf(text, " for parity %u, ", (unsigned)word.phase);
    if (!expected)
        ts_buffer_printf(text, "which expects no arrivals");
    else if (pending_count(word) > expected)
        ts_buffer_printf(text, "which has had more than its %u arrivals", expected);
    else
        ts_buffer_printf(text, "which has had %u of %u arrivals", expected - pending_count(word),
                         expected);
    if (bytes)
        ts_buffer_printf(text, bytes > 0 ? " and lacks %d bytes" : " and %d bytes too many",
                         bytes > 0 ? bytes : -bytes);
}
