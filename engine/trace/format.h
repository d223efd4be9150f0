// The framing and the number coding of a recording, as docs/recording-format.md describes them.
#ifndef TILESTEP_TRACE_FORMAT_H
#define TILESTEP_TRACE_FORMAT_H

#include <string.h>
#include <xxhash.h>

#include "base/bounds.h"
#include "event/event.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "recordings and device memory are little-endian"
#endif

#define TS_MAGIC "\x89TSTEP\r\n"
#define TS_FORMAT_VERSION 2U

typedef struct ts_file_header {
    char magic[sizeof TS_MAGIC - 1];
    uint32_t version;
} ts_file_header;

#define TS_TAG(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

typedef enum ts_chunk_type {
    TS_CHUNK_RUN = TS_TAG('R', 'U', 'N', ' '),
    TS_CHUNK_MODULE = TS_TAG('P', 'R', 'O', 'G'),
    TS_CHUNK_TRANSFER = TS_TAG('X', 'F', 'E', 'R'),
    TS_CHUNK_LAUNCH = TS_TAG('L', 'N', 'C', 'H'),
    TS_CHUNK_SUMMARY = TS_TAG('S', 'U', 'M', 'M'),
    TS_CHUNK_SEGMENT = TS_TAG('E', 'V', 'T', 'S'),
    TS_CHUNK_LAUNCH_END = TS_TAG('L', 'E', 'N', 'D'),
    TS_CHUNK_SET_ASIDE = TS_TAG('A', 'S', 'I', 'D'),
    TS_CHUNK_RESUME = TS_TAG('R', 'S', 'U', 'M'),
    TS_CHUNK_HOST = TS_TAG('H', 'O', 'S', 'T'),
    TS_CHUNK_WORK = TS_TAG('W', 'O', 'R', 'K'),
    TS_CHUNK_RUN_END = TS_TAG('R', 'E', 'N', 'D'),
    TS_CHUNK_DEATH = TS_TAG('D', 'I', 'E', 'D'),
    TS_CHUNK_ATTACHMENT = TS_TAG('A', 'T', 'C', 'H'),
    TS_CHUNK_FILE_END = TS_TAG('E', 'N', 'D', ' '),
} ts_chunk_type;

typedef struct ts_chunk_header {
    uint32_t type, size;
    uint64_t checksum;
} ts_chunk_header;

static inline uint64_t ts_chunk_checksum(uint32_t type, const void *payload, size_t size)
{
    return XXH3_64bits_withSeed(payload, size, type);
}

// What a reader accepts. The writer stays well inside.
#define TS_MAX_CHUNK_BYTES (128 * TS_MIB)
#define TS_MAX_SEGMENT_BYTES (32 * TS_MIB) // all its pieces, unpacked
#define TS_MAX_SEGMENT_EVENTS (256U * 1024)
#define TS_MAX_SEGMENT_PIECES 65535U
#define TS_MAX_TRANSFER_PART TS_MIB
#define TS_MAX_EVENT_TEXT TS_MIB

enum { TS_TRANSFER_HAS_BYTES = 1, TS_TRANSFER_HAS_FLAGS = 2 };

// A track is a block's events, named by the block, or one of two launch-wide selections that
// repeat some of them. A block's track also repeats its peers' accesses to its shared memory.
#define TS_TRACK_WRITES (TS_NONE - 1) // stores and atomics in global memory
#define TS_TRACK_MARKS (TS_NONE - 2)  // events of the kinds below, less their shared images
#define TS_MARK_KINDS                                                                              \
    (1U << TS_EVENT_PRINT | 1U << TS_EVENT_ABORT | 1U << TS_EVENT_BAD_ACCESS |                     \
     1U << TS_EVENT_RELEASE | 1U << TS_EVENT_BLOCK_END)

// A region's bit in the summary of a piece. Regions 64 apart share one.
static inline uint64_t ts_region_bit(uint32_t region)
{
    return 1ULL << (region % 64);
}

// Numbers are unsigned LEB128.
enum { TS_MAX_NUMBER_BYTES = 10, TS_NUMBER_BITS = 7, TS_NUMBER_MORE = 1 << TS_NUMBER_BITS };

static inline uint8_t *ts_put_number(uint8_t *at, uint64_t number)
{
    for (; number >= TS_NUMBER_MORE; number >>= TS_NUMBER_BITS)
        *at++ = (uint8_t)(number | TS_NUMBER_MORE);
    *at++ = (uint8_t)number;
    return at;
}

static inline uint8_t *ts_put_signed(uint8_t *at, int64_t number)
{
    return ts_put_number(at, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

// Where up to `size` more bytes may go. The caller counts those it puts there, and no NUL follows.
static inline uint8_t *ts_buffer_room(ts_buffer *buffer, size_t size)
{
    if (buffer->size + size >= buffer->capacity)
        buffer->data = ts_grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    return (uint8_t *)buffer->data + buffer->size;
}

static inline void ts_add_number(ts_buffer *buffer, uint64_t number)
{
    uint8_t bytes[TS_MAX_NUMBER_BYTES];
    ts_buffer_add(buffer, bytes, (size_t)(ts_put_number(bytes, number) - bytes));
}

// Reads untrusted bytes. After the first bad read it yields zeros, so callers check once.
typedef struct ts_scanner {
    const uint8_t *at, *end;
    bool failed;
} ts_scanner;

static inline ts_scanner ts_scanner_over(const void *bytes, size_t size)
{
    return (ts_scanner){bytes, (const uint8_t *)bytes + size, false};
}

static inline bool ts_require(ts_scanner *scanner, bool condition)
{
    if (!condition)
        *scanner = (ts_scanner){scanner->end, scanner->end, true};
    return !scanner->failed;
}

static inline const uint8_t *ts_take_raw(ts_scanner *scanner, uint64_t size)
{
    if (!ts_require(scanner, size <= (uint64_t)(scanner->end - scanner->at)))
        return NULL;
    scanner->at += size;
    return scanner->at - size;
}

static inline uint64_t ts_take_number(ts_scanner *scanner)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && scanner->at < scanner->end; shift += TS_NUMBER_BITS) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is short of `end`
        uint8_t byte = *scanner->at++;
        number |= (uint64_t)(byte % TS_NUMBER_MORE) << shift;
        if (byte < TS_NUMBER_MORE)
            return number;
    }
    ts_require(scanner, false);
    return 0;
}

static inline uint64_t ts_take_up_to(ts_scanner *scanner, uint64_t largest)
{
    uint64_t number = ts_take_number(scanner);
    return ts_require(scanner, number <= largest) ? number : 0;
}

static inline uint32_t ts_take_word(ts_scanner *scanner)
{
    return (uint32_t)ts_take_up_to(scanner, UINT32_MAX);
}

static inline uint32_t ts_take_index(ts_scanner *scanner, uint64_t count)
{
    uint32_t index = ts_take_word(scanner);
    return ts_require(scanner, index < count) ? index : 0;
}

static inline int64_t ts_take_signed(ts_scanner *scanner)
{
    uint64_t number = ts_take_number(scanner);
    return (int64_t)(number >> 1 ^ (number & 1 ? UINT64_MAX : 0));
}

#endif
