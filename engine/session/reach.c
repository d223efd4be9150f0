// Finds the allocations that a launch can reach, as a conservative garbage collector would: any
// aligned word that points into or near an allocation is taken for a pointer.
#include <stdlib.h>
#include <string.h>

#include "session/session_state.h"

// Pointers to the end of a buffer, and to just before it for counting from 1, are common.
#define NEAR_BYTES (TS_GUARD_BYTES / 2)
#define PIECE_BYTES TS_MIB

typedef struct search {
    ts_session *session;
    ts_allocation_list reached;
    uint64_t low, span; // all live allocations lie here
} search;

static ts_allocation *live_at(const ts_session *session, size_t position)
{
    return &session->allocations.items[session->live.items[position]];
}

static void add(search *search, ts_allocation *allocation)
{
    if (!allocation->is_reached)
        TS_PUSH(search->reached, allocation->region.allocation);
    allocation->is_reached = true;
}

// Returns whether the word may be a pointer.
static bool follow(search *search, uint64_t word)
{
    if (word - search->low > search->span)
        return false;
    bool found = false;
    for (size_t at = ts_session_count_up_to(search->session, word + NEAR_BYTES); at--;) {
        ts_allocation *allocation = live_at(search->session, at);
        if (allocation->region.address + allocation->region.size + NEAR_BYTES < word)
            break;
        add(search, allocation);
        found = true;
    }
    return found;
}

static bool follow_all(search *search, const uint8_t *bytes, uint64_t size)
{
    bool found = false;
    for (uint64_t at = 0, word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        found |= follow(search, word);
    }
    return found;
}

static bool search_contents(search *search, ts_allocation *allocation)
{
    const ts_region *region = &allocation->region;
    uint8_t *piece = ts_resize(NULL, TS_MIN(region->size, PIECE_BYTES) + 1, 1);
    bool found = false, was_read = true;
    ts_error error = {0};
    uint64_t first = ts_round_up(region->address, sizeof first) - region->address;
    for (uint64_t at = first; was_read && at < region->size; at += PIECE_BYTES) {
        uint64_t size = TS_MIN(region->size - at, PIECE_BYTES);
        was_read = ts_session_read(search->session, region->address + at, piece, size, &error);
        found |= was_read && follow_all(search, piece, size);
    }
    ts_error_clear(&error);
    free(piece);
    allocation->was_searched = true;
    allocation->holds_no_pointers = was_read && !found && !allocation->is_shared;
    return was_read;
}

// The first search of an allocation is free, since it costs no more than its making did.
static bool search_reached(search *search, uint64_t budget)
{
    for (size_t i = 0; i < search->reached.count; i++) {
        ts_allocation *allocation = &search->session->allocations.items[search->reached.items[i]];
        uint64_t cost = allocation->was_searched ? allocation->region.size : 0;
        if (allocation->holds_no_pointers)
            continue;
        if (cost > budget || !search_contents(search, allocation))
            return false;
        budget -= cost;
    }
    return true;
}

static int compare_indices(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static ts_allocation_list sorted(ts_allocation_list list)
{
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_indices);
    return list;
}

ts_allocation_list ts_session_all_live(const ts_session *session)
{
    size_t count = session->live.count;
    return sorted(
        (ts_allocation_list){ts_copy(session->live.items, count * sizeof(uint32_t)), count, count});
}

ts_allocation_list ts_session_reach(ts_session *session, const ts_launch *launch, uint64_t budget)
{
    if (!session->live.count)
        return (ts_allocation_list){0};
    const ts_region *last = &live_at(session, session->live.count - 1)->region;
    search search = {session, .low = live_at(session, 0)->region.address - NEAR_BYTES};
    search.span = last->address + last->size + NEAR_BYTES - search.low;
    for (size_t i = 0; i < session->implicit.count; i++)
        add(&search, &session->allocations.items[session->implicit.items[i]]);
    follow_all(&search, launch->parameters,
               launch->module->functions[launch->kernel].parameter_bytes);
    bool is_whole = search_reached(&search, budget);
    for (size_t i = 0; i < search.reached.count; i++)
        session->allocations.items[search.reached.items[i]].is_reached = false;
    if (is_whole)
        return sorted(search.reached);
    free(search.reached.items);
    return ts_session_all_live(session);
}
