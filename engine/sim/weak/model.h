// The state of the memory model.
#ifndef TILESTEP_SIM_WEAK_MODEL_H
#define TILESTEP_SIM_WEAK_MODEL_H

#include "base/table.h"
#include "sim/weak/clock.h"
#include "sim/weak/weak.h"

enum { WEAK_WORD_BYTES = 4, WEAK_MOST_WRITES = TS_MAX_LAG + 1, WEAK_CACHED_PAGES = 256 };

// The start of a release pattern. A strong write carries a list of those that it completes.
typedef struct weak_release {
    const struct weak_release *next;
    const weak_clock *clock;
    weak_moment moment;
    ts_scope scope;
    uint32_t origin;
} weak_release;

// A morally strong read of a write. Whoever knows of the read knows of the write.
typedef struct weak_observer {
    const struct weak_observer *next;
    weak_moment moment;
} weak_observer;

typedef struct weak_write {
    weak_moment moment;
    uint32_t origin;
    uint32_t source_time; // of the write that an atomic read
    uint16_t older;       // a bit for each write of the word that it follows in coherence order
    uint8_t bytes;        // that it wrote, a bit each
    uint8_t scope : 2, is_strong : 1, is_atomic : 1;
    uint8_t value[WEAK_WORD_BYTES]; // the whole word after it
    const weak_release *releases;
    const weak_observer *observers;
} weak_write;

// A word's writes are the newest first, so that an index is a lag. The last stands for the value
// that the launch found, and for the writes that have been dropped for want of room.
typedef struct weak_word {
    weak_write *writes;
    const weak_clock *signalled;
    uint8_t count, capacity;
    uint8_t bytes; // that any of them wrote; the others' values mean nothing
    bool is_mixed; // they differ in that
    bool has_dropped;
    // The dropped writes are one block's, up to a time, and none could be read in place of a kept
    // one by a thread that knows them all.
    bool drops_are_tidy;
    uint32_t dropping_block, dropping_time;
} weak_word;

// A strong read that could still begin an acquire pattern, or a release that could be continued.
typedef struct weak_link {
    const weak_word *word;
    const weak_release *releases;
    uint32_t origin;
} weak_link;

typedef struct weak_links {
    weak_link *items;
    uint32_t count, capacity;
} weak_links;

typedef struct weak_thread {
    const weak_clock *known;
    const weak_release *fences; // the latest, and the earlier ones that reach further
    weak_links reads, releases;
    uint16_t stale_counts[2]; // of its plain reads, and of the others
} weak_thread;

typedef struct weak_block {
    const weak_clock *arrived[TS_MAX_BARRIERS], *exited;
    const weak_clock *fenced; // by the latest fence.sc in the block
    // In a cluster's first block:
    const weak_clock *cluster_fenced, *cluster_arrived, *cluster_passed;
    weak_thread threads[];
} weak_block;

typedef struct weak_model {
    weak_clocks clocks; // its arena holds all that the model has
    ts_table pages;     // of words, by the address of the bytes that stand for them
    struct weak_page *cached_pages[WEAK_CACHED_PAGES];
    const weak_clock *fenced, *proxied; // by any fence.sc of the whole GPU, and by proxy fences
    uint8_t *read_only;                 // per site: 1 plus whether it is, once that is known
    uint32_t now;
    uint64_t work;       // list items gone through
    bool has_lost_track; // so that it must offer nothing more
    uint64_t random;
    uint32_t staleness; // of a random order: how many reads in four that can be stale are
} weak_model;

// One thread's part in an access.
typedef struct weak_access {
    sim_machine *machine;
    weak_thread *thread;
    weak_moment moment;
    uint32_t origin;
    ts_event_kind kind;
    ts_memory_order order;
    ts_scope scope;
    bool is_read_only;
    bool is_reduction; // which begins no acquire pattern
    uint8_t *cell;
    uint32_t size;
} weak_access;

// The part of an access that lies in one word.
typedef struct weak_piece {
    uint8_t *start;  // of the word
    uint32_t bytes;  // a bit each
    intptr_t offset; // of the word in the access's value
} weak_piece;

// An access is aligned to its size, so it lies in one word or covers several.
static inline weak_piece weak_first_piece(const uint8_t *cell, size_t size)
{
    intptr_t skew = (intptr_t)((uintptr_t)cell % WEAK_WORD_BYTES);
    return (weak_piece){(uint8_t *)cell - skew,
                        (uint32_t)sim_low_bits(TS_MIN(size, (size_t)WEAK_WORD_BYTES)) << skew,
                        -skew};
}

#define WEAK_EACH_PIECE(piece, cell, size)                                                         \
    for (weak_piece piece = weak_first_piece(cell, size); (piece).start < (cell) + (size);         \
         (piece).start += WEAK_WORD_BYTES, (piece).offset += WEAK_WORD_BYTES)

static inline weak_thread *weak_thread_of(const sim_warp *warp, unsigned lane)
{
    return &warp->block->weak->threads[warp->index * TS_WARP_SIZE + lane];
}

static inline void weak_take_value(const weak_write *source, const weak_word *word,
                                   weak_piece piece, uint8_t *value)
{
    TS_EACH_LANE (byte, piece.bytes & word->bytes)
        value[piece.offset + byte] = source->value[byte];
}

// The greatest of `lags` that is not over `most`.
static inline uint32_t weak_greatest_lag(uint32_t lags, uint32_t most)
{
    return 31 - (uint32_t)__builtin_clz(lags & (uint32_t)sim_low_bits(most + 1));
}

static inline bool weak_acquires(ts_memory_order order)
{
    return order == TS_MEMORY_ACQUIRE || order >= TS_MEMORY_ACQ_REL;
}

static inline bool weak_releases(ts_memory_order order)
{
    return order >= TS_MEMORY_RELEASE;
}

// model.c
weak_word *ts_weak_word(weak_model *model, const uint8_t *start, bool makes); // or NULL
ts_scope ts_weak_distance(const sim_machine *machine, uint32_t block, uint32_t other);
weak_access ts_weak_access(sim_machine *machine, const sim_block *block, uint32_t thread,
                           uint32_t site, uint8_t *cell);
void ts_weak_leave_out(const sim_machine *machine, const char *what);

// history.c
weak_word *ts_weak_history(weak_model *model, weak_piece piece); // NULL unless it has writes
bool ts_weak_has_seen(const weak_access *access, weak_moment moment);
bool ts_weak_knows(const weak_access *access, const weak_write *write);
bool ts_weak_is_morally_strong(const weak_access *access, const weak_write *write);
uint32_t ts_weak_lags(const weak_access *access); // that it may have, a bit each
// The write that gives a piece its value at that lag, or the nearest newer that it may see.
weak_write *ts_weak_source(const weak_access *access, weak_word *word, weak_piece piece,
                           uint32_t lag);
// Enters a write, and changes memory unless it has a lag.
weak_write *ts_weak_add_write(const weak_access *access, weak_piece piece, const uint8_t *value,
                              uint32_t lag);

// patterns.c: release and acquire
void ts_weak_observe(const weak_access *access, weak_word *word, weak_write *source);
// What a strong write carries, ahead of those that an atomic hands on.
const weak_release *ts_weak_releases(const weak_access *access, const weak_word *word,
                                     const weak_release *handed_on);
void ts_weak_acquire_at_fence(const weak_access *fence);
void ts_weak_release_at_fence(const weak_access *fence);
// Whether a release reaches an acquire of that scope by this thread.
bool ts_weak_reaches(const weak_access *acquirer, const weak_release *release, ts_scope scope);

#endif
