// What host code reads and writes of the memory that it shares with the device.
//
// Each thread marks bytes in a bitmap for each instruction and allocation. The next CUDA call, or
// the next meeting of threads, turns the bitmaps into work.
#include "standin/host_accesses.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/table.h"
#include "standin/agents.h"
#include "standin/allocations.h"
#include "standin/built_code.h"
#include "standin/call_site.h"
#include "standin/host_misuse.h"
#include "standin/host_threads.h"
#include "standin/process.h"
#include "standin/unwritten_copies.h"

enum { CACHED_INSTRUCTIONS = 256, WORD_BITS = 64, ORDERED_STORES = 256 };

typedef struct touch_key {
    const void *code;
    const char *start; // of the allocation
    uintptr_t writes;
} touch_key;

typedef struct touch {
    touch_key key;
    uint64_t *bits;
    size_t first, end; // the marked bytes lie here
    ts_host_line place;
} touch;

// Where an instruction last went: into one allocation, or between those that are watched.
typedef struct cached_touch {
    const void *code;
    uintptr_t low, size;
    unsigned epoch;
    bool writes;
    touch *touch; // NULL for memory that is not watched
} cached_touch;

typedef struct access_log {
    atomic_flag is_busy; // guards the bitmaps against a flush by another thread
    ts_table touches;
    cached_touch cache[CACHED_INSTRUCTIONS];
} access_log;

typedef TS_VECTOR(ts_extent) span_list;

// All watched memory lies in `watched_size` bytes from `watched_low`.
static _Atomic uintptr_t watched_low, watched_size;
static atomic_bool can_race; // else only stores are marked, since they initialise
static atomic_uint epoch;    // caches from an earlier one are void
static bool has_touches;
static atomic_int ordered_stores_left;
static _Thread_local const void *latest_store __attribute__((tls_model("initial-exec")));
static _Thread_local access_log *own_log __attribute__((tls_model("initial-exec")));

static void take_log(access_log *log)
{
    while (atomic_flag_test_and_set_explicit(&log->is_busy, memory_order_acquire))
        sched_yield();
}

static void leave_log(access_log *log)
{
    atomic_flag_clear_explicit(&log->is_busy, memory_order_release);
}

static cached_touch *cache_of(access_log *log, const void *code)
{
    return &log->cache[(uintptr_t)code % CACHED_INSTRUCTIONS];
}

static void mark(touch *touched, size_t first, size_t end)
{
    touched->first = TS_MIN(touched->first, first);
    touched->end = TS_MAX(touched->end, end);
    while (first < end) {
        size_t count = TS_MIN(WORD_BITS - first % WORD_BITS, end - first);
        touched->bits[first / WORD_BITS] |= UINT64_MAX >> (WORD_BITS - count) << first % WORD_BITS;
        first += count;
    }
}

static void mark_cached(const cached_touch *cached, uintptr_t address, size_t size)
{
    size_t offset = address - cached->low;
    if (cached->touch)
        mark(cached->touch, offset, offset + TS_MIN(size, cached->size - offset));
}

static bool mark_if_cached(access_log *log, uintptr_t address, size_t size, bool writes,
                           const void *code)
{
    const cached_touch *cached = cache_of(log, code);
    if (cached->code != code || cached->writes != writes || address - cached->low >= cached->size ||
        (cached->touch && size > cached->size - (address - cached->low)))
        return false;
    if (!cached->touch)
        return cached->epoch == epoch;
    take_log(log);
    bool is_current = cached->epoch == epoch;
    if (is_current)
        mark_cached(cached, address, size);
    leave_log(log);
    return is_current;
}

static touch *touch_of(const allocation *memory, bool writes, const void *code)
{
    touch_key key = {code, memory->start, writes};
    touch *found = ts_table_entry(&own_log->touches, &key, sizeof key, sizeof *found);
    if (!found->bits) {
        found->bits = ts_alloc(memory->size / WORD_BITS + 1, sizeof *found->bits);
        found->first = memory->size;
        if (can_race)
            found->place = line_of_call();
    }
    has_touches = true;
    return found;
}

static __attribute__((noinline)) void mark_slowly(uintptr_t address, size_t size, bool writes,
                                                  const void *code)
{
    if (!can_enter_runtime())
        return;
    runtime_lock();
    if (!own_log)
        own_log = this_thread()->accesses = ts_alloc(1, sizeof *own_log);
    cached_touch *cached = cache_of(own_log, code);
    *cached = (cached_touch){.code = code, .epoch = epoch, .writes = writes};
    const allocation *memory = stretch_at(address, &cached->low, &cached->size);
    if (memory && !is_on_device(memory))
        cached->touch = touch_of(memory, writes, code);
    mark_cached(cached, address, size);
    judge_access_past(as_pointer(address), size, writes);
    runtime_unlock();
}

static bool has_stored_to(const allocation *memory, size_t offset)
{
    for (size_t i = 0; own_log && i < own_log->touches.entries.count; i++) {
        const touch *touched = own_log->touches.entries.items[i];
        if (touched->key.writes && touched->key.start == memory->start &&
            touched->bits[offset / WORD_BITS] >> offset % WORD_BITS & 1)
            return true;
    }
    return false;
}

// Returns whether other reads in the same stretch can be at fault.
static bool judge_lone_read(uintptr_t address, size_t size)
{
    ts_session *session = runtime.live.session;
    const char *start = as_pointer(address);
    judge_access_past(start, size, false);
    allocation *memory = allocation_at(start);
    if (!has_guard(memory) || memory->is_misused || runtime.pending_error ||
        !ts_session_may_lack_values(session, start))
        return false;
    if (ts_session_is_written(session, address, 1) ||
        has_stored_to(memory, (size_t)(start - memory->start)))
        return true;
    flush_host_accesses();
    if (ts_session_lacks_value(session, start, size))
        report_unwritten_use(memory, start);
    return true;
}

// With nothing to race with, a read can still find a guard or unwritten bytes. Both are zeros.
static __attribute__((noinline)) void note_lone_read(uintptr_t address, size_t size)
{
    static _Thread_local cached_touch settled[2] __attribute__((tls_model("initial-exec")));
    for (size_t i = 0; i < TS_COUNT(settled); i++)
        if (settled[i].epoch == epoch && address - settled[i].low < settled[i].size)
            return;
    if (size > LARGEST_USE || memcmp(as_pointer(address), (char[LARGEST_USE]){0}, size) != 0 ||
        !can_enter_runtime())
        return;
    runtime_lock();
    if (!judge_lone_read(address, size)) {
        settled[1] = settled[0];
        settled[0].epoch = epoch;
        stretch_at(address, &settled[0].low, &settled[0].size);
    }
    runtime_unlock();
}

void keep_host_accesses_in_order(bool keeps)
{
    ordered_stores_left = keeps ? ORDERED_STORES : 0;
}

static __attribute__((noinline)) void end_earlier_accesses(const void *code)
{
    if (!can_enter_runtime())
        return;
    latest_store = code;
    ordered_stores_left--;
    runtime_lock();
    flush_host_accesses();
    runtime_unlock();
}

void note_host_access(const volatile void *address, size_t size, bool writes, const void *code)
{
    if (has_unwritten_host_bytes && size)
        follow_unwritten_bytes((uintptr_t)address, size, writes);
    if ((uintptr_t)address - watched_low >= watched_size || !size)
        return;
    if (!writes && !can_race) {
        note_lone_read((uintptr_t)address, size);
        return;
    }
    if (writes && ordered_stores_left > 0 && code != latest_store)
        end_earlier_accesses(code);
    if (!own_log || !mark_if_cached(own_log, (uintptr_t)address, size, writes, code))
        mark_slowly((uintptr_t)address, size, writes, code);
}

// The first byte from `at` on whose mark is `wanted`, or the end of the marked ones.
static size_t next_byte(const touch *touched, size_t at, bool wanted)
{
    for (; at < touched->end; at = (at / WORD_BITS + 1) * WORD_BITS) {
        uint64_t word = touched->bits[at / WORD_BITS];
        word = (wanted ? word : ~word) >> at % WORD_BITS;
        if (word)
            return at + (size_t)__builtin_ctzll(word);
    }
    return touched->end;
}

// Evenly spaced runs become the rows of one span.
static void add_run(span_list *spans, ts_extent run)
{
    ts_extent *last = spans->count ? &spans->items[spans->count - 1] : NULL;
    if (last && last->rows == 1 && last->size == run.size)
        last->pitch = run.offset - last->offset;
    if (last && last->size == run.size && run.offset == last->offset + last->rows * last->pitch)
        last->rows++;
    else
        TS_PUSH(*spans, run);
}

static void flush_touch(const touch *touched, agent *doer)
{
    span_list spans = {0};
    const char *start = touched->key.start;
    ts_extent run = {.writes = touched->key.writes, .rows = 1};
    bool is_reported = can_race && locate_span(start, &run);
    for (size_t first = touched->first, end; first < touched->end;
         first = next_byte(touched, end, true)) {
        end = next_byte(touched, first, false);
        run.offset = first;
        run.size = run.pitch = end - first;
        if (run.writes)
            ts_session_note_store(runtime.live.session, start + first, run.size);
        if (is_reported)
            add_run(&spans, run);
    }
    if (is_reported)
        add_work(doer,
                 (ts_work){.kind = doer->is_stream ? TS_WORK_HOST_FUNCTION : TS_WORK_HOST_CODE,
                           .call = "",
                           .place = touched->place,
                           .spans = spans.items,
                           .span_count = (uint32_t)spans.count});
    free(spans.items);
}

static void flush_thread(const host_thread *thread)
{
    access_log *log = thread->accesses;
    take_log(log);
    for (size_t i = 0; i < log->touches.entries.count; i++) {
        touch *touched = log->touches.entries.items[i];
        flush_touch(touched, thread->acting);
        free(touched->bits);
    }
    ts_table_free(&log->touches);
    log->touches = (ts_table){0};
    leave_log(log);
}

void flush_host_accesses(void)
{
    if (!has_touches || !runtime.live.session)
        return;
    has_touches = false;
    epoch++;
    size_t count;
    host_thread **threads = all_threads(&count);
    for (size_t i = 0; i < count; i++)
        if (threads[i]->accesses)
            flush_thread(threads[i]);
}

void refresh_host_watch(void)
{
    can_race = !host_is_alone() || !is_after_all_work(this_thread()->acting);
    static bool has_asked;
    if (!can_race || !watched_size || has_asked || !runtime.recording.host)
        return;
    has_asked = true;
    if (host_code_is_unwatched())
        runtime_unchecked(
            "The program has managed or pinned memory, and what host code does with it "
            "cannot be seen. Rebuild it under `tilestep build`, with GCC.");
}

void watch_host_memory(const allocation *memory)
{
    if (runtime.spec.detail == TS_DETAIL_OUTPUT || is_on_device(memory))
        return;
    hook_accesses();
    uintptr_t low = (uintptr_t)memory->start, end = low + memory->size + TS_GUARD_BYTES;
    if (watched_size) {
        end = TS_MAX(end, watched_low + watched_size);
        low = TS_MIN(low, (uintptr_t)watched_low);
    }
    watched_size = end - low; // first, so that another thread never sees too little
    watched_low = low;
    epoch++;
}
