#include "check/claims.h"

#include <stdlib.h>

enum { FIRST_SLOT_BITS = 8, MOST_VISITS = 1 << 20, WORDS = CHUNK_BYTES / 64 };

typedef struct claim {
    byte_set bytes[CLAIM_KINDS];
    uint64_t chunk;
    uint32_t region;
    uint32_t visits : 31, has_plain_store : 1; // no visits: the slot is free
} claim;

region_claims *ts_claims_open(const ts_launch *launch)
{
    region_claims *regions = ts_alloc(launch->region_count, sizeof *regions);
    for (uint32_t i = 0; i < launch->region_count; i++)
        for (int kind = 0; kind < CLAIM_KINDS && launch->regions[i].space == TS_SPACE_GLOBAL;
             kind++)
            regions[i].bits[kind] =
                ts_alloc(region_chunks(&launch->regions[i]) + 1, sizeof(byte_set));
    return regions;
}

void ts_claims_close(const ts_launch *launch, region_claims *regions)
{
    for (uint32_t i = 0; i < launch->region_count; i++)
        for (int kind = 0; kind < CLAIM_KINDS; kind++)
            free(regions[i].bits[kind]);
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
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): grow replaces all of `own`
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

bool ts_claim(cluster_claims *own, const observation *seen, claim_kind kind)
{
    const footprint *print = seen->footprint;
    const accessor *who = seen->accessor;
    if (!own->slots || own->used.count >> (own->slot_bits - 1))
        grow(own);
    for (const piece *part = print->pieces; part < print->pieces + print->piece_count; part++) {
        claim *slot = slot_for(own, seen->event->region, (uint64_t)(seen->chunk + part->chunk));
        slot->bytes[kind] |= part->bytes;
        slot->has_plain_store |=
            who->writes && (who->strength != STRENGTH_ATOMIC || who->scope < TS_SCOPE_GPU);
        slot->visits += kind != CLAIM_UPDATE || !slot->visits;
        if (slot->visits == MOST_VISITS)
            return false;
    }
    return true;
}

static uint64_t claimed(const region_claims *region, claim_kind kind, uint64_t word)
{
    return __atomic_load_n(&region->bits[kind][word], __ATOMIC_SEQ_CST);
}

// Returns those of the bytes that had been claimed so before.
static uint64_t add_claim(const region_claims *region, claim_kind kind, uint64_t word,
                          uint64_t bytes)
{
    if (!bytes || !(bytes & ~claimed(region, kind, word)))
        return bytes;
    return bytes & __atomic_fetch_or(&region->bits[kind][word], bytes, __ATOMIC_SEQ_CST);
}

// Each cluster marks its bytes before it looks at the others', so of two at least one sees both.
// It takes the bytes that it needs to itself first, so that it does not meet its own reads.
static bool settle_word(const region_claims *region, uint64_t word, const uint64_t bytes[])
{
    const uint64_t own = bytes[CLAIM_WRITE] | (bytes[CLAIM_READ] & bytes[CLAIM_UPDATE]);
    const uint64_t read = bytes[CLAIM_READ] & ~own, updated = bytes[CLAIM_UPDATE] & ~own;
    if (add_claim(region, CLAIM_WRITE, word, own) ||
        (own && own & (claimed(region, CLAIM_READ, word) | claimed(region, CLAIM_UPDATE, word))))
        return false;
    add_claim(region, CLAIM_READ, word, bytes[CLAIM_READ]);
    add_claim(region, CLAIM_UPDATE, word, updated);
    return !((read | updated) & claimed(region, CLAIM_WRITE, word)) &&
           !(read & claimed(region, CLAIM_UPDATE, word)) &&
           !(updated & claimed(region, CLAIM_READ, word));
}

bool ts_settle_claims(cluster_claims *own, region_claims *regions)
{
    bool is_apart = true;
    for (size_t i = 0; i < own->used.count; i++) {
        claim *slot = &own->slots[own->used.items[i]];
        region_claims *region = &regions[slot->region];
        for (unsigned word = 0; word < WORDS; word++) {
            uint64_t bytes[CLAIM_KINDS];
            for (int kind = 0; kind < CLAIM_KINDS; kind++)
                bytes[kind] = (uint64_t)(slot->bytes[kind] >> 64 * word);
            is_apart &= settle_word(region, slot->chunk * WORDS + word, bytes);
        }
        for (int kind = 0; kind < CLAIM_KINDS; kind++)
            if (slot->bytes[kind] && !region->is_touched[kind])
                region->is_touched[kind] = true;
        if (slot->has_plain_store && !region->has_plain_stores)
            region->has_plain_stores = true;
        slot->visits = 0;
    }
    own->used.count = 0;
    return is_apart;
}

void ts_count_updates_as_writes(region_claims *claims, const ts_region *region)
{
    if (!claims->is_touched[CLAIM_UPDATE])
        return;
    claims->is_touched[CLAIM_WRITE] = true;
    for (uint64_t word = 0; word < region_chunks(region) * WORDS; word++)
        if (claims->bits[CLAIM_UPDATE][word])
            claims->bits[CLAIM_WRITE][word] |= claims->bits[CLAIM_UPDATE][word];
}

void ts_cluster_claims_free(cluster_claims *own)
{
    free(own->slots);
    free(own->used.items);
    *own = (cluster_claims){0};
}
