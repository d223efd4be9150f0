// From a mismatch to its cause, and to a finding.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job/contents.h"
#include "run/verdicts.h"
#include "run/writes.h"

static const ts_launch *launch_of(ts_run_ref run, uint32_t index)
{
    return &ts_recording_run(run.recording, run.index)->launches[index]->launch;
}

ts_final_cell ts_wrong_cell(const ts_mismatch *mismatch, const ts_compared_side *side,
                            uint64_t cell, ts_run_ref run)
{
    ts_leaf leaf = ts_contents_leaf(side->element, ts_wrong_leaf(mismatch, cell));
    return (ts_final_cell){run, side->allocation, leaf.offset, leaf.type->size};
}

static void set_place(ts_cause *cause, const ts_module *module, ts_location location)
{
    cause->source = location.line ? &module->sources[location.source] : NULL;
    cause->line = location.line;
}

// The last write, or the operation that first made a value that is not finite.
static void follow_value(const ts_final_cell *wrong, ts_cause *cause, ts_buffer *not_finite)
{
    ts_cell cell;
    cause->launch = ts_locate_final_cell(wrong, &cell);
    if (cause->launch == TS_NONE)
        return;
    const ts_launch *launch = launch_of(wrong->run, cause->launch);
    ts_tiles *tiles = ts_tiles_open(wrong->run, cause->launch);
    ts_computation *value = ts_why_cell(tiles, cell, TS_NO_STEP);
    const ts_cell_access *write = &value->result;
    *cause = (ts_cause){cause->launch, write->step, write->block, write->thread};
    set_place(cause, launch->module,
              write->step ? write->location : launch->module->functions[launch->kernel].location);
    for (size_t i = 0; i < value->not_finite_count; i++) {
        const ts_not_finite *made = &value->not_finite[i];
        ts_buffer_printf(not_finite, "%s%s (line %u)", i ? ", after " : "", made->text,
                         made->location.line);
        *cause = (ts_cause){cause->launch, made->step, made->block, made->thread};
        set_place(cause, launch->module, made->location);
    }
    if (!write->step)
        ts_buffer_printf(&cause->text, "no thread wrote it");
    else if (!not_finite->size)
        ts_buffer_printf(&cause->text, "block %u thread %u wrote it last (line %u)", write->block,
                         write->thread, write->location.line);
    ts_computation_free(value);
    ts_tiles_close(tiles);
}

static void take_parting(const ts_parting *parting, ts_run_ref run, ts_cause *cause)
{
    if (parting->line) {
        *cause = (ts_cause){parting->launch, parting->step, parting->block, parting->thread,
                            .text = cause->text};
        const ts_module *module = launch_of(run, parting->launch)->module;
        for (uint32_t i = 0; i < module->source_count; i++)
            if (!strcmp(module->sources[i].path, parting->file))
                set_place(cause, module, (ts_location){.source = i, .line = parting->line});
    }
    if (parting->text.size)
        ts_buffer_clear(&cause->text);
    for (const char *line = ts_buffer_text(&parting->text); *line;) {
        int length = (int)strcspn(line, "\n");
        ts_buffer_printf(&cause->text, "%s%.*s", cause->text.size ? "; " : "",
                         length - (length && line[length - 1] == '.'), line);
        line += length + (line[length] != '\0');
    }
}

static void note_write(void *context, const ts_buffer_write *write)
{
    ts_final_cell *unwritten = context;
    if (unwritten->offset - write->offset < write->size)
        unwritten->size = 0;
}

ts_cause ts_find_cause(const ts_mismatch *mismatch, uint64_t cell, ts_run_ref run,
                       ts_run_ref reference)
{
    ts_cause cause = {.launch = TS_NONE};
    ts_buffer not_finite = {0};
    ts_final_cell wrong = ts_wrong_cell(mismatch, &mismatch->actual, cell, run);
    follow_value(&wrong, &cause, &not_finite);
    if (cause.launch != TS_NONE && mismatch->is_from_reference && reference.recording) {
        ts_final_cell right = ts_wrong_cell(mismatch, &mismatch->expected, cell, reference);
        bool was_written = cause.step;
        ts_parting parting = ts_find_parting(&wrong, &right);
        take_parting(&parting, run, &cause);
        free(parting.text.data);
        ts_play_writes(reference, (ts_write_filter){right.allocation, note_write, &right});
        cause.reference_left_it = was_written && right.size;
    }
    if (not_finite.size)
        ts_buffer_printf(&cause.text, "%s%s", cause.text.size ? "; " : "", not_finite.data);
    free(not_finite.data);
    return cause;
}

static void infer_columns(ts_mismatch *mismatch, ts_run_ref run)
{
    ts_cell cell;
    ts_final_cell wrong = ts_wrong_cell(mismatch, &mismatch->actual, mismatch->example, run);
    uint32_t launch = mismatch->columns ? TS_NONE : ts_locate_final_cell(&wrong, &cell);
    if (launch == TS_NONE)
        return;
    ts_tiles *tiles = ts_tiles_open(run, launch);
    const ts_matrix *matrix = ts_matrix_of(tiles, cell.region);
    if (matrix->rows > 1 && matrix->count == mismatch->count && !(matrix->count % matrix->pitch))
        mismatch->columns = matrix->pitch;
    ts_tiles_close(tiles);
}

// Of what the first block writes, in the last launch in which it writes the buffer.
typedef struct first_tile {
    uint64_t cell_size, columns;
    uint32_t launch;
    uint64_t sizes[2];
} first_tile;

static void widen_tile(void *context, const ts_buffer_write *write)
{
    first_tile *tile = context;
    if (write->block)
        return;
    if (write->launch != tile->launch)
        *tile = (first_tile){tile->cell_size, tile->columns, write->launch};
    uint64_t cell = (write->offset + write->size - 1) / tile->cell_size;
    tile->sizes[0] = TS_MAX(tile->sizes[0], cell / tile->columns + 1);
    tile->sizes[1] = TS_MAX(tile->sizes[1], cell % tile->columns + 1);
}

// Returns whether rounding may be the cause.
static bool describe(ts_mismatch *mismatch, ts_run_ref run, ts_arena *arena)
{
    if (mismatch->columns && mismatch->count % mismatch->columns)
        mismatch->columns = 0;
    uint64_t columns = mismatch->columns ? mismatch->columns : mismatch->count;
    first_tile tile = {mismatch->actual.element->size, columns};
    ts_play_writes(run, (ts_write_filter){mismatch->actual.allocation, widen_tile, &tile});
    ts_buffer text = {0};
    if (mismatch->wrong_count == 1)
        ts_mismatch_cell_name(mismatch, mismatch->example, &text);
    else
        ts_describe_pattern(mismatch->verdicts, mismatch->count / columns, columns, tile.sizes,
                            &text);
    mismatch->pattern = ts_arena_copy(arena, text.data, text.size);
    ts_buffer_clear(&text);
    bool is_near = ts_describe_values(mismatch, &text);
    mismatch->values = ts_arena_copy(arena, text.data, text.size);
    free(text.data);
    return is_near;
}

static void add_party(ts_finding *finding, const ts_cause *cause, ts_run_ref run,
                      ts_checker *checker)
{
    ts_timeline *timeline = ts_timeline_open(run.recording, run.index, cause->launch);
    const ts_launch *launch = launch_of(run, cause->launch);
    ts_event event;
    if (cause->step && ts_timeline_event(timeline, cause->step, &event) && event.site != TS_NONE) {
        bool is_access = 1U << event.kind & ACCESS_KINDS && event.region < launch->region_count &&
                         event.mask >> cause->thread % TS_WARP_SIZE & 1;
        finding->parties[finding->party_count++] = (ts_party){
            .step = cause->step,
            .kind = event.kind,
            .block = cause->block,
            .thread = cause->thread,
            .site = event.site,
            .origin = event.origin,
            .region = is_access ? event.region : TS_NONE,
            .offset = is_access ? ts_lane_offset(&event.offsets, cause->thread % TS_WARP_SIZE) : 0,
            .size = launch->module->sites[event.site].width,
            .place = finding->locations[0],
            .call = {"", "", 0},
            .label = ts_checker_words(checker, "block %u thread %u works towards %s", cause->block,
                                      cause->thread, finding->cell)};
    }
    ts_timeline_close(timeline);
}

static const char *remedy_for(const ts_mismatch *mismatch, const ts_cause *cause, bool is_near)
{
    if (cause->reference_left_it)
        return "If the reference needs a launch of its own shape, give --reference-grid and "
               "--reference-block.";
    if (is_near)
        return "If that is only rounding, allow it with --rtol or --atol.";
    return mismatch->is_from_reference || !cause->step
               ? ""
               : "`tilestep why` lists a cell's inputs, and --reference names the line at which "
                 "they part from a right kernel's.";
}

static void word_finding(ts_finding *finding, const ts_mismatch *mismatch, const ts_cause *cause,
                         ts_checker *checker)
{
    ts_buffer text = {0};
    ts_mismatch_cell_name(mismatch, mismatch->example, &text);
    finding->cell = ts_checker_words(checker, "%s", text.data);
    ts_buffer_clear(&text);
    ts_mismatch_cell_text(mismatch, mismatch->example, &text);
    finding->reason = ts_checker_words(checker, "%s%s%s.", text.data, cause->text.size ? ": " : "",
                                       ts_buffer_text(&cause->text));
    finding->message = ts_checker_words(
        checker, "%s differs from %s in %" PRIu64 " of %" PRIu64 " cells: %s%s%s", mismatch->name,
        mismatch->is_from_reference ? "the reference" : "what is expected", mismatch->wrong_count,
        mismatch->compared_count, mismatch->pattern, *mismatch->values ? "; " : "",
        mismatch->values);
    free(text.data);
}

void ts_report_mismatch(ts_comparison *comparison, ts_mismatch *mismatch, ts_run_ref run,
                        const ts_run_ref detailed[2], ts_checker *checker)
{
    ts_cause cause = {.launch = TS_NONE};
    if (detailed[0].recording) {
        infer_columns(mismatch, detailed[0]);
        cause = ts_find_cause(mismatch, mismatch->example, detailed[0], detailed[1]);
    }
    bool is_near = describe(mismatch, run, &comparison->arena);
    ts_place place = {"", "", 0};
    if (cause.source) {
        size_t length;
        const char *line = ts_source_line(cause.source, cause.line, &length);
        place = (ts_place){cause.source->path, ts_arena_copy(&comparison->arena, line, length),
                           cause.line};
    }
    ts_finding *finding = ts_checker_add(checker, TS_FINDING_WRONG_RESULT, TS_SEVERITY_ERROR, place,
                                         mismatch->wrong_count);
    if (finding) {
        word_finding(finding, mismatch, &cause, checker);
        mismatch->finding_cell = finding->cell;
        finding->remedy = comparison->has_fixed_terms ? "" : remedy_for(mismatch, &cause, is_near);
        finding->launch = cause.launch;
    }
    if (finding && cause.launch != TS_NONE) {
        const ts_launch *launch = launch_of(detailed[0], cause.launch);
        finding->kernel =
            ts_checker_words(checker, "%s", launch->module->functions[launch->kernel].source_name);
        add_party(finding, &cause, detailed[0], checker);
    }
    free(cause.text.data);
}
