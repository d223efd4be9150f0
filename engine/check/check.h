// Finds what is wrong with a run, and what it costs, from its events alone.
#ifndef TILESTEP_CHECK_CHECK_H
#define TILESTEP_CHECK_CHECK_H

#include "event/event.h"

#define TS_FINDING_KINDS(X)                                                                        \
    X(LAUNCH_ERROR, "launch-error")                                                                \
    X(OUT_OF_BOUNDS, "out-of-bounds")                                                              \
    X(MISALIGNED, "misaligned")                                                                    \
    X(DATA_RACE, "data-race")                                                                      \
    X(BARRIER_DIVERGENCE, "barrier-divergence")                                                    \
    X(WARP_SYNC, "warp-sync")                                                                      \
    X(UNINITIALIZED_READ, "uninitialized-read")                                                    \
    X(DEADLOCK, "deadlock")                                                                        \
    X(ASSERTION, "assertion")                                                                      \
    X(WRONG_RESULT, "wrong-result")                                                                \
    X(OVER_BUDGET, "over-budget")                                                                  \
    X(RUNTIME_ERROR, "runtime-error")                                                              \
    X(BENIGN_RACE, "benign-race")                                                                  \
    X(ORDER_DEPENDENT_SUM, "order-dependent-sum")                                                  \
    X(BANK_CONFLICT, "bank-conflict")                                                              \
    X(UNCOALESCED, "uncoalesced")

// Likely causes stand before their likely effects.
typedef enum ts_finding_kind {
#define TS_FINDING_KIND_NAME(name, text) TS_FINDING_##name,
    TS_FINDING_KINDS(TS_FINDING_KIND_NAME)
#undef TS_FINDING_KIND_NAME
        TS_FINDING_KIND_COUNT
} ts_finding_kind;
const char *ts_finding_kind_name(ts_finding_kind kind);  // "data-race"
ts_finding_kind ts_finding_kind_named(const char *name); // or TS_FINDING_KIND_COUNT

typedef enum ts_severity { TS_SEVERITY_NOTE, TS_SEVERITY_WARNING, TS_SEVERITY_ERROR } ts_severity;
const char *ts_severity_name(ts_severity severity);

// A line of the user's source, which outlives its program. `line` is 0 where there is none.
typedef struct ts_place {
    const char *file, *text;
    uint32_t line;
} ts_place;

// One thread's part in a finding's example.
typedef struct ts_party {
    uint64_t step; // the event's number in its launch, from 1
    ts_event_kind kind;
    uint32_t block, thread;
    uint32_t site, origin; // as in ts_event
    uint32_t region;       // TS_NONE unless it touches memory
    int64_t offset;
    uint32_t size;
    uint32_t call_site; // the kernel's call that led to `origin`; 0 if that is in the kernel
    ts_place place, call;
    const char *label; // "block 0 thread 3 writes tile[3][7]"
} ts_party;

// All that went wrong for one cause.
typedef struct ts_finding {
    ts_finding_kind kind;
    ts_severity severity;
    const char *message; // what happened, in one sentence
    const char *reason;  // why it is wrong, or why nothing orders it; may be ""
    const char *remedy;  // may be ""
    // The example's one or two lines, then others that share the cause, and the calls to them.
    ts_place *locations;
    uint32_t location_count, example_location_count;
    uint64_t count; // of threads' accesses, barriers or requests, over all launches
    bool accepted;  // by a `tilestep: accept KIND` comment on one of its lines

    // The first example. Its parties are in the order of their steps.
    uint32_t launch; // TS_NONE for a call that the host made
    const char *kernel;
    ts_dialect dialect; // the kernel's, in whose words the finding is
    const char *cell;   // "tile[3][7]", or ""
    ts_party parties[2];
    uint32_t party_count;
} ts_finding;

// Totals over requests. A request is one warp's part in one memory instruction.
typedef struct ts_cost {
    uint64_t requests, lanes;
    uint64_t shared_requests, passes, conflicts; // conflicts: passes beyond the fewest possible
    uint64_t global_requests, sectors, ideal_sectors;
    uint64_t atomic_lanes, contended_lanes; // contended: queued behind a lane of the same request
} ts_cost;

typedef struct ts_line_cost {
    uint32_t module_index; // the program's index in its run
    ts_location location;
    ts_place place;
    ts_cost cost;
    // Of a line in a function: the part of that which each call in a kernel leads to, by line.
    const struct ts_line_cost *calls;
    uint32_t call_count;
} ts_line_cost;

typedef struct ts_report {
    bool complete;         // every block of every launch was traced to its end
    bool finished;         // it lacks nothing but blocks or launches that were left out
    bool lacks_locals;     // a kernel had no debug information, so its locals were not judged
    const char *shortfall; // why not, as a sentence; else ""
    ts_finding *findings;  // the most severe first
    ts_line_cost *costs;   // by program and line
    size_t finding_count, cost_count;
    ts_run_info run; // less its scenario
    uint32_t launch_count;
    uint64_t event_count;
} ts_report;

typedef struct ts_checker ts_checker;

ts_checker *ts_checker_open(void);
// Takes one run, at TS_DETAIL_CHECK or TS_DETAIL_FULL: the findings are the same.
ts_sink ts_checker_sink(ts_checker *checker);
// Counts a finding that was made outside the checker, once the run has ended. It returns NULL if
// that kind is known at that line. Otherwise the caller describes it, with ts_checker_words.
ts_finding *ts_checker_add(ts_checker *checker, ts_finding_kind kind, ts_severity severity,
                           ts_place place, uint64_t count);
// Text that lasts as long as the checker.
const char *ts_checker_words(ts_checker *checker, const char *format, ...) TS_PRINTF(2);
// Makes the check incomplete. `why` is a sentence; `place.line` may be 0.
void ts_checker_fall_short(ts_checker *checker, ts_place place, const char *why);
// Accepts the findings that `accepts` picks, before those of one cause become one.
typedef bool ts_finding_test(void *context, const ts_finding *finding);
void ts_checker_accept(ts_checker *checker, ts_finding_test *accepts, void *context);
// To be called once the run has ended. The report lasts until the checker is closed.
const ts_report *ts_checker_report(ts_checker *checker);
// Makes the sink's next tick cancel the run. It may be called from any thread.
void ts_checker_cancel(ts_checker *checker);
void ts_checker_close(ts_checker *checker);

#define TS_BANKS 32
#define TS_BANK_BYTES 4
#define TS_SECTOR_BYTES 32

// The cost of one LOAD, STORE or ATOMIC event; all zeros for any other.
ts_cost ts_event_cost(const ts_launch *launch, const ts_event *event);

typedef struct ts_lane_pass {
    uint8_t pass;     // from 0
    bool is_conflict; // it waited for a bank
} ts_lane_pass;
// For an access to shared memory: the pass that serves each of its lanes.
void ts_event_passes(const ts_launch *launch, const ts_event *event,
                     ts_lane_pass passes[TS_WARP_SIZE]);

#endif
