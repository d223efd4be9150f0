// Loads, stores and atomics under the memory model, with the lag that the order picks for each.
#include "sim/computations.h"
#include "sim/weak/promise.h"

// After so many a thread's reads are fresh, so that a loop which counts its tries ends too.
enum { QUARTERS = 4, MOST_STALE_READS = 1 << 12 };

static weak_access begin(const sim_turn *turn, uint32_t site, const sim_landing *landing,
                         unsigned lane)
{
    sim_machine *machine = turn->machine;
    machine->weak->now++;
    weak_access access =
        ts_weak_access(machine, turn->warp->block, turn->warp->index * TS_WARP_SIZE + lane, site,
                       sim_cell(landing, lane));
    if (!machine->module->sites[site].location.line)
        access.origin = ts_sim_origin(machine, turn->warp, turn->path);
    return access;
}

// Only a plain load can stay stale for ever, as one does that is kept in a register.
static uint32_t random_lag(weak_model *model, const weak_access *access, uint32_t lags)
{
    uint32_t quarters = model->staleness;
    if (access->kind != TS_EVENT_LOAD || access->order != TS_MEMORY_PLAIN)
        quarters = TS_MIN(quarters, QUARTERS / 2U);
    if (ts_sim_draw(&model->random, QUARTERS) >= quarters)
        return 0;
    lags &= ~1U;
    for (uint64_t skip = ts_sim_draw(&model->random, lane_count(lags)); skip; skip--)
        lags &= lags - 1;
    return first_lane(lags);
}

static bool is_made_stale(const sim_machine *machine, const weak_access *access)
{
    const uint64_t seed = machine->options->seed;
    const uint32_t thread =
        access->moment.block * (uint32_t)ts_volume(machine->launch->block) + access->moment.thread;
    if (machine->options->order != TS_SIM_STALE)
        return false;
    return seed ? seed == ts_sim_stale_seed(access->origin, TS_NONE) ||
                      seed == ts_sim_stale_seed(access->origin, thread)
                : access->kind == TS_EVENT_LOAD;
}

static uint32_t choose_lag(sim_turn *turn, const weak_access *access, unsigned lane)
{
    sim_machine *machine = turn->machine;
    weak_model *model = machine->weak;
    sim_warp *warp = turn->warp;
    const bool is_strong = access->order != TS_MEMORY_PLAIN;
    const uint32_t most = machine->is_directed             ? turn->lag
                          : is_made_stale(machine, access) ? TS_MAX_LAG
                                                           : 0;
    const bool is_random = !machine->is_directed && model->staleness;
    if ((!most && !is_random) || (is_strong && warp->starved_lanes >> lane & 1) ||
        access->thread->stale_counts[is_strong] == MOST_STALE_READS)
        return 0;
    const uint32_t lags = ts_weak_lags(access);
    const uint32_t lag =
        is_random && lags > 1 ? random_lag(model, access, lags) : weak_greatest_lag(lags, most);
    if (lag && access->kind != TS_EVENT_STORE) {
        access->thread->stale_counts[is_strong]++;
        warp->stale_lanes[is_strong] |= 1U << lane;
    }
    return lag;
}

static void read_words(const weak_access *access, uint32_t lag, uint8_t *value)
{
    memcpy(value, access->cell, access->size);
    ts_weak_pass_promises(access, false);
    if (!lag && access->order == TS_MEMORY_PLAIN)
        return;
    WEAK_EACH_PIECE (piece, access->cell, access->size) {
        weak_word *word = ts_weak_history(access->machine->weak, piece);
        if (!word)
            continue;
        weak_write *source = ts_weak_source(access, word, piece, lag);
        if (lag)
            weak_take_value(source, word, piece, value);
        if (access->order != TS_MEMORY_PLAIN)
            ts_weak_observe(access, word, source);
    }
}

static void write_words(const weak_access *access, uint32_t lag, const uint8_t *value)
{
    weak_model *model = access->machine->weak;
    WEAK_EACH_PIECE (piece, access->cell, access->size) {
        weak_word *word = access->kind == TS_EVENT_ATOMIC ? ts_weak_history(model, piece) : NULL;
        const weak_write *source = word ? ts_weak_source(access, word, piece, lag) : NULL;
        const weak_release *handed_on =
            source && ts_weak_is_morally_strong(access, source) ? source->releases : NULL;
        weak_write *write = ts_weak_add_write(access, piece, value, lag);
        if (write->is_strong)
            write->releases =
                ts_weak_releases(access, ts_weak_word(model, piece.start, false), handed_on);
    }
    ts_weak_keep_promises(access, value, lag);
}

uint32_t ts_weak_load(sim_turn *turn, uint32_t site, const sim_landing *landing, unsigned lane,
                      uint8_t *value)
{
    const weak_access access = begin(turn, site, landing, lane);
    if (ts_weak_claim_promise(&access, value))
        return TS_LAG_PROMISED;
    const uint32_t lag = choose_lag(turn, &access, lane);
    read_words(&access, lag, value);
    return lag;
}

uint32_t ts_weak_store(sim_turn *turn, uint32_t site, const sim_landing *landing, unsigned lane,
                       const uint8_t *value)
{
    const weak_access access = begin(turn, site, landing, lane);
    bool matters = access.order != TS_MEMORY_PLAIN || memcmp(access.cell, value, access.size) != 0;
    const uint32_t lag = matters ? choose_lag(turn, &access, lane) : 0;
    write_words(&access, lag, value);
    return lag;
}

// A poll that changes nothing and releases nothing new would only crowd the other writes out.
static bool is_mere_poll(const weak_access *access, uint32_t lag)
{
    const weak_piece piece = weak_first_piece(access->cell, access->size);
    weak_word *word = ts_weak_history(access->machine->weak, piece);
    const weak_write *source = word ? ts_weak_source(access, word, piece, lag) : NULL;
    const weak_release *fence = access->thread->fences;
    if (weak_releases(access->order) || (source && !ts_weak_is_morally_strong(access, source)))
        return false;
    return !fence || (source && source->moment.block == access->moment.block &&
                      source->moment.thread == access->moment.thread &&
                      source->moment.time > fence->moment.time);
}

uint32_t ts_weak_atomic(sim_turn *turn, const sim_op *op, const sim_landing *landing, unsigned lane,
                        sim_update *update, uint8_t *found)
{
    const weak_access access = begin(turn, op->site, landing, lane);
    uint8_t value[TS_MAX_ACCESS_BYTES];
    weak_promise *promise = ts_weak_claim_promise(&access, found);
    if (promise) {
        update(turn, op, lane, memcpy(value, found, access.size));
        promise->would_change = !promise->is_probe && memcmp(value, found, access.size) != 0;
        promise->would_write = !promise->is_probe && op->compute != ts_op_compare_and_swap;
        return TS_LAG_PROMISED;
    }
    const uint32_t lag = choose_lag(turn, &access, lane);
    read_words(&access, lag, found);
    update(turn, op, lane, memcpy(value, found, access.size));
    bool changes = memcmp(value, found, access.size) != 0;
    turn->machine->epoch += changes;
    bool has_failed = op->compute == ts_op_compare_and_swap && !changes;
    if (changes || (!has_failed && !is_mere_poll(&access, lag)))
        write_words(&access, lag, value);
    return lag;
}

void ts_weak_read_through_proxy(sim_machine *machine, const uint8_t *cell, size_t size,
                                uint8_t *value)
{
    WEAK_EACH_PIECE (piece, cell, size) {
        const weak_word *word = ts_weak_history(machine->weak, piece);
        uint32_t lag = 0;
        while (word && lag + 1 < word->count &&
               !ts_weak_clock_has(machine->weak->proxied, word->writes[lag].moment))
            lag++;
        if (word && !(word->has_dropped && lag + 1 == word->count))
            weak_take_value(&word->writes[lag], word, piece, value);
    }
}
