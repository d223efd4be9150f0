#include "check/claims.h"

#include <stdlib.h>

enum { FIRST_SLOT_BITS = 8, MOST_VISITS = 1 << 20, WORDS = CHUNK_BYTES / 64 };

typedef struct claim {
    byte_set bytes[2]; // read, written
    uint64_t chunk;
    uint32_t region;
    uint32_t visits : 31, has_plain_store : 1; // no visits: the slot is free
} claim;

region_claims *ts_claims_open(const ts_launch *launch)
{
    region_claims *regions = ts_alloc(launch->region_count, sizeof *regions);
    for (uint32_t i = 0; i < launch->region_count; i++)
        for (int writes = 0; writes < 2 && launch->regions[i].space == TS_SPACE_GLOBAL; writes++)
            regions[i].bits[writes] =
                ts_alloc(region_chunks(&launch->regions[i]) + 1, sizeof(byte_set));
    return regions;
}

void ts_claims_close(const ts_launch *launch, region_claims *regions)
{
    for (uint32_t i = 0; i < launch->region_count; i++) {
        free(regions[i].bits[false]);
        free(regions[i].bits[true]);
    }
    free(regions);
}

static claim *slot_for(cluster_claims *own, uint32_t region, uint64_t chunk)
{
    uint32_t at = (chunk ^ (uint64_t)region << 40) * GOLDEN_RATIO >> (64 - own->slot_bits);
    while (own->slots[at].visits &&
           (own->slots[at].chunk != chunk || own->slots[at].region != region))
        at = (at + 1) & ((1U << own->slot_bits) - 1);
    if (!own->slots[at].visits) {
        own->slots[at] = (claim){.chunk = chunk, .region = region};
        TS_PUSH(own->used, at);
    }
    return &own->slots[at];
}

static void grow(cluster_claims *own)
{
    cluster_claims larger = {.slot_bits = own->slots ? own->slot_bits + 1 : FIRST_SLOT_BITS};
    larger.slots = ts_alloc((size_t)1 << larger.slot_bits, sizeof(claim));
    for (size_t i = 0; own->slots && i < own->used.count; i++) {
        const claim *old = &own->slots[own->used.items[i]];
        *slot_for(&larger, old->region, old->chunk) = *old;
    }
    ts_cluster_claims_free(own);
    *own = larger;
}

bool ts_claim(cluster_claims *own, const observation *seen)
{
    const footprint *print = seen->footprint;
    const accessor *who = seen->accessor;
    if (!own->slots || own->used.count >> (own->slot_bits - 1))
        grow(own);
    for (const piece *part = print->pieces; part < print->pieces + print->piece_count; part++) {
        claim *slot = slot_for(own, seen->event->region, (uint64_t)(seen->chunk + part->chunk));
        slot->bytes[who->writes] |= part->bytes;
        slot->has_plain_store |=
            who->writes && (who->strength != STRENGTH_ATOMIC || who->scope < TS_SCOPE_GPU);
        if (++slot->visits == MOST_VISITS)
            return false;
    }
    return true;
}

// Each cluster marks its bytes before it looks at the others', so of two at least one sees both.
// Bytes that it writes count as its own before it marks its reads, so that it does not meet those.
static bool settle_word(const region_claims *region, uint64_t word, uint64_t read, uint64_t written)
{
    uint64_t *reads = &region->bits[false][word], *writes = &region->bits[true][word];
    if (written && (__atomic_fetch_or(writes, written, __ATOMIC_SEQ_CST) |
                    __atomic_load_n(reads, __ATOMIC_SEQ_CST)) &
                       written)
        return false;
    if (read & ~__atomic_load_n(reads, __ATOMIC_SEQ_CST))
        __atomic_fetch_or(reads, read, __ATOMIC_SEQ_CST);
    return !(read & ~written & __atomic_load_n(writes, __ATOMIC_SEQ_CST));
}

bool ts_settle_claims(cluster_claims *own, region_claims *regions)
{
    bool is_apart = true;
    for (size_t i = 0; i < own->used.count; i++) {
        claim *slot = &own->slots[own->used.items[i]];
        region_claims *region = &regions[slot->region];
        for (unsigned word = 0; word < WORDS; word++)
            is_apart &= settle_word(region, slot->chunk * WORDS + word,
                                    (uint64_t)(slot->bytes[false] >> 64 * word),
                                    (uint64_t)(slot->bytes[true] >> 64 * word));
        for (int writes = 0; writes < 2; writes++)
            if (slot->bytes[writes] && !region->is_touched[writes])
                region->is_touched[writes] = true;
        if (slot->has_plain_store && !region->has_plain_stores)
            region->has_plain_stores = true;
        slot->visits = 0;
    }
    own->used.count = 0;
    return is_apart;
}

void ts_cluster_claims_free(cluster_claims *own)
{
    free(own->slots);
    free(own->used.items);
}
