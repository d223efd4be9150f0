// Unordered pairs of accesses: race.c meets them, conflicts.c counts them, and race_words.c judges
// and explains them once the launch has shown what each instruction is for.
#ifndef TILESTEP_CHECK_RACE_H
#define TILESTEP_CHECK_RACE_H

#include "check/shadow.h"

typedef enum race_form {
    RACE_PLAIN,
    RACE_SAME_VALUE,
    RACE_LACKS_READERS_FENCE,
    RACE_FLOAT_SUM, // no race: atomic additions whose order shows in the result
} race_form;

typedef enum distance { SAME_WARP, SAME_BLOCK, OTHER_BLOCK } distance;

typedef struct race_key {
    accessor *earlier, *later;
    uint64_t form;
} race_key;

typedef struct race {
    race_key key;
    uint64_t count;
    size_t arrival;
    distance apart;
    ts_party parties[2]; // of the first example that is so far apart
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

#endif
