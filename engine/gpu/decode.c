#include "gpu/decode.h"

#include <stdlib.h>
#include <string.h>

#include "event/printf.h"

enum { WORD_BYTES = sizeof(uint32_t), BARRIER_BITS = 4 };

// What is left of a record's payload. Reading past its end yields zeros.
typedef struct payload {
    const uint32_t *next, *end;
} payload;

typedef uint8_t lane_bytes[TS_WARP_SIZE * TS_MAX_ACCESS_BYTES];

static uint32_t take_word(payload *words)
{
    return words->next < words->end ? *words->next++ : 0;
}

static void take_rows(payload *words, uint32_t mask, uint32_t width, void *lanes)
{
    if (mask == UINT32_MAX && width == WORD_BYTES && words->end - words->next >= TS_WARP_SIZE) {
        memcpy(lanes, words->next, TS_WARP_SIZE * WORD_BYTES);
        words->next += TS_WARP_SIZE;
        return;
    }
    for (uint32_t at = 0; at < width; at += WORD_BYTES) {
        TS_EACH_LANE (lane, mask) {
            uint32_t word = take_word(words);
            memcpy((uint8_t *)lanes + lane * width + at, &word, TS_MIN(width - at, WORD_BYTES));
        }
    }
}

static void decode_site(ts_decoder *decoder, const ts_site *site, payload words, ts_event event)
{
    lane_bytes data;
    int64_t list[TS_WARP_SIZE] = {0};
    if (site->kind == TS_EVENT_VARIABLE) {
        take_rows(&words, event.mask, site->width, data);
        event.data = data;
    } else if (site->kind == TS_EVENT_ENTER) {
        take_rows(&words, event.mask, sizeof *list, list);
        event.offsets = ts_compact_offsets(list, event.mask);
    } else if (site->kind == TS_EVENT_WARP) {
        take_rows(&words, event.mask, site->width, data);
        TS_EACH_LANE (lane, event.mask)
            list[lane] = take_word(&words);
        event.data = data;
        event.offsets = ts_compact_offsets(list, event.mask);
    } else if (site->kind == TS_EVENT_ARRIVE) {
        uint32_t word = take_word(&words);
        event.barrier = word % TS_MAX_BARRIERS;
        event.barrier_threads = word >> BARRIER_BITS;
    }
    ts_report(decoder, &event);
}

// The region that the probe held the access to, or TS_NONE if it went by the address.
static uint32_t base_region(ts_decoder *decoder, const ts_site *site)
{
    if (site->base_size || site->base_symbol == TS_NONE)
        return site->base_size ? TS_REGION_LOCAL : TS_NONE;
    uint32_t *known = &decoder->symbol_regions[site->base_symbol];
    if (!*known)
        *known = ts_symbol_region(decoder->launch, site->base_symbol) + 2;
    return *known - 2;
}

static uint64_t region_address(const ts_launch *launch, uint32_t region)
{
    return region < launch->region_count ? launch->regions[region].address : 0;
}

// An access that the probe let through and that lies in no region is on the stack.
static uint32_t lane_region(const ts_launch *launch, const ts_event *event, uint32_t likely,
                            uint64_t address)
{
    if (likely < launch->region_count &&
        address - launch->regions[likely].address < launch->regions[likely].size)
        return likely;
    if (event->kind == TS_EVENT_BAD_ACCESS)
        return ts_nearest_region(launch, address);
    uint32_t region = ts_region_at(launch, address);
    return region == TS_NONE ? TS_REGION_LOCAL : region;
}

static ts_fault lane_fault(const ts_launch *launch, const ts_site *site, uint32_t region,
                           uint64_t address)
{
    if (address % site->width)
        return TS_FAULT_MISALIGNED;
    bool is_inside =
        region < launch->region_count && address >= launch->regions[region].address &&
        address - launch->regions[region].address + site->width <= launch->regions[region].size;
    return is_inside ? TS_FAULT_READ_ONLY : TS_FAULT_OUT_OF_BOUNDS;
}

// Reports the lanes by region and, if they were skipped, by cause.
static void report_by_region(ts_decoder *decoder, const ts_site *site, uint32_t base,
                             const ts_event *whole)
{
    const ts_launch *launch = decoder->launch;
    for (uint32_t left = whole->mask; left;) {
        ts_event part = *whole;
        int64_t list[TS_WARP_SIZE];
        part.mask = 0;
        TS_EACH_LANE (lane, left) {
            uint64_t address = (uint64_t)ts_lane_offset(&whole->offsets, lane);
            uint32_t region =
                base != TS_NONE ? base : lane_region(launch, whole, part.region, address);
            ts_fault fault = whole->kind == TS_EVENT_BAD_ACCESS
                                 ? lane_fault(launch, site, region, address)
                                 : TS_FAULT_OUT_OF_BOUNDS;
            if (part.mask && (region != part.region || fault != part.fault))
                continue;
            part.region = region;
            part.fault = fault;
            part.mask |= 1U << lane;
            list[lane] = (int64_t)(address - region_address(launch, region));
        }
        left &= ~part.mask;
        part.offsets = ts_compact_offsets(list, part.mask);
        ts_report(decoder, &part);
    }
}

static void decode_access(ts_decoder *decoder, const ts_site *site, uint32_t split, payload words,
                          ts_event event)
{
    lane_bytes data, after;
    int64_t addresses[TS_WARP_SIZE];
    uint64_t low = take_word(&words), high = take_word(&words);
    event.offsets.base = (int64_t)(high << 32 | low);
    event.offsets.inner = (int32_t)take_word(&words);
    event.offsets.outer = (int32_t)take_word(&words);
    event.offsets.split = TS_MIN(split, PROBE_ONE_RUN);
    if (split == PROBE_LISTED) {
        take_rows(&words, event.mask, sizeof *addresses, addresses);
        event.offsets.list = addresses;
    }
    if (words.next < words.end) {
        take_rows(&words, event.mask, site->width, data);
        event.data = data;
    }
    if (event.kind == TS_EVENT_ATOMIC) {
        take_rows(&words, event.mask, site->width, after);
        event.after = after;
    }
    uint32_t base = base_region(decoder, site);
    if (base == TS_NONE || split == PROBE_LISTED || event.kind == TS_EVENT_BAD_ACCESS) {
        report_by_region(decoder, site, base, &event);
        return;
    }
    event.region = base;
    event.offsets.base -= (int64_t)region_address(decoder->launch, base);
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
    if (event->site >= launch->module->site_count || type > PROBE_RECORD_TEXT)
        return false;
    bool is_access = type == PROBE_RECORD_ACCESS || type == PROBE_RECORD_BAD_ACCESS;
    return is_access == (launch->module->sites[event->site].address != NULL);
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
    event.kind = type == PROBE_RECORD_BAD_ACCESS ? TS_EVENT_BAD_ACCESS : site->kind;
    if (type == PROBE_RECORD_SITE)
        decode_site(decoder, site, words, event);
    else if (type == PROBE_RECORD_TEXT)
        decode_text(decoder, words, &event);
    else
        decode_access(decoder, site, shape % (1U << PROBE_LENGTH_SHIFT) >> PROBE_SPLIT_SHIFT, words,
                      event);
}

void ts_decoder_open(ts_decoder *decoder, const ts_launch *launch, const ts_reporter *reporter)
{
    *decoder = (ts_decoder){
        .launch = launch,
        .reporter = reporter,
        .blocks = ts_alloc(launch->traced_count, sizeof *decoder->blocks),
        .phases = ts_alloc(launch->traced_count, sizeof *decoder->phases),
        .symbol_regions = ts_alloc(launch->module->symbol_count, sizeof *decoder->symbol_regions),
        .image = ts_alloc(launch->shared_size, 1)};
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
