#include "run/marking.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lesson/budget.h"
#include "run/comparison.h"
#include "run/target_kind.h"

enum { MOST_REASONS = 6 };

struct ts_answer_key {
    const ts_exercise *exercise;
    TS_VECTOR(ts_recording *) results; // by case
};

static ts_target *open_case(const ts_exercise *exercise, const ts_exercise_case *tried,
                            const char *path, ts_texts flags, ts_error *error)
{
    return ts_target_open(path,
                          &(ts_target_options){TS_ON_SIM, .exercise = exercise->path,
                                               .variant = tried->name, .compiler_flags = flags},
                          error);
}

static ts_recording *record(ts_target *target, const ts_sink *sink, ts_error *error)
{
    ts_run run = {0};
    if (target) {
        ts_run_spec spec = ts_simulation_of(target, NULL);
        spec.sink = sink;
        spec.keeps_recording = true;
        ts_make_run(&spec, &run, error);
    }
    return run.recording;
}

ts_answer_key *ts_answer_key_make(const ts_exercise *exercise, ts_error *error)
{
    ts_answer_key *key = ts_copy(&(ts_answer_key){exercise}, sizeof *key);
    for (size_t i = 0; i < exercise->cases.count; i++) {
        const ts_exercise_case *tried = &exercise->cases.items[i];
        ts_target *target = open_case(exercise, tried, exercise->reference, (ts_texts){0}, error);
        ts_recording *result = record(target, NULL, error);
        ts_target_close(target);
        if (result)
            TS_PUSH(key->results, result);
        const ts_status *status = result ? &ts_recording_run(result, 0)->status : NULL;
        if (!status || status->ending != TS_END_FINISHED) {
            ts_error_set(error, "%s: the reference fails on '%s': %s", exercise->path, tried->name,
                         status ? status->message : error->message);
            ts_answer_key_free(key);
            return NULL;
        }
    }
    return key;
}

void ts_answer_key_free(ts_answer_key *key)
{
    if (!key)
        return;
    for (size_t i = 0; i < key->results.count; i++)
        ts_recording_close(key->results.items[i]);
    free(key->results.items);
    free(key);
}

typedef struct marking {
    const ts_exercise_case *tried;
    ts_buffer *reasons;
    struct {
        ts_finding_kind kind;
        uint32_t line;
    } given[MOST_REASONS]; // a fault is told once, though every case may have it
    size_t given_count;
} marking;

static void begin_reason(const marking *work, uint32_t line)
{
    ts_buffer_printf(work->reasons, "%s",
                     work->tried->is_hidden ? "a hidden case" : work->tried->name);
    if (line)
        ts_buffer_printf(work->reasons, ", line %" PRIu32, line);
    ts_buffer_printf(work->reasons, ": ");
}

static void add_finding(marking *work, const ts_finding *finding)
{
    uint32_t line = finding->location_count ? finding->locations[0].line : 0;
    for (size_t i = 0; i < work->given_count; i++)
        if (work->given[i].kind == finding->kind &&
            (work->given[i].line == line || finding->kind == TS_FINDING_WRONG_RESULT))
            return;
    if (work->given_count == MOST_REASONS)
        return;
    work->given[work->given_count].kind = finding->kind;
    work->given[work->given_count++].line = line;
    begin_reason(work, line);
    ts_buffer_printf(work->reasons, "%s", ts_finding_kind_name(finding->kind));
    if (!work->tried->is_hidden)
        ts_buffer_printf(work->reasons, ": %s.%s%s%s%s", finding->message,
                         *finding->reason ? " " : "", finding->reason, *finding->remedy ? " " : "",
                         finding->remedy);
    ts_buffer_printf(work->reasons, "\n");
}

// A comment that accepts a finding does not count here.
static bool add_report(marking *work, const ts_report *report, ts_ending ending)
{
    bool passes = true;
    for (const ts_finding *finding = report->findings;
         finding < report->findings + report->finding_count; finding++)
        if (finding->severity != TS_SEVERITY_NOTE) {
            add_finding(work, finding);
            passes = false;
        }
    bool is_endless = ending == TS_END_BUDGET || ending == TS_END_TIME_OUT;
    if (is_endless || (passes && !report->complete)) {
        begin_reason(work, 0);
        ts_buffer_printf(work->reasons, "%s\n",
                         is_endless ? "it does not finish, or does far more work than it needs to. "
                                      "Look for a loop that never ends."
                         : work->tried->is_hidden ? "it could not be checked"
                                                  : report->shortfall);
    }
    return passes && report->complete;
}

// The reference's run takes no part in explaining a cell: that would tell of its source.
static bool compare(const ts_target *answer, ts_run_ref run, ts_recording *right,
                    ts_checker *checker, ts_error *error)
{
    ts_comparison *comparison =
        ts_compare(&answer->options.expectations, run, (ts_run_ref){right, 0}, error);
    if (!comparison)
        return false;
    for (size_t i = 0; i < comparison->mismatches.count; i++)
        ts_report_mismatch(comparison, &comparison->mismatches.items[i], run,
                           (ts_run_ref[]){run, {0}}, checker);
    if (comparison->shortfall)
        ts_checker_fall_short(checker, (ts_place){"", "", 0}, comparison->shortfall);
    ts_comparison_free(comparison);
    return true;
}

typedef enum verdict { PASSES, FAILS, FAILS_FOR_GOOD } verdict;

static verdict mark_case(marking *work, const ts_answer_key *key, size_t index, const char *path,
                         ts_texts flags)
{
    ts_error error = {0};
    ts_recording *right = key->results.items[index];
    ts_checker *checker = ts_checker_open();
    ts_sink sink = ts_checker_sink(checker);
    ts_target *answer = open_case(key->exercise, work->tried, path, flags, &error);
    ts_run_ref run = {record(answer, &sink, &error), 0};
    verdict result = FAILS_FOR_GOOD;
    if (run.recording && compare(answer, run, right, checker, &error)) {
        ts_ending ending = ts_recording_run(run.recording, 0)->status.ending;
        ts_check_budget(work->tried, run, checker);
        result = add_report(work, ts_checker_report(checker), ending) ? PASSES
                 : ending == TS_END_FINISHED                          ? FAILS
                                                                      : FAILS_FOR_GOOD;
    } else {
        begin_reason(work, 0);
        ts_buffer_printf(work->reasons,
                         "it cannot be launched. Keep the kernel's name and parameters");
        if (!work->tried->is_hidden)
            ts_buffer_printf(work->reasons, " (%.*s)", (int)strcspn(error.message, "\n"),
                             error.message);
        ts_buffer_printf(work->reasons, ".\n");
    }
    ts_error_clear(&error);
    ts_recording_close(run.recording);
    ts_target_close(answer);
    ts_checker_close(checker);
    return result;
}

const ts_exercise_case *ts_mark_answer(const ts_answer_key *key, const char *path,
                                       ts_texts compiler_flags, ts_buffer *reasons)
{
    const ts_exercise_case *failed = NULL;
    marking work = {.reasons = reasons};
    verdict result = PASSES;
    for (size_t i = 0; i < key->results.count && result != FAILS_FOR_GOOD; i++) {
        work.tried = &key->exercise->cases.items[i];
        result = mark_case(&work, key, i, path, compiler_flags);
        failed = failed || result == PASSES ? failed : work.tried;
    }
    return failed;
}

const ts_exercise_case *ts_case_of_run(const ts_target *target, ts_run_ref run)
{
    return target && target->exercise
               ? ts_exercise_case_named(target->exercise,
                                        ts_recording_run(run.recording, run.index)->info.variant)
               : NULL;
}
