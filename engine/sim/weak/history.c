// A word's writes in coherence order: which of them a read may see, and where a write may go.
// The order is partial, as in PTX: two writes that race are not ordered.
#include "sim/weak/model.h"

static uint32_t initial_bit(const weak_word *word)
{
    return 1U << (word->count - 1);
}

// Memory that has changed in any other way than by a thread's access has no history.
weak_word *ts_weak_history(weak_model *model, weak_piece piece)
{
    weak_word *word = ts_weak_word(model, piece.start, false);
    if (!word || !word->count)
        return NULL;
    TS_EACH_LANE (byte, word->bytes)
        if (word->writes->value[byte] != piece.start[byte])
            word->count = 0;
    return word->count ? word : NULL;
}

bool ts_weak_has_seen(const weak_access *access, weak_moment moment)
{
    return (moment.block == access->moment.block && moment.thread == access->moment.thread) ||
           ts_weak_clock_has(access->thread->known, moment);
}

bool ts_weak_knows(const weak_access *access, const weak_write *write)
{
    if (write->moment.block == TS_NONE || ts_weak_has_seen(access, write->moment))
        return true;
    for (const weak_observer *observer = write->observers; observer; observer = observer->next) {
        access->machine->weak->work++;
        if (ts_weak_has_seen(access, observer->moment))
            return true;
    }
    return false;
}

bool ts_weak_is_morally_strong(const weak_access *access, const weak_write *write)
{
    return access->order != TS_MEMORY_PLAIN && write->is_strong &&
           ts_weak_distance(access->machine, access->moment.block, write->moment.block) <=
               TS_MIN(access->scope, (ts_scope)write->scope);
}

// The writes that a thread knows of, and those that they hide from it.
typedef struct knowledge {
    uint32_t known, hidden;
} knowledge;

// Where writes differ in size, each counts as following all that came before it.
static knowledge knowledge_of(const weak_access *access, const weak_word *word, uint32_t bytes)
{
    const uint32_t all = (uint32_t)sim_low_bits(word->count);
    knowledge has = {0};
    for (uint32_t lag = 0; lag + 1 < word->count && (has.known | has.hidden) != all; lag++) {
        const weak_write *write = &word->writes[lag];
        if (has.hidden >> lag & 1 || !(write->bytes & bytes) || !ts_weak_knows(access, write))
            continue;
        has.known |= 1U << lag;
        has.hidden |= word->is_mixed ? all & ~(uint32_t)sim_low_bits(lag + 1) : write->older;
    }
    return has;
}

static bool same_value(const weak_write *a, const weak_write *b, uint32_t bytes)
{
    TS_EACH_LANE (byte, bytes)
        if (a->value[byte] != b->value[byte])
            return false;
    return true;
}

static bool races_in_other_size(const weak_access *access, const weak_word *word, uint32_t bytes)
{
    for (const weak_write *write = word->writes; write + 1 < word->writes + word->count; write++)
        if (write->bytes & bytes && write->bytes != bytes && !ts_weak_knows(access, write))
            return true;
    return false;
}

// Whether a newer write gave one of its bytes another value, without following it.
static bool has_rival(const weak_word *word, uint32_t lag, uint32_t bytes)
{
    const weak_write *write = &word->writes[lag];
    for (const weak_write *newer = word->writes; newer < write; newer++)
        if (!(newer->older >> lag & 1) &&
            !same_value(newer, write, bytes & newer->bytes & write->bytes))
            return true;
    return false;
}

static bool has_rivals(const weak_word *word, uint32_t bytes)
{
    for (uint32_t lag = 1; lag + 1 < word->count; lag++)
        if (has_rival(word, lag, bytes))
            return true;
    return false;
}

static bool knows_dropped_writes(const weak_access *access, const weak_word *word)
{
    return word->drops_are_tidy &&
           ts_weak_clock_has_block(access->thread->known, word->dropping_block,
                                   word->dropping_time);
}

static uint32_t visible_lags(const weak_access *access, const weak_word *word, uint32_t bytes)
{
    uint32_t lags = (uint32_t)sim_low_bits(word->count);
    if (access->is_read_only && word->has_dropped)
        ts_weak_leave_out(access->machine, "a load may see more old values than are kept");
    if (access->is_read_only)
        return lags;
    lags &= ~knowledge_of(access, word, bytes).hidden;
    if (word->has_dropped && lags & initial_bit(word)) {
        lags &= ~initial_bit(word);
        if (!knows_dropped_writes(access, word))
            ts_weak_leave_out(access->machine, "a load may see more old values than are kept");
    }
    if (word->is_mixed && access->machine->options->scheduler.left_out &&
        (races_in_other_size(access, word, bytes) || has_rivals(word, bytes)))
        ts_weak_leave_out(access->machine, "accesses to parts of one word race");
    return lags;
}

// A plain read has no use for an older write of the same value.
static uint32_t read_lags(const weak_access *access, const weak_word *word, uint32_t bytes)
{
    uint32_t lags = 1;
    TS_EACH_LANE (lag, visible_lags(access, word, bytes) & ~1U) {
        bool is_new = true;
        TS_EACH_LANE (newer, access->order == TS_MEMORY_PLAIN || word->is_mixed ? lags : 0)
            is_new &= !same_value(&word->writes[lag], &word->writes[newer], bytes);
        lags |= (uint32_t)is_new << lag;
    }
    return lags;
}

// The writes that a new one follows, if it goes beneath so many.
static uint32_t older_than_new(const weak_access *access, const weak_word *word, knowledge has,
                               uint32_t lag)
{
    uint32_t older = has.known | has.hidden | (word->has_dropped ? 0 : initial_bit(word));
    for (uint32_t i = lag; i < word->count; i++)
        if (ts_weak_is_morally_strong(access, &word->writes[i]) ||
            (i == lag && access->kind == TS_EVENT_ATOMIC))
            older |= 1U << i | word->writes[i].older;
    return older;
}

static bool has_source_above(const weak_word *word, const weak_write *atomic, uint32_t lag)
{
    for (uint32_t i = 0; i < lag; i++)
        if (word->writes[i].moment.time == atomic->source_time)
            return true;
    return false;
}

// It must not part an atomic from the write that it read. Nor may it put two writes in order that
// were not, since reads may have relied on that.
static bool fits_beneath(const weak_access *access, const weak_word *word, knowledge has,
                         uint32_t lag)
{
    const uint32_t older = older_than_new(access, word, has, lag);
    bool orders_others = false;
    for (const weak_write *newer = word->writes; newer < word->writes + lag; newer++) {
        if (!ts_weak_is_morally_strong(access, newer))
            continue;
        if (newer->is_atomic && !has_source_above(word, newer, lag))
            return false;
        orders_others |= older & ~newer->older;
    }
    if (orders_others)
        ts_weak_leave_out(access->machine, "racing plain and relaxed writes to one cell could "
                                           "land in an order that is not simulated");
    return !orders_others;
}

// Beneath writes that it is not ordered with, one place is as good as another for a store.
static uint32_t write_lags(const weak_access *access, const weak_word *word, uint32_t bytes)
{
    if (word->is_mixed || word->bytes != bytes) {
        if (races_in_other_size(access, word, bytes))
            ts_weak_leave_out(access->machine, "accesses to parts of one word race");
        return 1;
    }
    const knowledge has = knowledge_of(access, word, bytes);
    uint32_t lags = 1;
    for (uint32_t lag = 1;
         lag + word->has_dropped < word->count && !((has.known | has.hidden) >> (lag - 1) & 1);
         lag++) {
        bool differs = lag == 1 || access->kind == TS_EVENT_ATOMIC ||
                       ts_weak_is_morally_strong(access, &word->writes[lag - 1]);
        lags |= (uint32_t)(differs && fits_beneath(access, word, has, lag)) << lag;
    }
    return lags;
}

// All the words of a write go to one place, and each of a read's goes as far back as it may.
uint32_t ts_weak_lags(const weak_access *access)
{
    weak_model *model = access->machine->weak;
    const bool reads = access->kind == TS_EVENT_LOAD;
    uint32_t lags = reads ? 1 : UINT32_MAX;
    WEAK_EACH_PIECE (piece, access->cell, access->size) {
        const weak_word *word = ts_weak_history(model, piece);
        if (reads)
            lags |= word ? read_lags(access, word, piece.bytes) : 1;
        else
            lags &= word ? write_lags(access, word, piece.bytes) : 1;
    }
    return model->has_lost_track ? 1 : lags;
}

weak_write *ts_weak_source(const weak_access *access, weak_word *word, weak_piece piece,
                           uint32_t lag)
{
    if (lag && access->kind == TS_EVENT_LOAD)
        lag = weak_greatest_lag(read_lags(access, word, piece.bytes), lag);
    while (lag + 1 < word->count && !(word->writes[lag].bytes & piece.bytes))
        lag++;
    // What a dropped write released is no longer known.
    if (lag + 1 == word->count && word->has_dropped && access->order != TS_MEMORY_PLAIN)
        access->machine->weak->has_lost_track = true;
    return &word->writes[lag];
}

static void make_room(weak_model *model, weak_word *word)
{
    if (word->count + (word->count == 0) < word->capacity)
        return;
    word->capacity = word->capacity ? 2 * word->capacity : 2;
    weak_write *writes = ts_arena_alloc(&model->clocks.arena, word->capacity, sizeof *writes);
    if (word->count)
        memcpy(writes, word->writes, word->count * sizeof *writes);
    word->writes = writes;
}

// The last write takes its place, and is followed only by those that followed both.
static void drop_oldest(weak_word *word, weak_write *coming)
{
    const uint32_t dropped = initial_bit(word) >> 1;
    const weak_moment moment = word->writes[word->count - 2].moment;
    word->drops_are_tidy =
        (!word->has_dropped || (word->drops_are_tidy && word->dropping_block == moment.block)) &&
        !has_rival(word, word->count - 2, word->bytes);
    word->dropping_block = moment.block;
    word->dropping_time = TS_MAX(word->dropping_time, moment.time);
    word->count--;
    // A read that finds no kept write of its bytes takes them from there.
    if (word->is_mixed)
        memcpy(word->writes[word->count].value, word->writes[word->count - 1].value,
               WEAK_WORD_BYTES);
    word->writes[word->count - 1] = word->writes[word->count];
    for (uint32_t i = 0; i <= word->count; i++) {
        uint16_t *older = i < word->count ? &word->writes[i].older : &coming->older;
        *older = (*older & (dropped - 1)) | (*older & *older >> 1 & dropped);
    }
    word->has_dropped = true;
}

static weak_word *word_to_write(weak_model *model, weak_piece piece)
{
    weak_word *word = ts_weak_history(model, piece);
    if (!word) {
        word = ts_weak_word(model, piece.start, true);
        make_room(model, word);
        *word = (weak_word){word->writes, word->signalled, 1, word->capacity};
        word->writes[0] = (weak_write){.moment.block = TS_NONE};
    }
    word->is_mixed |= word->bytes && word->bytes != piece.bytes;
    TS_EACH_LANE (byte, piece.bytes & ~word->bytes)
        for (uint32_t i = 0; i < word->count; i++)
            word->writes[i].value[byte] = piece.start[byte];
    word->bytes |= piece.bytes;
    return word;
}

static uint16_t with_gap(uint32_t bits, uint32_t at)
{
    const uint32_t below = (uint32_t)sim_low_bits(at);
    return (uint16_t)((bits & below) | (bits & ~below) << 1);
}

weak_write *ts_weak_add_write(const weak_access *access, weak_piece piece, const uint8_t *value,
                              uint32_t lag)
{
    weak_model *model = access->machine->weak;
    weak_word *word = word_to_write(model, piece);
    weak_write write = {.moment = access->moment,
                        .origin = access->origin,
                        .source_time = word->writes[lag].moment.time,
                        .bytes = (uint8_t)piece.bytes,
                        .scope = access->scope,
                        .is_strong = access->order != TS_MEMORY_PLAIN,
                        .is_atomic = access->kind == TS_EVENT_ATOMIC};
    memcpy(write.value, word->writes[lag].value, sizeof write.value);
    TS_EACH_LANE (byte, piece.bytes) {
        write.value[byte] = value[piece.offset + byte];
        piece.start[byte] = lag ? piece.start[byte] : write.value[byte];
    }
    write.older = older_than_new(access, word, knowledge_of(access, word, piece.bytes), lag);
    if (word->count == WEAK_MOST_WRITES) {
        drop_oldest(word, &write);
        model->has_lost_track |= lag >= word->count;
        lag = TS_MIN(lag, word->count - 1U);
    }
    make_room(model, word);
    memmove(word->writes + lag + 1, word->writes + lag, (word->count++ - lag) * sizeof write);
    word->writes[lag] = write;
    uint32_t followers = 0;
    for (uint32_t i = word->count; i-- > 0;) {
        weak_write *other = &word->writes[i];
        other->older = with_gap(other->older, lag);
        if (i < lag && (ts_weak_is_morally_strong(access, other) || other->older & followers)) {
            // NOLINTNEXTLINE(clang-analyzer-core.Undefined*): a word keeps fewer than 32 writes
            other->older |= 1U << lag;
            followers |= 1U << i;
        }
    }
    return &word->writes[lag];
}
