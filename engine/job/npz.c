// Finds an array in a NumPy .npz file, which is a ZIP archive of .npy files.
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "job/contents.h"

// Offsets in the archive's records, as PKWARE's APPNOTE gives them.
enum { END_SIZE = 22, END_DIRECTORY_AT = 16 };
enum { ENTRY_SIZE = 46, METHOD_AT = 10, CRC_AT = 16, PACKED_SIZE_AT = 20, SIZE_AT = 24 };
enum { ENTRY_LENGTHS_AT = 28, LOCAL_HEADER_AT = 42, LOCAL_SIZE = 30, LOCAL_LENGTHS_AT = 26 };
enum { STORED = 0, MOST_INFLATION = 1032 };

#define DAMAGED "it is damaged, or larger than the 2 GiB that an .npz file may have; save an .npy"

// 0 past the end of the file.
static uint64_t field(const ts_buffer *file, uint64_t at, size_t size)
{
    uint64_t value = 0;
    if (at + size <= file->size)
        memcpy(&value, file->data + at, size);
    return value;
}

static bool has_record(const ts_buffer *file, uint64_t at, size_t size, const char *signature)
{
    return at + size <= file->size && !memcmp(file->data + at, signature, strlen(signature));
}

static bool inflate_into(const uint8_t *packed, uint64_t size, ts_buffer *array)
{
    z_stream stream = {.next_in = (Bytef *)packed,
                       .avail_in = (uInt)size,
                       .next_out = (Bytef *)array->data,
                       .avail_out = (uInt)array->size};
    bool is_whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                    inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
    inflateEnd(&stream);
    return is_whole;
}

static bool extract(const ts_buffer *file, uint64_t entry, ts_buffer *array)
{
    uint64_t packed_size = field(file, entry + PACKED_SIZE_AT, 4);
    uint64_t size = field(file, entry + SIZE_AT, 4), at = field(file, entry + LOCAL_HEADER_AT, 4);
    at += LOCAL_SIZE + field(file, at + LOCAL_LENGTHS_AT, 2) +
          field(file, at + LOCAL_LENGTHS_AT + 2, 2);
    if (at + packed_size > file->size || size > packed_size * MOST_INFLATION)
        return false;
    if (field(file, entry + METHOD_AT, 2) == STORED) {
        ts_buffer_add(array, file->data + at, packed_size);
    } else {
        ts_buffer_extend(array, size);
        if (!inflate_into((const uint8_t *)file->data + at, packed_size, array))
            return false;
    }
    return crc32(0, (const Bytef *)array->data, (uInt)array->size) ==
           field(file, entry + CRC_AT, 4);
}

bool ts_npz_extract(const ts_buffer *file, const char *name, bool takes_only_one, ts_buffer *array,
                    ts_error *error)
{
    uint64_t end = file->size, count = 0, chosen = 0, last = 0;
    while (end && !has_record(file, end, END_SIZE, "PK\5\6"))
        end--;
    uint64_t entry = field(file, end + END_DIRECTORY_AT, 4);
    if (!end || !has_record(file, entry, ENTRY_SIZE, "PK\1\2"))
        return ts_fail(error, DAMAGED);
    ts_buffer names = {0};
    while (
        has_record(file, entry, ENTRY_SIZE + field(file, entry + ENTRY_LENGTHS_AT, 2), "PK\1\2")) {
        char *member =
            ts_copy(file->data + entry + ENTRY_SIZE, field(file, entry + ENTRY_LENGTHS_AT, 2));
        if (ts_has_suffix(member, ".npy")) {
            *strrchr(member, '.') = '\0';
            ts_buffer_printf(&names, "%s%s", count++ ? ", " : "", member);
            chosen = strcmp(member, name) ? chosen : entry;
            last = entry;
        }
        free(member);
        const uint64_t lengths = entry + ENTRY_LENGTHS_AT; // of the name, extras and comment
        entry += ENTRY_SIZE + field(file, lengths, 2) + field(file, lengths + 2, 2) +
                 field(file, lengths + 4, 2);
    }
    if (!chosen && count == 1 && takes_only_one)
        chosen = last;
    if (!count)
        ts_error_set(error, "it is an archive with no NumPy array; save one with numpy.save");
    else if (!chosen)
        ts_error_set(error, "it has no array named %s; write @FILE:NAME with one of %s", name,
                     names.data);
    free(names.data);
    return chosen && (extract(file, chosen, array) || ts_fail(error, DAMAGED));
}
