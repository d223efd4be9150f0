#include "gpu/decode.h"

#include <stdlib.h>
#include <string.h>

#include "event/printf.h"
#include "gpu/payload.h"

enum { BARRIER_BITS = 4, LANE_BITS = 5 };

static void decode_site(ts_decoder *decoder, const ts_site *site, payload words, ts_event event)
{
    lane_bytes data;
    int64_t list[TS_WARP_SIZE] = {0};
    if (site->kind == TS_EVENT_VARIABLE || (site->kind == TS_EVENT_WATCH && site->width)) {
        take_rows(&words, event.mask, site->width, data);
        event.data = data;
    } else if (site->kind == TS_EVENT_ENTER) {
        take_rows(&words, event.mask, sizeof *list, list);
        event.offsets = ts_compact_offsets(list, event.mask);
    } else if (site->kind == TS_EVENT_WARP) {
        take_rows(&words, event.mask, site->width, data);
        TS_EACH_LANE (lane, event.mask) {
            uint32_t word = take_word(&words);
            list[lane] = word % TS_WARP_SIZE;
            if (lane == first_lane(event.mask))
                event.segment_mask = word >> LANE_BITS;
        }
        event.data = data;
        event.offsets = ts_compact_offsets(list, event.mask);
    } else if (site->kind == TS_EVENT_ARRIVE) {
        uint32_t word = take_word(&words);
        event.barrier = word % TS_MAX_BARRIERS;
        event.barrier_threads = word >> BARRIER_BITS;
    }
    ts_report(decoder, &event);
}

static bool take_string(payload *words, ts_buffer *text)
{
    if (words->next < words->end && *words->next == PROBE_BAD_STRING) {
        words->next++;
        return false;
    }
    const char *letters = (const char *)words->next;
    size_t room = (size_t)(words->end - words->next), length = strnlen(letters, room * WORD_BYTES);
    ts_buffer_add(text, letters, length);
    words->next += TS_MIN(length / WORD_BYTES + 1, room);
    return true;
}

// The probe sent the arguments in the order in which the formatter asks for them.
static bool read_argument(void *context, uint32_t offset, void *bytes, uint32_t size)
{
    (void)offset;
    payload *words = context;
    if ((size_t)(words->end - words->next) < size / WORD_BYTES)
        return false;
    memcpy(bytes, words->next, size);
    words->next += size / WORD_BYTES;
    return true;
}

static bool read_string(void *context, uint64_t address, ts_buffer *text)
{
    (void)address;
    return take_string(context, text);
}

static void decode_text(ts_decoder *decoder, payload words, ts_event *event)
{
    ts_buffer first = {0}, *text = &decoder->text;
    bool has_text = take_string(&words, &first);
    ts_buffer_clear(text);
    if (event->kind == TS_EVENT_PRINT)
        ts_printf_format(ts_buffer_text(&first),
                         &(ts_printf_arguments){&words, read_argument, read_string}, text);
    else
        ts_buffer_printf(text, "%s", has_text ? first.data : "trap");
    free(first.data);
    event->data = (const uint8_t *)text->data;
    event->size = (uint32_t)text->size;
    ts_report(decoder, event);
    if (event->kind != TS_EVENT_ABORT || decoder->is_over)
        return;
    uint32_t thread = event->warp * TS_WARP_SIZE + (uint32_t)__builtin_ctz(event->mask);
    if (has_text)
        ts_error_set(&decoder->message, "Thread %u of block %u failed the assertion %s.", thread,
                     event->block, text->data);
    else
        ts_error_set(&decoder->message, "Thread %u of block %u trapped.", thread, event->block);
    decoder->status = (ts_status){TS_END_ABORTED, decoder->message.message};
    decoder->is_over = true;
}

static void decode_readback(ts_decoder *decoder, payload words, ts_event *event)
{
    const ts_launch *launch = decoder->launch;
    for (uint32_t i = 0; i < launch->region_count && launch->regions[i].space == TS_SPACE_SHARED;
         i++) {
        const ts_region *region = &launch->regions[i];
        size_t size = TS_MIN(region->size, (size_t)(words.end - words.next) * WORD_BYTES);
        memcpy(decoder->image + region->shared_offset, words.next, size);
        words.next += (size + WORD_BYTES - 1) / WORD_BYTES;
    }
    event->barrier = event->site % TS_MAX_BARRIERS;
    event->data = launch->shared_size ? decoder->image : NULL;
    event->size = launch->shared_size;
    ts_report_readback(decoder, event);
}

// A kernel can write past the probe's checks, with inline PTX that has no site.
static bool is_sound(const ts_launch *launch, enum probe_record_type type, const ts_event *event)
{
    if (event->block >= ts_volume(launch->grid) || !event->mask)
        return false;
    if (type == PROBE_RECORD_PHASE || type == PROBE_RECORD_BLOCK_END)
        return ts_block_is_traced(launch, event->block);
    if (event->site >= launch->module->site_count || type > PROBE_RECORD_MISALIGNED)
        return false;
    const ts_site *site = &launch->module->sites[event->site];
    bool has_address = (site->address && site->agent != TS_AGENT_WGMMA) ||
                       site->kind == TS_EVENT_MALLOC || site->kind == TS_EVENT_FREE;
    return has_address == (type != PROBE_RECORD_SITE && type != PROBE_RECORD_TEXT);
}

void ts_decode(ts_decoder *decoder, const uint32_t *record)
{
    uint32_t shape = record[PROBE_SHAPE];
    enum probe_record_type type = shape % (1U << PROBE_WARP_SHIFT);
    payload words = {record + PROBE_HEADER_WORDS,
                     record + TS_MAX(ts_record_length(record), PROBE_HEADER_WORDS)};
    ts_event event = {.site = record[PROBE_SITE],
                      .block = record[PROBE_BLOCK],
                      .warp = (shape >> PROBE_WARP_SHIFT) % TS_MAX_BLOCK_WARPS,
                      .mask = record[PROBE_MASK],
                      .region = TS_NONE};
    if (!is_sound(decoder->launch, type, &event)) {
        decoder->status = (ts_status){TS_END_FAULT, "The kernel overwrote the probe's log."};
        decoder->is_over = true;
        return;
    }
    if (type == PROBE_RECORD_PHASE || type == PROBE_RECORD_BLOCK_END) {
        event.kind = type == PROBE_RECORD_PHASE ? TS_EVENT_RELEASE : TS_EVENT_BLOCK_END;
        decode_readback(decoder, words, &event);
        return;
    }
    const ts_site *site = &decoder->launch->module->sites[event.site];
    event.kind = site->kind;
    if (type == PROBE_RECORD_SITE && site->address)
        ts_decode_descriptor(decoder, words, event);
    else if (type == PROBE_RECORD_SITE)
        decode_site(decoder, site, words, event);
    else if (type == PROBE_RECORD_TEXT)
        decode_text(decoder, words, &event);
    else
        ts_decode_access(decoder, type, shape % (1U << PROBE_LENGTH_SHIFT) >> PROBE_SPLIT_SHIFT,
                         words, event);
}

void ts_decoder_open(ts_decoder *decoder, const ts_launch *launch, const ts_reporter *reporter)
{
    *decoder = (ts_decoder){
        .launch = launch,
        .reporter = reporter,
        .shared_window = ts_shared_window(launch),
        .blocks = ts_alloc(launch->traced_count, sizeof *decoder->blocks),
        .phases = ts_alloc(launch->traced_count, sizeof *decoder->phases),
        .symbol_regions = ts_alloc(launch->module->symbol_count, sizeof *decoder->symbol_regions),
        .image = ts_alloc(launch->shared_size, 1)};
    for (uint32_t i = 0; i < launch->module->symbol_count; i++)
        decoder->symbol_regions[i] = TS_REGION_UNASKED;
}

void ts_decoder_close(ts_decoder *decoder)
{
    for (uint32_t i = 0; i < decoder->launch->traced_count; i++)
        free(decoder->blocks[i]);
    free(decoder->blocks);
    free(decoder->phases);
    free(decoder->symbol_regions);
    free(decoder->image);
    free(decoder->text.data);
    ts_error_clear(&decoder->message);
}
