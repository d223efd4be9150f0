// Compares what a run left in its buffers with --expect's values or with a reference's buffers.
#ifndef TILESTEP_RUN_COMPARISON_H
#define TILESTEP_RUN_COMPARISON_H

#include "check/check.h"
#include "run/run.h"

typedef enum ts_verdict { TS_CELL_RIGHT, TS_CELL_WRONG, TS_CELL_NOT_COMPARED } ts_verdict;

// One side's contents of a buffer.
typedef struct ts_compared_side {
    const ts_type *element;
    const uint8_t *bytes;   // NULL if none is written
    const uint8_t *written; // a bit per byte; NULL if all are
    uint32_t allocation;    // in its run; TS_NONE for values that were given
} ts_compared_side;

// A buffer that is not as it should be. Its cells are its elements.
typedef struct ts_mismatch {
    const char *name;
    ts_compared_side actual, expected;
    bool is_from_reference;
    double rtol, atol;
    bool is_loose_for_integers; // --atol was given, and the buffer holds nothing else
    uint64_t count, compared_count, wrong_count;
    uint64_t columns;  // 0 while no shape is known
    uint8_t *verdicts; // a ts_verdict per cell
    uint64_t example;  // the wrong cell that is best to start from
    // Set by ts_report_mismatch:
    const char *pattern;      // "the last 8 rows"
    const char *values;       // what the wrong cells have in common: "nobody wrote them"; or ""
    const char *finding_cell; // the `cell` of its finding, by which that is known
} ts_mismatch;

typedef struct ts_comparison {
    TS_VECTOR(ts_mismatch) mismatches;
    TS_VECTOR(const char *) matching; // the names of the other buffers that were compared
    const char *shortfall;            // a sentence on what could not be compared; or NULL
    ts_result *results[2];
    bool has_fixed_terms;    // as in ts_expectations
    ts_recording *reference; // that it owns, or NULL
    // Set by ts_judge_by_evidence:
    ts_run_ref detailed_reference; // with every block traced; its recording may be NULL
    ts_focus untraced_owner;       // writes the first wrong cell; no blocks if it is traced
    ts_arena arena;
} ts_comparison;

static inline bool ts_has_expectations(const ts_expectations *expectations)
{
    return expectations->values.count || expectations->reference;
}

// The target that --reference names, with the inputs that `target` had in `run`. Both must outlive
// it. It compiles nothing until it is run.
ts_target *ts_reference_target(const ts_target *target, ts_run_ref run, ts_error *error);

// It runs nothing. The recordings must have the buffers' contents, and outlive the comparison. With
// no reference, its recording is NULL.
ts_comparison *ts_compare(const ts_expectations *expectations, ts_run_ref run, ts_run_ref reference,
                          ts_error *error);
void ts_comparison_free(ts_comparison *comparison); // does nothing with NULL

const ts_mismatch *ts_mismatch_of(const ts_comparison *comparison, uint32_t allocation); // or NULL
// For the cell that holds a byte.
static inline ts_verdict ts_verdict_at(const ts_mismatch *mismatch, uint64_t offset)
{
    uint64_t cell = offset / mismatch->actual.element->size;
    return cell < mismatch->count ? mismatch->verdicts[cell] : TS_CELL_NOT_COMPARED;
}
void ts_mismatch_cell_name(const ts_mismatch *mismatch, uint64_t cell, ts_buffer *text);
// Appends "c[0][4] is 64, not 57", for a wrong cell.
void ts_mismatch_cell_text(const ts_mismatch *mismatch, uint64_t cell, ts_buffer *text);
// Appends rows of at most `width` marks: x where all cells are wrong, + where some are, . where
// none is, and a space where none was compared.
void ts_mismatch_map(const ts_mismatch *mismatch, uint32_t width, uint32_t height, ts_buffer *text);

// Why one cell is wrong, as far as recordings at full detail show it.
typedef struct ts_cause {
    uint32_t launch; // TS_NONE if no launch has the buffer
    uint64_t step;   // the moment to go to; 0 if there is none
    uint32_t block, thread;
    const ts_source *source; // NULL if no line can be named
    uint32_t line;
    bool reference_left_it; // it was written here, and not there
    ts_buffer text;         // "it used b[112] (line 19) where..."; free `data`
} ts_cause;
ts_cause ts_find_cause(const ts_mismatch *mismatch, uint64_t cell, ts_run_ref run,
                       ts_run_ref reference);

// Describes the mismatch, and adds its finding. `run` is the one that was compared. `detailed` is
// that run and the reference, or others of the same, with the example's blocks at full detail;
// either recording may be NULL.
void ts_report_mismatch(ts_comparison *comparison, ts_mismatch *mismatch, ts_run_ref run,
                        const ts_run_ref detailed[2], ts_checker *checker);

// All of the above for `check`: runs the reference, compares, runs the wrong cells' blocks again in
// detail, and reports to the checker.
ts_comparison *ts_check_results(const ts_run_spec *spec, ts_run_ref run, ts_checker *checker,
                                ts_error *error);

// The same in two halves, for a caller that must make no run in its own process. The first makes
// the runs and writes them down. The second takes over that recording.
bool ts_gather_evidence(const ts_run_spec *spec, ts_run_ref run, ts_writer *output,
                        ts_error *error);
ts_comparison *ts_judge_by_evidence(const ts_target *target, ts_run_ref run, ts_recording *evidence,
                                    ts_checker *checker, ts_error *error);

bool ts_run_is_detailed(ts_run_ref run); // every block of every launch is at full detail

#endif
