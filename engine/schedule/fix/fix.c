#include "schedule/fix/fix.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "schedule/fix/candidates.h"

enum {
    MOST_TRIES = 16,   // for one finding: each takes a compilation
    SPARE_SECONDS = 2, // before a change that may have made a launch endless is given up
};

typedef struct trials {
    ts_target *target;
    const volatile sig_atomic_t *cancel;
    ts_source_lines source;
    const char *name; // of the file, with no folder
    char *folder, *copy;
    double max_seconds; // of a trial's launch
    ts_edits kept;
    ts_checker *latest;       // with those; NULL while there are none
    const ts_report *current; // its report, or else the file's own
    const ts_report *original;
} trials;

static bool is_cancelled(const trials *state)
{
    return state->cancel && *state->cancel;
}

static const char *without_folder(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static ts_checker *check(ts_target *target, const volatile sig_atomic_t *cancel, ts_error *error)
{
    ts_checker *checker = ts_checker_open();
    ts_sink sink = ts_checker_sink(checker);
    ts_run_spec spec = ts_run_spec_of(target, cancel);
    spec.sink = &sink;
    spec.filter = TS_FILTER_LARGE;
    spec.on = TS_ON_SIM; // a change may make a kernel hang
    if (ts_make_run(&spec, &(ts_run){0}, error))
        return checker;
    ts_checker_close(checker);
    return NULL;
}

// NULL if the changed source does not compile.
static ts_checker *check_copy(const trials *state, const ts_edits *edits)
{
    ts_error error = {0};
    ts_buffer text = {0};
    ts_edited_text(&state->source, edits, &text);
    ts_target_options options = state->target->options;
    options.max_seconds = state->max_seconds;
    const char *path = state->target->source;
    char *include = ts_format("-I%.*s.", (int)(state->name - path), path);
    const char **flags = ts_alloc(options.compiler_flags.count + 1, sizeof *flags);
    flags[0] = include;
    for (size_t i = 0; i < options.compiler_flags.count; i++)
        flags[i + 1] = options.compiler_flags.items[i];
    options.compiler_flags = (ts_texts){flags, options.compiler_flags.count + 1};
    ts_target *copy = ts_write_file(state->copy, text.data, text.size, &error)
                          ? ts_target_open(state->copy, &options, &error)
                          : NULL;
    ts_checker *checker = copy ? check(copy, state->cancel, &error) : NULL;
    ts_target_close(copy);
    ts_error_clear(&error);
    free(flags);
    free(include);
    free(text.data);
    return checker;
}

static bool counts(const ts_finding *finding)
{
    return finding->severity > TS_SEVERITY_NOTE && !finding->accepted;
}

static bool has_line(const ts_finding *finding, const ts_place *place)
{
    for (uint32_t i = 0; i < finding->location_count; i++)
        if (finding->locations[i].line == place->line &&
            !strcmp(without_folder(finding->locations[i].file), without_folder(place->file)))
            return true;
    return false;
}

// Whether a report has a finding of this kind on any of its lines, or else on all of them.
static bool is_in(const ts_report *report, const ts_finding *finding, bool needs_all)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const ts_finding *other = &report->findings[i];
        uint32_t shared = 0;
        for (uint32_t k = 0; k < finding->location_count; k++)
            shared += has_line(other, &finding->locations[k]);
        if (counts(other) && other->kind == finding->kind &&
            (shared == finding->location_count || (shared && !needs_all)))
            return true;
    }
    return false;
}

static bool have_same_example(const ts_finding *a, const ts_finding *b)
{
    ts_finding examples[] = {*a, *b};
    bool same = a->kind == b->kind;
    for (int i = 0; i < 2; i++)
        examples[i].location_count = examples[i].example_location_count;
    for (int i = 0; i < 2; i++)
        for (uint32_t k = 0; k < examples[i].location_count; k++)
            same &= has_line(&examples[!i], &examples[i].locations[k]);
    return same;
}

// A finding on its lines counts as it, unless that is another which the file had all along.
static bool remains(const ts_report *report, const ts_report *original, const ts_finding *aim)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const ts_finding *left = &report->findings[i];
        bool is_aim =
            is_in(&(ts_report){.findings = &report->findings[i], .finding_count = 1}, aim, false);
        for (size_t k = 0; k < original->finding_count && !have_same_example(left, aim); k++)
            is_aim &=
                !counts(&original->findings[k]) || !have_same_example(left, &original->findings[k]);
        if (is_aim)
            return true;
    }
    return false;
}

static bool is_improvement(const trials *state, const ts_report *after, const ts_finding *aim)
{
    const ts_report *before = state->current;
    bool improves = after->complete && !remains(after, state->original, aim);
    for (size_t i = 0; improves && i < after->finding_count; i++)
        improves = !counts(&after->findings[i]) || is_in(before, &after->findings[i], true);
    return improves;
}

static bool try_candidate(trials *state, const ts_finding *finding, const ts_candidate_fix *fix)
{
    for (uint32_t i = 0; i < fix->count; i++)
        TS_PUSH(state->kept, fix->edits[i]);
    ts_checker *checker = check_copy(state, &state->kept);
    const ts_report *report = checker ? ts_checker_report(checker) : NULL;
    if (!report || !is_improvement(state, report, finding)) {
        state->kept.count -= fix->count;
        ts_checker_close(checker);
        return false;
    }
    ts_checker_close(state->latest);
    state->latest = checker;
    state->current = report;
    return true;
}

static void drop_needless_edits(trials *state, const ts_finding *finding, size_t first)
{
    for (size_t i = state->kept.count; i-- > first && !is_cancelled(state);) {
        ts_edit *edits = state->kept.items, dropped = edits[i];
        if (!dropped.is_optional)
            continue;
        const size_t after = --state->kept.count - i;
        memmove(edits + i, edits + i + 1, after * sizeof *edits);
        if (try_candidate(state, finding, &(ts_candidate_fix){0}))
            continue;
        memmove(edits + i + 1, edits + i, after * sizeof *edits);
        edits[i] = dropped;
        state->kept.count++;
    }
}

static ts_fix_attempt attempt(trials *state, const ts_finding *finding)
{
    ts_fix_attempt made = {finding};
    if (!remains(state->current, state->original, finding)) {
        made.remedy = "an earlier change";
        return made;
    }
    const char *file = "";
    for (uint32_t i = 0; i < finding->location_count; i++)
        if (!strcmp(without_folder(finding->locations[i].file), state->name))
            file = finding->locations[i].file;
    ts_candidate_fixes fixes = ts_fixes_to_try(&state->source, file, finding);
    while (!made.remedy && made.tried < TS_MIN(fixes.count, (size_t)MOST_TRIES) &&
           !is_cancelled(state)) {
        const ts_candidate_fix *fix = &fixes.items[made.tried++];
        made.remedy = try_candidate(state, finding, fix) ? fix->name : NULL;
        if (made.remedy)
            drop_needless_edits(state, finding, state->kept.count - fix->count);
    }
    free(fixes.items);
    return made;
}

static bool begin_trials(trials *state, ts_error *error)
{
    const ts_target *target = state->target;
    if (target->scenario || !target->source || !ts_has_suffix(target->source, ".cu"))
        return ts_fail(error, "a fix can be tried only on a .cu file");
    ts_buffer text = {0};
    if (ts_read_file(target->source, TS_MAX_SOURCE_BYTES, &text, error))
        ts_split_lines(ts_buffer_text(&text), &state->source);
    free(text.data);
    if (error->message)
        return false;
    state->name = without_folder(target->source);
    state->folder = ts_format("%s/tilestep-XXXXXX", ts_temporary_folder());
    if (!mkdtemp(state->folder))
        return ts_fail(error, "cannot make a folder in %s: %s", ts_temporary_folder(),
                       strerror(errno));
    state->copy = ts_format("%s/%s", state->folder, state->name);
    return true;
}

bool ts_find_fix(ts_target *target, const volatile sig_atomic_t *cancel, ts_fix *fix,
                 ts_error *error)
{
    *fix = (ts_fix){0};
    trials state = {target, cancel};
    const double started = ts_seconds();
    if (begin_trials(&state, error) && (fix->checker = check(target, cancel, error))) {
        state.max_seconds = SPARE_SECONDS + 2 * (ts_seconds() - started);
        const ts_report *report = state.current = state.original = ts_checker_report(fix->checker);
        for (size_t i = 0; i < report->finding_count; i++)
            if (counts(&report->findings[i]))
                TS_PUSH(fix->attempts, attempt(&state, &report->findings[i]));
        for (size_t i = 0; i < fix->attempts.count; i++) {
            ts_fix_attempt *made = &fix->attempts.items[i];
            if (!made->remedy && !remains(state.current, report, made->finding))
                made->remedy = "a later change";
        }
        if (!fix->attempts.count && !report->complete)
            ts_error_set(error, "the check is incomplete. %s", report->shortfall);
        ts_edits_as_patch(&state.source, &state.kept, target->source, &fix->patch);
    }
    if (state.copy) {
        unlink(state.copy);
        rmdir(state.folder);
    }
    free(state.copy);
    free(state.folder);
    free(state.kept.items);
    ts_checker_close(state.latest);
    ts_source_lines_free(&state.source);
    return !error->message;
}

void ts_fix_free(ts_fix *fix)
{
    free(fix->attempts.items);
    free(fix->patch.data);
    ts_checker_close(fix->checker);
    *fix = (ts_fix){0};
}
