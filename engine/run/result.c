// Collects what a run leaves behind, and digests it.
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "job/job.h"
#include "run/collect.h"

enum { POINTER_OFFSET_BITS = 40, MOST_COPIES = 32 };

ts_result *ts_result_begin(void)
{
    return ts_alloc(1, sizeof(ts_result));
}

void ts_result_free(ts_result *result)
{
    if (!result)
        return;
    free(result->buffers.items);
    free(result->lines.items);
    ts_arena_free(&result->arena);
    free(result);
}

void ts_result_add_print(ts_result *result, const ts_event *event)
{
    const char *text = (const char *)event->data;
    for (size_t at = 0; at < event->size;) {
        const char *end = memchr(text + at, '\n', event->size - at);
        size_t length = end ? (size_t)(end - text) - at : event->size - at;
        TS_PUSH(result->lines, ts_arena_copy(&result->arena, text + at, length));
        result->print_order = XXH3_64bits_withSeed(text + at, length, result->print_order);
        at += length + 1;
    }
}

// A region's array types die with its launch; their elements are the module's.
static const ts_type *kept_type(ts_arena *arena, const ts_type *type)
{
    if (type->kind != TS_TYPE_ARRAY)
        return type;
    return ts_array_type(arena, kept_type(arena, type->element), type->count);
}

static bool is_raw(const ts_type *type)
{
    return ts_innermost_element(type) == ts_builtin_type(TS_TYPE_UNSIGNED, 1);
}

void ts_result_add_work(ts_result *result, const ts_work *work)
{
    for (const ts_extent *span = work->spans; span < work->spans + work->span_count; span++)
        for (size_t i = 0; !span->writes && i < result->buffers.count; i++)
            if (result->buffers.items[i].region.allocation == span->allocation)
                result->buffers.items[i].read_after = result->launch_count;
}

// Past a number of them, copies count only in the digest.
static void keep_copy(ts_result *result, size_t index)
{
    ts_final_buffer copy = result->buffers.items[index];
    result->buffers.items[index].read_after = 0;
    if (result->copy_count++ >= MOST_COPIES) {
        if (!ts_holds_pointer(copy.region.type))
            result->digest = XXH3_64bits_withSeed(copy.bytes, copy.region.size, result->digest);
        return;
    }
    copy.region.allocation = TS_NONE;
    copy.region.name =
        ts_arena_format(&result->arena, "after launch %u: %s", copy.read_after, copy.region.name);
    TS_PUSH(result->buffers,
            (ts_final_buffer){copy.region,
                              ts_arena_copy(&result->arena, copy.bytes, copy.region.size)});
}

uint8_t *ts_result_place(ts_result *result, const ts_region *region)
{
    if (region->space != TS_SPACE_GLOBAL || region->role > TS_ROLE_VARIABLE || region->is_internal)
        return NULL;
    size_t index = 0;
    while (index < result->buffers.count &&
           result->buffers.items[index].region.allocation != region->allocation)
        index++;
    bool is_new = index == result->buffers.count;
    if (is_new)
        TS_PUSH(result->buffers,
                (ts_final_buffer){*region, ts_arena_alloc(&result->arena, region->size, 1)});
    if (result->buffers.items[index].read_after)
        keep_copy(result, index);
    ts_region *kept = &result->buffers.items[index].region;
    // A buffer has no name or type until a launch gets it as a parameter.
    if (is_new || ts_is_unnamed(kept->name, kept->allocation))
        kept->name = ts_arena_format(&result->arena, "%s", region->name);
    if (is_new || is_raw(kept->type))
        kept->type = kept_type(&result->arena, region->type);
    return kept->size == region->size ? result->buffers.items[index].bytes : NULL;
}

static void number_pointers(const ts_result *result, const ts_final_buffer *buffer)
{
    for (uint64_t at = 0, word; at + sizeof word <= buffer->region.size; at += sizeof word) {
        memcpy(&word, buffer->bytes + at, sizeof word);
        for (uint64_t i = 0; i < result->buffers.count; i++) {
            const ts_region *target = &result->buffers.items[i].region;
            if (word - target->address <= target->size) {
                word = (i + 1) << POINTER_OFFSET_BITS | (word - target->address);
                memcpy(buffer->bytes + at, &word, sizeof word);
                break;
            }
        }
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void ts_result_end(ts_result *result, const ts_status *status)
{
    result->status =
        (ts_status){status->ending, ts_arena_format(&result->arena, "%s", status->message)};
    if (status->ending != TS_END_FINISHED)
        result->buffers.count = 0;
    if (result->lines.count)
        qsort(result->lines.items, result->lines.count, sizeof(const char *), by_text);
    uint64_t digest = status->ending ? status->ending : result->digest;
    for (size_t i = 0; i < result->buffers.count; i++) {
        const ts_final_buffer *buffer = &result->buffers.items[i];
        if (ts_holds_pointer(buffer->region.type))
            number_pointers(result, buffer);
        digest = XXH3_64bits_withSeed(buffer->bytes, buffer->region.size, digest);
    }
    for (size_t i = 0; i < result->lines.count; i++)
        digest =
            XXH3_64bits_withSeed(result->lines.items[i], strlen(result->lines.items[i]), digest);
    result->digest = digest;
}

typedef struct allocation_image {
    uint64_t size;
    uint8_t *now, *written; // with the host's writes; NULL until it has any bytes
    uint32_t buffer;        // in the result, once a launch has seen it; else TS_NONE
    bool has_changed;       // since then
} allocation_image;

typedef struct playback {
    ts_result *result;
    TS_VECTOR(allocation_image) images;
} playback;

static void keep_image(ts_result *result, allocation_image *image)
{
    ts_final_buffer *buffer = &result->buffers.items[image->buffer];
    if (!buffer->written)
        buffer->written = ts_arena_alloc(&result->arena, (image->size + 7) / 8, 1);
    if (image->has_changed) {
        memcpy(buffer->bytes, image->now, image->size);
        memcpy(buffer->written, image->written, (image->size + 7) / 8);
    }
    image->has_changed = false;
}

static void apply(allocation_image *image, const ts_transfer *transfer)
{
    uint64_t whole = transfer->written || transfer->offset % 8 ? 0 : transfer->size / 8 * 8;
    memcpy(image->now + transfer->offset, transfer->bytes, whole);
    memset(image->written + transfer->offset / 8, UINT8_MAX, whole / 8);
    for (uint64_t i = whole, at = transfer->offset + i; i < transfer->size; i++, at++) {
        bool is_written = !transfer->written || transfer->written[i / 8] >> i % 8 & 1;
        image->now[at] = is_written ? transfer->bytes[i] : 0;
        image->written[at / 8] &= (uint8_t) ~(1U << at % 8);
        image->written[at / 8] |= (uint8_t)(is_written << at % 8);
    }
    image->has_changed = true;
}

static void play_transfer(void *context, const ts_transfer *transfer)
{
    playback *play = context;
    if (transfer->kind == TS_TRANSFER_ALLOCATE && transfer->allocation == play->images.count)
        TS_PUSH(play->images, (allocation_image){.size = transfer->size, .buffer = TS_NONE});
    if (!transfer->bytes || transfer->allocation >= play->images.count)
        return;
    allocation_image *image = &play->images.items[transfer->allocation];
    if (transfer->offset > image->size || transfer->size > image->size - transfer->offset)
        return;
    if (!image->now) {
        image->now = ts_alloc(image->size, 1);
        image->written = ts_alloc((image->size + 7) / 8, 1);
    }
    apply(image, transfer);
    bool is_last_part = transfer->offset + transfer->size == image->size;
    if (transfer->kind == TS_TRANSFER_READBACK && image->buffer != TS_NONE && is_last_part)
        keep_image(play->result, image);
}

static void play_launch(void *context, const ts_launch *launch)
{
    playback *play = context;
    play->result->launch_count++;
    for (const ts_region *region = launch->regions; region < launch->regions + launch->region_count;
         region++) {
        if (region->allocation >= play->images.count)
            continue;
        allocation_image *image = &play->images.items[region->allocation];
        if (image->size != region->size || !ts_result_place(play->result, region))
            continue;
        if (image->buffer == TS_NONE)
            image->buffer = (uint32_t)play->result->buffers.count - 1;
        keep_image(play->result, image);
    }
}

static void play_event(void *context, const ts_event *event)
{
    if (event->kind == TS_EVENT_PRINT)
        ts_result_add_print(((playback *)context)->result, event);
}

static void play_work(void *context, const ts_work *work)
{
    ts_result_add_work(((playback *)context)->result, work);
}

ts_result *ts_result_of_run(ts_run_ref run)
{
    playback play = {.result = ts_result_begin()};
    ts_recording_play(run.recording, run.index,
                      &(ts_sink){.context = &play,
                                 .transfer = play_transfer,
                                 .launch_begin = play_launch,
                                 .event = play_event,
                                 .work = play_work});
    ts_result_end(play.result, &ts_recording_run(run.recording, run.index)->status);
    for (size_t i = 0; i < play.images.count; i++) {
        free(play.images.items[i].now);
        free(play.images.items[i].written);
    }
    free(play.images.items);
    return play.result;
}

void ts_program_output(ts_run_ref run, ts_buffer *text)
{
    const ts_recorded_run *record = ts_recording_run(run.recording, run.index);
    for (uint32_t i = 0; i < record->host_event_count; i++)
        if (record->host_events[i].kind == TS_HOST_OUTPUT)
            ts_buffer_add(text, record->host_events[i].text, record->host_events[i].size);
}
