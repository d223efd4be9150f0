#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"

enum { FIRST_CAPACITY = 8, ARENA_PAGE_BYTES = 32 * 1024 };

struct ts_arena_page {
    struct ts_arena_page *previous;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("tilestep: out of memory\n", stderr);
    abort();
}

static size_t total_size(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
        out_of_memory();
    return total ? total : 1;
}

void *ts_alloc(size_t count, size_t size)
{
    void *memory = calloc(1, total_size(count, size));
    if (!memory)
        out_of_memory();
    return memory;
}

void *ts_resize(void *memory, size_t count, size_t size)
{
    void *moved = realloc(memory, total_size(count, size));
    if (!moved)
        out_of_memory();
    return moved;
}

void *ts_copy(const void *bytes, size_t size)
{
    char *copy = ts_resize(NULL, size + 1, 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *ts_copy_text(const char *text)
{
    return text ? ts_copy(text, strlen(text)) : NULL;
}

void *ts_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    *capacity = TS_MAX(needed, *capacity ? *capacity * 2 : FIRST_CAPACITY);
    return ts_resize(items, *capacity, item_size);
}

void *ts_arena_alloc(ts_arena *arena, size_t count, size_t size)
{
    size_t total = ts_round_up(total_size(count, size), alignof(max_align_t));
    struct ts_arena_page *page = arena->page;
    if (!page || page->size - page->used < total) {
        size_t page_size = TS_MAX(total, ARENA_PAGE_BYTES);
        page = ts_alloc(1, sizeof *page + page_size);
        page->size = page_size;
        page->previous = arena->page;
        arena->page = page;
        arena->bytes += page_size;
    }
    page->used += total;
    return page->bytes + page->used - total;
}

void *ts_arena_copy(ts_arena *arena, const void *bytes, size_t size)
{
    void *copy = ts_arena_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

void ts_arena_adopt(ts_arena *arena, ts_arena *other)
{
    struct ts_arena_page **oldest = &arena->page;
    while (*oldest)
        oldest = &(*oldest)->previous;
    *oldest = other->page;
    arena->bytes += other->bytes;
    *other = (ts_arena){0};
}

void ts_arena_free(ts_arena *arena)
{
    while (arena->page) {
        struct ts_arena_page *page = arena->page;
        arena->page = page->previous;
        free(page);
    }
    arena->bytes = 0;
}
