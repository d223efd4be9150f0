// Converts between a recording and its loose form, which has no checksums and nothing packed.
#include <stdlib.h>

#include "exercise.h"
#include "trace/segment_writer.h"

enum { TRANSFER_NUMBERS = 6, PIECE_NUMBERS = 6 };

typedef struct conversion {
    ts_scanner from;
    ts_buffer *to;
    ZSTD_CCtx *packer; // NULL when loosening
} conversion;

// Returns the last.
static uint64_t copy_numbers(conversion *chunk, int count)
{
    uint64_t number = 0;
    while (count-- && chunk->from.at < chunk->from.end)
        ts_add_number(chunk->to, number = ts_take_number(&chunk->from));
    return number;
}

static void convert_frame(conversion *chunk)
{
    uint64_t size = ts_take_number(&chunk->from);
    uint64_t stored = chunk->packer ? size : ts_take_number(&chunk->from);
    const uint8_t *bytes = ts_take_raw(&chunk->from, stored);
    if (bytes && chunk->packer) {
        ts_add_frame(chunk->to, chunk->packer, bytes, size);
    } else if (bytes) {
        ts_add_number(chunk->to, size);
        ZSTD_decompress(ts_buffer_extend(chunk->to, size), size, bytes, stored);
    }
}

static void convert_payload(conversion chunk, uint32_t type)
{
    if (type == TS_CHUNK_TRANSFER && copy_numbers(&chunk, TRANSFER_NUMBERS))
        convert_frame(&chunk);
    if (type == TS_CHUNK_SEGMENT) {
        copy_numbers(&chunk, 1);
        convert_frame(&chunk);
        copy_numbers(&chunk, 1);
        while (chunk.from.at < chunk.from.end) {
            copy_numbers(&chunk, PIECE_NUMBERS);
            convert_frame(&chunk);
        }
    }
    ts_buffer_add(chunk.to, chunk.from.at, (size_t)(chunk.from.end - chunk.from.at));
}

void loosen_recording(const ts_buffer *file, ts_buffer *loose, ts_buffer *packed_module)
{
    ts_chunk_header header;
    for (size_t at = sizeof(ts_file_header); at < file->size; at += header.size) {
        memcpy(&header, file->data + at, sizeof header);
        at += sizeof header;
        ts_buffer payload = {0};
        conversion chunk = {ts_scanner_over(file->data + at, header.size), &payload, NULL};
        if (header.type == TS_CHUNK_MODULE) {
            chunk.to = packed_module;
            ts_buffer_clear(packed_module);
        }
        convert_payload(chunk, header.type);
        uint16_t size = (uint16_t)payload.size;
        ts_buffer_add(loose, &header.type, sizeof header.type);
        ts_buffer_add(loose, &size, sizeof size);
        ts_buffer_add(loose, payload.data, size);
        free(payload.data);
    }
}

void tighten_recording(const void *loose, size_t size, const ts_buffer *packed_module,
                       ts_buffer *file)
{
    ts_scanner chunks = ts_scanner_over(loose, size);
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ts_buffer_add(file, TS_MAGIC, sizeof TS_MAGIC - 1);
    ts_buffer_add(file, &(uint32_t){TS_FORMAT_VERSION}, sizeof(uint32_t));
    for (const uint8_t *head; (head = ts_take_raw(&chunks, sizeof(uint32_t) + sizeof(uint16_t)));) {
        ts_chunk_header header;
        uint16_t loose_size;
        memcpy(&header.type, head, sizeof header.type);
        memcpy(&loose_size, head + sizeof header.type, sizeof loose_size);
        loose_size = (uint16_t)TS_MIN(loose_size, chunks.end - chunks.at);
        ts_scanner from = ts_scanner_over(ts_take_raw(&chunks, loose_size), loose_size);
        if (header.type == TS_CHUNK_MODULE)
            from = ts_scanner_over(packed_module->data, packed_module->size);
        ts_buffer payload = {0};
        convert_payload((conversion){from, &payload, packer}, header.type);
        header.size = (uint32_t)payload.size;
        header.checksum = ts_chunk_checksum(header.type, payload.data, payload.size);
        ts_buffer_add(file, &header, sizeof header);
        ts_buffer_add(file, payload.data, payload.size);
        free(payload.data);
    }
    ZSTD_freeCCtx(packer);
}
