#include "toolchain/fat_binary.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "base/bounds.h"

enum { PTX_ENTRY = 1, LZ4_FLAG = 0x2000, ZSTD_FLAG = 0x8000, SPECIFIC_FLAG = 0x100000 };

typedef struct fat_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} fat_header;

typedef struct fat_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, options_at, ptx_version, arch, name_at, name_size;
    uint64_t flags, unused, unpacked_size;
} fat_entry;

// A length in a nibble of 15 goes on in bytes.
static size_t lz4_length(size_t length, const uint8_t **in, const uint8_t *end)
{
    for (bool goes_on = length == 15; goes_on && *in < end; length += *(*in)++)
        goes_on = **in == UINT8_MAX;
    return length;
}

// The LZ4 block format, which toolkits before CUDA 13 use: literals, then a match, and so on.
static bool unpack_lz4(const uint8_t *in, size_t packed_size, char *out, size_t size)
{
    const uint8_t *end = in + packed_size;
    size_t done = 0;
    while (in < end) {
        uint8_t token = *in++;
        size_t length = lz4_length(token >> 4, &in, end);
        if (length > (size_t)(end - in) || length > size - done)
            return false;
        memcpy(out + done, in, length);
        in += length;
        done += length;
        if (end - in < 2)
            break;
        size_t back = in[0] | (size_t)in[1] << 8;
        in += 2;
        length = lz4_length(token & 15, &in, end) + 4;
        if (!back || back > done || length > size - done)
            return false;
        for (; length; length--, done++)
            out[done] = out[done - back];
    }
    return done == size;
}

static char *unpack(const fat_entry *entry)
{
    const uint8_t *bytes = (const uint8_t *)entry + entry->header_size;
    if (!(entry->flags & (LZ4_FLAG | ZSTD_FLAG)))
        return ts_copy(bytes, entry->size);
    size_t size = entry->unpacked_size;
    if (size > TS_MAX_PTX_BYTES)
        return NULL;
    char *text = ts_alloc(size + 1, 1);
    if (entry->flags & ZSTD_FLAG ? ZSTD_decompress(text, size, bytes, entry->packed_size) == size
                                 : unpack_lz4(bytes, entry->packed_size, text, size))
        return text;
    free(text);
    return NULL;
}

static bool suits_better(const fat_entry *entry, const fat_entry *other, uint32_t arch)
{
    if (entry->arch == other->arch) // sm_90a before sm_90
        return entry->flags & SPECIFIC_FLAG;
    return other->arch > arch ? entry->arch < other->arch
                              : entry->arch > other->arch && entry->arch <= arch;
}

char *ts_fat_binary_ptx(const void *binary, uint32_t arch)
{
    const fat_header *header = binary;
    const char *next = (const char *)binary + header->header_size, *end = next + header->size;
    const fat_entry *best = NULL;
    while (next < end) {
        const fat_entry *entry = (const fat_entry *)next;
        if (entry->kind == PTX_ENTRY && (!best || suits_better(entry, best, arch)))
            best = entry;
        next += entry->header_size + entry->size;
    }
    return best ? unpack(best) : NULL;
}
