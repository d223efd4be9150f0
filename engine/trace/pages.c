// A sparse set of pages, whose copies share each page until one of them writes to it.
#include "trace/pages.h"

#include <stdlib.h>
#include <string.h>

#include "trace/event_codec.h"

enum { FIRST_CAPACITY = 32, FLAGS_PER_WORD = 64, PAGE_BYTES = 512 };
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

typedef struct page {
    uint32_t owners, size;
    uint64_t contents[];
} page;

struct ts_page_slot {
    uint64_t key;
    page *page;
};

typedef struct byte_page {
    uint64_t written[PAGE_BYTES / FLAGS_PER_WORD];
    uint8_t bytes[PAGE_BYTES];
} byte_page;

static struct ts_page_slot *find_slot(const ts_pages *pages, uint64_t key)
{
    for (size_t at = (key ^ key >> 32) * GOLDEN_RATIO >> 32;; at++) {
        struct ts_page_slot *slot = &pages->slots[at & (pages->capacity - 1)];
        if (!slot->page || slot->key == key)
            return slot;
    }
}

static void widen(ts_pages *pages)
{
    ts_pages old = *pages;
    pages->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    pages->slots = ts_alloc(pages->capacity, sizeof *pages->slots);
    *pages->pool += (pages->capacity - old.capacity) * sizeof *pages->slots;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].page)
            *find_slot(pages, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

const void *ts_page(const ts_pages *pages, uint64_t key)
{
    const page *found = pages->count ? find_slot(pages, key)->page : NULL;
    return found ? found->contents : NULL;
}

void *ts_page_to_write(ts_pages *pages, uint64_t key, size_t size)
{
    if (pages->count * 2 >= pages->capacity)
        widen(pages);
    struct ts_page_slot *slot = find_slot(pages, key);
    page *shared = slot->page;
    if (shared && shared->owners == 1)
        return shared->contents;
    size += sizeof(page);
    page *own = ts_alloc(1, size);
    if (shared)
        memcpy(own, shared, size);
    *own = (page){.owners = 1, .size = (uint32_t)size};
    *slot = (struct ts_page_slot){key, own};
    *pages->pool += size;
    if (shared) {
        shared->owners--;
    } else {
        pages->count++;
        pages->bytes += size;
    }
    return own->contents;
}

ts_pages ts_pages_copy(const ts_pages *pages)
{
    ts_pages copy = *pages;
    copy.slots = ts_copy(pages->slots, pages->capacity * sizeof *pages->slots);
    *pages->pool += pages->capacity * sizeof *pages->slots;
    for (size_t i = 0; i < pages->capacity; i++)
        if (pages->slots[i].page)
            pages->slots[i].page->owners++;
    return copy;
}

void ts_pages_clear(ts_pages *pages)
{
    for (size_t i = 0; i < pages->capacity; i++) {
        page *held = pages->slots[i].page;
        if (held && --held->owners == 0) {
            *pages->pool -= held->size;
            free(held);
        }
    }
    *pages->pool -= pages->capacity * sizeof *pages->slots;
    free(pages->slots);
    *pages = (ts_pages){.pool = pages->pool};
}

void ts_bytes_write(ts_pages *pages, uint64_t first_key, uint64_t offset, const uint8_t *bytes,
                    size_t size)
{
    while (size) {
        byte_page *to = ts_page_to_write(pages, first_key + offset / PAGE_BYTES, sizeof *to);
        size_t at = offset % PAGE_BYTES, bit = at % FLAGS_PER_WORD;
        size_t count = TS_MIN(size, FLAGS_PER_WORD - bit);
        ts_copy_value(to->bytes + at, bytes, count);
        to->written[at / FLAGS_PER_WORD] |= UINT64_MAX >> (FLAGS_PER_WORD - count) << bit;
        offset += count;
        bytes += count;
        size -= count;
    }
}

void ts_bytes_correct(ts_pages *pages, uint64_t first_key, const uint8_t *bytes, size_t size)
{
    for (size_t offset = 0; offset < size; offset += PAGE_BYTES) {
        uint64_t key = first_key + offset / PAGE_BYTES;
        size_t count = TS_MIN(size - offset, PAGE_BYTES);
        const byte_page *known = ts_page(pages, key);
        if (!known || !memcmp(known->bytes, bytes + offset, count))
            continue;
        byte_page *to = ts_page_to_write(pages, key, sizeof *to);
        memcpy(to->bytes, bytes + offset, count);
    }
}

void ts_bytes_overlay(const ts_pages *pages, uint64_t first_key, uint64_t offset, uint64_t size,
                      uint8_t *bytes, bool *written)
{
    for (uint64_t done = 0; done < size;) {
        const byte_page *from = ts_page(pages, first_key + (offset + done) / PAGE_BYTES);
        size_t first = (offset + done) % PAGE_BYTES;
        size_t count = TS_MIN(size - done, PAGE_BYTES - first);
        for (size_t at = first; from && at < first + count; at++) {
            if (from->written[at / FLAGS_PER_WORD] >> (at % FLAGS_PER_WORD) & 1) {
                bytes[done + at - first] = from->bytes[at];
                written[done + at - first] = true;
            }
        }
        done += count;
    }
}
