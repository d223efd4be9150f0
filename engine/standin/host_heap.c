// A block that is listed after it was freed would give false alarms. So frees are followed in every
// file, allocations only in the program's, and an allocator other than glibc's is left alone.
#include "standin/host_heap.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "standin/built_code.h"
#include "standin/call_site.h"
#include "standin/process.h"

// The latest blocks that the program has freed are held back, so that nothing else gets their
// bytes.
enum { MOST_HELD_BLOCKS = 4096, MOST_HELD_BYTES = 64 << 20 };

typedef struct heap_block {
    const char *start;
    size_t size, header;
    struct heap_block *next_held;
    bool is_held;
} heap_block;

static struct {
    heap_block *oldest, *newest;
    size_t count, bytes;
} held;

static void *blocks;
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_lock __attribute__((tls_model("initial-exec"))); // tdelete frees

static void lock_blocks(void)
{
    pthread_mutex_lock(&blocks_lock);
    holds_lock = true;
}

static void unlock_blocks(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&blocks_lock);
}

// Blocks that meet are equal. A header lies between any two, so a block's end counts as its own.
static int compare_blocks(const void *one, const void *other)
{
    const heap_block *a = one, *b = other;
    return (a->start > b->start + b->size) - (b->start > a->start + a->size);
}

// glibc's size of the block, less the bit that tells of its neighbour.
static size_t header_of(const char *start)
{
    return *(const size_t *)as_pointer((uintptr_t)start - sizeof(size_t)) & ~(size_t)1;
}

static void release_oldest(void)
{
    heap_block *block = held.oldest;
    held.oldest = block->next_held;
    held.count--;
    held.bytes -= block->size;
    tdelete(block, &blocks, compare_blocks);
    free((void *)block->start);
    free(block);
}

// A second free of a held block so reaches glibc after the first, as the program had it.
static void forget_range(const heap_block *range)
{
    for (heap_block **node; (node = tfind(range, &blocks, compare_blocks));) {
        heap_block *block = *node;
        if (block->is_held) {
            release_oldest();
        } else {
            tdelete(block, &blocks, compare_blocks);
            free(block);
        }
    }
}

static bool hold_back(const char *start)
{
    heap_block **node = tfind(&(heap_block){.start = start}, &blocks, compare_blocks);
    heap_block *block = node ? *node : NULL;
    if (!block || block->start != start || block->is_held || block->size > MOST_HELD_BYTES ||
        header_of(start) != block->header)
        return false;
    block->is_held = true;
    *(held.oldest ? &held.newest->next_held : &held.oldest) = block;
    held.newest = block;
    held.count++;
    held.bytes += block->size;
    while (held.count > MOST_HELD_BLOCKS || held.bytes > MOST_HELD_BYTES)
        release_oldest();
    return true;
}

static void *remember(void *start, size_t size)
{
    heap_block *block = start && !holds_lock ? malloc(sizeof *block) : NULL;
    if (!block)
        return start;
    *block = (heap_block){start, size, header_of(start)};
    lock_blocks();
    heap_block **node = tsearch(block, &blocks, compare_blocks);
    if (node && *node != block) {
        forget_range(block);
        node = tsearch(block, &blocks, compare_blocks);
    }
    unlock_blocks();
    if (!node)
        free(block);
    return start;
}

static void *forgotten(void *start)
{
    if (!start || holds_lock)
        return start;
    lock_blocks();
    forget_range(&(heap_block){.start = start});
    unlock_blocks();
    return start;
}

static void *listed_malloc(size_t size)
{
    return remember(malloc(size), size);
}

static void *listed_calloc(size_t count, size_t size)
{
    return remember(calloc(count, size), count * size);
}

static void *listed_aligned_alloc(size_t alignment, size_t size)
{
    return remember(aligned_alloc(alignment, size), size);
}

static int listed_posix_memalign(void **start, size_t alignment, size_t size)
{
    int error = posix_memalign(start, alignment, size);
    if (!error)
        remember(*start, size);
    return error;
}

static void *unlisting_realloc(void *start, size_t size)
{
    return realloc(forgotten(start), size);
}

static void *listed_realloc(void *start, size_t size)
{
    return remember(unlisting_realloc(start, size), size);
}

static void unlisting_free(void *start)
{
    bool is_held = false;
    if (start && !holds_lock) {
        lock_blocks();
        is_held = hold_back(start);
        unlock_blocks();
    }
    if (!is_held)
        free(forgotten(start));
}

static void *find_freeing(const char *name)
{
    return !strcmp(name, "free")      ? (void *)unlisting_free
           : !strcmp(name, "realloc") ? (void *)unlisting_realloc
                                      : NULL;
}

static void *find_any(const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } calls[] = {{"malloc", listed_malloc},
                 {"calloc", listed_calloc},
                 {"realloc", listed_realloc},
                 {"aligned_alloc", listed_aligned_alloc},
                 {"posix_memalign", listed_posix_memalign}};
    for (size_t i = 0; i < TS_COUNT(calls); i++)
        if (!strcmp(name, calls[i].name))
            return calls[i].function;
    return find_freeing(name);
}

void watch_host_heap(void)
{
    const struct link_map *libc = file_with(gnu_get_libc_version), *own = file_with(find_any),
                          *engine = file_with(ts_alloc);
    static bool is_watched; // a process that was forked early starts a run of its own
    if (is_watched || file_with(malloc) != libc || file_with(free) != libc)
        return;
    is_watched = true;
    pthread_atfork(lock_blocks, unlock_blocks, unlock_blocks);
    for (const struct link_map *file = first_loaded_file(); file; file = file->l_next)
        if (file != own && file != engine)
            redirect_every_use(file, find_freeing);
    for (const struct link_map *file = first_loaded_file(); file; file = file->l_next)
        if (file != own && file != engine && file != libc && !strstr(file->l_name, "/libcuda.so") &&
            !strstr(file->l_name, "/libnvidia-"))
            redirect_every_use(file, find_any);
}

bool find_heap_block(const char *address, host_buffer *found)
{
    lock_blocks();
    heap_block **node = tfind(&(heap_block){.start = address}, &blocks, compare_blocks);
    heap_block block = node ? **node : (heap_block){0};
    unlock_blocks();
    // A library that was loaded later may have freed it unseen.
    if (!node || !is_mapped(block.start - sizeof block.header, sizeof block.header) ||
        header_of(block.start) != block.header)
        return false;
    *found = (host_buffer){block.start, block.size, .is_freed = block.is_held};
    return true;
}
