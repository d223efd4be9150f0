#include "session/written.h"

#include <stdlib.h>
#include <string.h>

static size_t bitmap_bytes(uint64_t size)
{
    return (size + 7) / 8;
}

static void set_bit(uint8_t *bits, uint64_t index, bool value)
{
    bits[index / 8] = (uint8_t)((bits[index / 8] & ~(1U << index % 8)) | value << index % 8);
}

static void copy_bits(uint8_t *to, uint64_t to_first, const uint8_t *from, uint64_t from_first,
                      uint64_t count)
{
    uint64_t whole = to_first % 8 || from_first % 8 ? 0 : count / 8;
    memcpy(to + to_first / 8, from + from_first / 8, whole);
    for (uint64_t i = whole * 8; i < count; i++)
        set_bit(to, to_first + i, ts_bit_at(from, from_first + i));
}

ts_written ts_nothing_written(uint64_t size)
{
    return (ts_written){.size = size, .bits = ts_alloc(bitmap_bytes(size), 1)};
}

void ts_mark_written(ts_written *written, uint64_t offset, uint64_t size)
{
    if (size == written->size) {
        free(written->bits);
        written->bits = NULL;
    }
    if (!written->bits)
        return;
    uint64_t end = offset + size;
    for (; offset < end && offset % 8; offset++)
        set_bit(written->bits, offset, true);
    for (; offset < end && end % 8; end--)
        set_bit(written->bits, end - 1, true);
    if (offset < end)
        memset(written->bits + offset / 8, 0xff, (end - offset) / 8);
}

void ts_assign_written(ts_written *written, uint64_t offset, uint64_t size, const uint8_t *bits)
{
    size_t length = bitmap_bytes(written->size);
    if (!written->bits)
        written->bits = memset(ts_alloc(length, 1), 0xff, length);
    copy_bits(written->bits, offset, bits, 0, size);
    written->settled = TS_MIN(written->settled, offset / 8);
}

uint8_t *ts_copy_written(const ts_written *written, uint64_t offset, uint64_t size)
{
    if (!written->bits)
        return NULL;
    uint8_t *bits = ts_alloc(bitmap_bytes(size), 1);
    copy_bits(bits, 0, written->bits, offset, size);
    return bits;
}

bool ts_is_all_written(ts_written *written)
{
    if (!written->bits)
        return true;
    while (written->settled < written->size / 8 && written->bits[written->settled] == UINT8_MAX)
        written->settled++;
    for (uint64_t i = written->settled * 8; i < written->size; i++)
        if (!ts_bit_at(written->bits, i))
            return false;
    ts_mark_written(written, 0, written->size);
    return true;
}
