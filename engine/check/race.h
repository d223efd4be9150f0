// Unordered pairs of accesses: race.c meets them, conflicts.c counts them, verdicts.c judges them
// once the launch has shown what each instruction is for, and race_words.c explains them.
#ifndef TILESTEP_CHECK_RACE_H
#define TILESTEP_CHECK_RACE_H

#include "check/order.h"
#include "check/shadow.h"

typedef enum race_form {
    RACE_PLAIN,
    RACE_SAME_VALUE,
    RACE_LACKS_READERS_FENCE,
    RACE_OBSERVED,          // with a volatile store that the later thread had read
    RACE_READ_ONLY,         // ordered, but one of them reads through the read-only cache
    RACE_OWN_READ_ONLY,     // and its own thread then writes the cell
    RACE_LACKS_PROXY_FENCE, // ordered, but from a write to an access through the async proxy
    RACE_IN_WARPGROUP,      // a cp.async and a wgmma, with only the latter's start between them
    RACE_FLOAT_SUM,         // no race: atomic additions whose order shows in the result
} race_form;

typedef enum distance { SAME_WARP, SAME_BLOCK, SAME_CLUSTER, OTHER_BLOCK } distance;

typedef struct explanation {
    const char *reason, *remedy; // no reason: it does not apply
    uint32_t wait, wait_call;    // sites of a wait that is to blame, or 0
} explanation;

typedef struct race_key {
    accessor *earlier, *later;
    uint64_t form;
} race_key;

typedef struct race {
    race_key key;
    uint64_t count;
    size_t arrival;
    distance apart;
    ts_party parties[2];     // of the first example that is so far apart
    explanation in_pipeline; // of that example
} race;

// Counts the lanes of a piece that are unordered with a conflicting record in its chunk.
void ts_meet_earlier(launch_check *check, ts_table *races, const history *chunk,
                     const observation *seen, const piece *part);
// Likewise for lanes of one write that meet each other.
void ts_meet_own_lanes(launch_check *check, ts_table *races, const observation *seen,
                       const piece *part);
// Notes whether a store or a compare-and-swap goes on from its thread's read of the same cell.
void ts_relate_to_read(const history *chunk, const observation *seen, const piece *part);

void ts_report_races(launch_check *check, const ts_table *races);
// Gives the finding of a race that is an error, or of one that is a note, its reason and remedy.
void ts_explain_race(launch_check *check, const ts_table *races, const race *found,
                     ts_finding *finding);
explanation ts_explain_in_pipeline(const launch_check *check, const thread_access *earlier,
                                   const observation *seen, uint32_t lane);
void ts_explain_note(const race *found, ts_finding *finding);

static inline ts_location accessor_location(const launch_check *check, const accessor *who)
{
    return check->launch->module->sites[who->origin].location;
}

static inline bool is_one_line(const launch_check *check, const race *found)
{
    ts_location a = accessor_location(check, found->key.earlier),
                b = accessor_location(check, found->key.later);
    return a.line == b.line && a.source == b.source;
}

// Whether two accesses are of one size, and each has a scope that takes in the other's thread.
static inline bool cover_each_other(const accessor *a, const accessor *b, distance apart)
{
    ts_scope needed = apart == OTHER_BLOCK    ? TS_SCOPE_GPU
                      : apart == SAME_CLUSTER ? TS_SCOPE_CLUSTER
                                              : TS_SCOPE_BLOCK;
    return a->atomic_width == b->atomic_width && a->scope >= needed && b->scope >= needed;
}

#endif
