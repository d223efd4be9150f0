#include "standin/unwritten_copies.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "session/written.h"
#include "standin/built_code.h"
#include "standin/call_site.h"
#include "standin/host_buffers.h"

enum { SAMPLE_BYTES = 32, PAGE_BITS = 12, PAGE_SLOTS = 1 << 16 };

// The host's memory may be freed and used again by code that has no hooks. So a read counts only
// while the copy's first bytes are still there, and on the stack while its frame is.
typedef struct followed_copy {
    uintptr_t start, size;
    uint8_t *marks;
    uint8_t sample[SAMPLE_BYTES];
    stack_frame frame;
    const char *call;
    ts_host_line place;
} followed_copy;

atomic_bool has_unwritten_host_bytes;
static TS_VECTOR(followed_copy) followed;        // by address, and apart
static atomic_bool is_page_followed[PAGE_SLOTS]; // or was, or shares its slot with one
static pthread_mutex_t followed_lock = PTHREAD_MUTEX_INITIALIZER;

void add_fetched_row(fetched_rows *rows, char *to, const char *from, size_t size)
{
    ts_session *session = runtime.live.session;
    if (runtime.spec.detail == TS_DETAIL_OUTPUT)
        return;
    rows->start = rows->size ? rows->start : to;
    rows->size += size;
    if (ts_session_is_written(session, (uintptr_t)from, size))
        return;
    uint8_t *written = ts_session_written_bits(session, (uintptr_t)from, size);
    uint64_t in_buffer = (uintptr_t)from - ts_session_region_at(session, (uintptr_t)from)->address;
    size_t on_host = (size_t)(to - rows->start);
    while (rows->marks.count * 8 < on_host + size)
        TS_PUSH(rows->marks, 0);
    for (size_t at = 0, count; at < size; at += count) {
        uint8_t bits = written[at / 8];
        bool is_whole = !((at | on_host) % 8) && at + 8 <= size && (!bits || bits == UINT8_MAX);
        count = is_whole ? 8 : 1;
        if (ts_bit_at(written, at))
            continue;
        rows->marks.items[(on_host + at) / 8] |= is_whole ? UINT8_MAX : 1U << (on_host + at) % 8;
        rows->first = rows->unwritten ? rows->first : in_buffer + at;
        rows->last = in_buffer + at + count - 1;
        rows->unwritten += count;
    }
    free(written);
}

static void stop_following(followed_copy *copy)
{
    free(copy->marks);
    memmove(copy, copy + 1, (size_t)(followed.items + --followed.count - copy) * sizeof *copy);
}

static size_t first_ending_after(uintptr_t address)
{
    return TS_LOWER_BOUND(i, followed.count,
                          followed.items[i].start + followed.items[i].size <= address);
}

static void follow(fetched_rows *rows, const operation *work)
{
    uintptr_t start = (uintptr_t)rows->start;
    size_t size = rows->marks.count * 8;
    while (!ts_bit_at(rows->marks.items, size - 1))
        size--;
    followed_copy copy = {start,      size,       rows->marks.items, .frame = frame_holding(start),
                          work->call, work->place};
    memcpy(copy.sample, rows->start, TS_MIN(size, (size_t)SAMPLE_BYTES));
    pthread_mutex_lock(&followed_lock);
    size_t at = first_ending_after(start);
    while (at < followed.count && followed.items[at].start < start + size)
        stop_following(&followed.items[at]);
    TS_PUSH(followed, copy);
    memmove(&followed.items[at + 1], &followed.items[at], (followed.count - 1 - at) * sizeof copy);
    followed.items[at] = copy;
    pthread_mutex_unlock(&followed_lock);
    for (uintptr_t page = start >> PAGE_BITS; page <= (start + size) >> PAGE_BITS; page++)
        is_page_followed[page % PAGE_SLOTS] = true;
    rows->marks.items = NULL;
    has_unwritten_host_bytes = true;
    hook_accesses();
}

static void report(ts_host_kind kind, const ts_host_line *place, char *text)
{
    set_line_of_call(place);
    runtime_record(kind, text, strlen(text));
    set_line_of_call(NULL);
    free(text);
}

void judge_fetched_rows(fetched_rows *rows, const operation *copy)
{
    if (runtime.pending_error) // the kernel that was to write them has failed
        rows->unwritten = 0;
    if (rows->unwritten && rows->unwritten == rows->size) {
        report(TS_HOST_UNWRITTEN_COPY, &copy->place,
               ts_format("%s reads %" PRIu64 " bytes, none of which anybody has written",
                         copy->call, rows->size));
    } else if (rows->unwritten) {
        report(TS_HOST_PARTLY_WRITTEN_COPY, &copy->place,
               ts_format("%s reads %" PRIu64 " bytes, of which nobody has written %" PRIu64
                         ": %sbytes %" PRIu64 " to %" PRIu64 " of its source",
                         copy->call, rows->size, rows->unwritten,
                         rows->last - rows->first + 1 == rows->unwritten ? "" : "some of ",
                         rows->first, rows->last));
        follow(rows, copy);
    }
    free(rows->marks.items);
}

// Zeros prove nothing, since that is also what fresh memory holds.
static bool is_still_there(const followed_copy *copy)
{
    static const uint8_t zeros[SAMPLE_BYTES];
    size_t size = TS_MIN(copy->size, (size_t)SAMPLE_BYTES);
    stack_frame frame = frame_holding(copy->start);
    if (copy->frame.end)
        return frame.end == copy->frame.end && frame.return_address == copy->frame.return_address &&
               !memcmp(as_pointer(copy->start), copy->sample, size);
    return !frame.end && memcmp(copy->sample, zeros, size) != 0 &&
           is_mapped(as_pointer(copy->start), size) &&
           !memcmp(as_pointer(copy->start), copy->sample, size);
}

// Such bytes come as zeros, so any other value is from a store that had no hook.
static bool are_all_marked(const followed_copy *copy, size_t offset, size_t size)
{
    for (size_t at = offset; at < offset + size; at++)
        if (at >= copy->size || !ts_bit_at(copy->marks, at) ||
            *(char *)as_pointer(copy->start + at))
            return false;
    return true;
}

// Returns whether any of the copy is left to follow.
static bool take_store(followed_copy *copy, uintptr_t address, size_t size)
{
    size_t first = address > copy->start ? address - copy->start : 0;
    size_t end = TS_MIN(address + size - copy->start, copy->size);
    if (!first && end == copy->size)
        return false;
    for (size_t at = first; at < end; at++)
        copy->marks[at / 8] &= (uint8_t) ~(1U << at % 8);
    return true;
}

static void report_use(const followed_copy *copy, size_t offset)
{
    runtime_lock();
    ts_host_line use = line_of_call();
    char *place = use.line ? ts_format(" at %s:%u", use.file, use.line) : ts_copy_text("");
    report(TS_HOST_UNWRITTEN_COPY, &copy->place,
           ts_format("%s reads bytes that nobody has written, and the host uses one%s: byte %zu of "
                     "the destination",
                     copy->call, place, offset));
    free(place);
    runtime_unlock();
}

void follow_unwritten_bytes(uintptr_t address, size_t size, bool writes)
{
    uintptr_t page = address >> PAGE_BITS;
    if (((address + size - 1) >> PAGE_BITS == page && !is_page_followed[page % PAGE_SLOTS]) ||
        (!writes && (size > LARGEST_USE || !can_enter_runtime())))
        return;
    followed_copy used = {0};
    pthread_mutex_lock(&followed_lock);
    for (size_t at = first_ending_after(address);
         at < followed.count && followed.items[at].start < address + size;) {
        followed_copy *copy = &followed.items[at];
        if (writes ? take_store(copy, address, size)
                   : address < copy->start || !are_all_marked(copy, address - copy->start, size)) {
            at++;
            continue;
        }
        if (!writes && is_still_there(copy))
            used = *copy;
        stop_following(copy);
    }
    pthread_mutex_unlock(&followed_lock);
    if (used.call)
        report_use(&used, address - used.start);
}
