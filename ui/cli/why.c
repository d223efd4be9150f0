// `tilestep why`: says what a cell's last value was computed from.
#include <inttypes.h>
#include <stdlib.h>

#include "cli/tiles_run.h"
#include "tiles/why.h"
#include "types/value_json.h"

enum { BOXES_SHOWN = 4, FOLDS_AT_EACH_END = 8, TERMS_ALWAYS_SHOWN = 16, LARGEST_CELL = 4096 };

// A cell as one launch left it.
typedef struct answer {
    ts_run_ref run;
    const char *name; // as it was asked for
    const ts_type *type;
    uint8_t value[LARGEST_CELL];
    bool is_known; // else nobody ever wrote it
    ts_tiles *tiles;
    const ts_launch *launch;
    ts_computation *computation; // NULL if no launch wrote it
} answer;

// Where a NaN or an infinity came from, through as many launches as it takes.
typedef void cause_writer(ts_buffer *out, const ts_launch *launch, const ts_not_finite *cause);

static void add_causes(const answer *self, cause_writer *write, ts_buffer *out)
{
    ts_tiles *tiles = self->tiles;
    ts_computation *found = self->computation;
    while (found) {
        const ts_launch *launch = ts_tiles_launch(tiles);
        uint32_t earlier = TS_NONE;
        ts_cell cell;
        for (const ts_not_finite *cause = found->not_finite;
             cause < found->not_finite + found->not_finite_count; cause++) {
            write(out, launch, cause);
            cell = cause->cell;
            earlier = cause->is_input
                          ? ts_launch_that_wrote(self->run, launch->index, launch->index, &cell)
                          : TS_NONE;
        }
        if (tiles != self->tiles) {
            ts_computation_free(found);
            ts_tiles_close(tiles);
        }
        tiles = earlier == TS_NONE ? NULL : ts_tiles_open(self->run, earlier);
        found = tiles ? ts_why_cell(tiles, cell, TS_NO_STEP) : NULL;
    }
}

// The launch that wrote the first of some inputs, or TS_NONE.
static uint32_t writer_of(const answer *self, const ts_inputs *inputs, ts_cell *cell)
{
    uint64_t size = ts_matrix_of(self->tiles, inputs->region)->element->size;
    *cell = (ts_cell){inputs->region, 0, inputs->elements[0] * size, size};
    return ts_launch_that_wrote(self->run, self->launch->index, self->launch->index, cell);
}

static void add_json_place(ts_buffer *json, const ts_launch *launch, uint32_t block,
                           uint32_t thread, ts_location location)
{
    ts_json_number(json, "launch", launch->index);
    ts_json_number(json, "block", block);
    ts_json_number(json, "thread", thread);
    ts_json_text(json, "file", ts_location_file(launch->module, location));
    ts_json_number(json, "line", location.line);
}

static void add_json_cause(ts_buffer *json, const ts_launch *launch, const ts_not_finite *cause)
{
    ts_json_open(json, NULL, '{');
    add_json_place(json, launch, cause->block, cause->thread, cause->location);
    ts_json_text(json, "text", cause->text);
    ts_json_close(json, '}');
}

static void add_json_value(const answer *self, ts_buffer *json)
{
    uint64_t count = ts_leaf_count(self->type);
    bool is_scalar = self->type->kind < TS_TYPE_ARRAY;
    if (!self->is_known) {
        ts_json_null(json, "value");
        return;
    }
    if (!is_scalar)
        ts_json_open(json, "value", '[');
    for (uint64_t i = 0; i < count; i++) {
        ts_leaf leaf = ts_leaf_by_index(self->type, i, NULL);
        ts_json_value(json, is_scalar ? "value" : NULL, leaf.type, self->value + leaf.offset);
    }
    if (!is_scalar)
        ts_json_close(json, ']');
}

static void add_json(const answer *self, ts_buffer *json)
{
    const ts_computation *found = self->computation;
    ts_json_open(json, NULL, '{');
    ts_json_text(json, "cell", self->name);
    add_json_value(self, json);
    ts_json_open(json, "inputs", '{');
    for (size_t i = 0; found && i < found->input_count; i++) {
        ts_json_key(json, self->launch->regions[found->inputs[i].region].name);
        ts_json_open(json, NULL, '[');
        for (size_t k = 0; k < found->inputs[i].count; k++)
            ts_json_number(json, NULL, found->inputs[i].elements[k]);
        ts_json_close(json, ']');
    }
    ts_json_close(json, '}');
    if (found && found->result.step)
        add_json_place(json, self->launch, found->result.block, found->result.thread,
                       found->result.location);
    ts_json_open(json, "not_finite", '[');
    add_causes(self, add_json_cause, json);
    ts_json_close(json, ']');
    ts_json_bool(json, "complete", !found || !found->doubt);
    cli_add_run(json, ts_recording_run(self->run.recording, self->run.index));
    ts_json_close(json, '}');
}

static void add_place(ts_buffer *text, const ts_launch *launch, uint32_t block, uint32_t thread,
                      ts_location location)
{
    ts_buffer_printf(text,
                     "%s:%" PRIu32 ", thread %" PRIu32 " of block %" PRIu32 " in launch %" PRIu32
                     " (%s)\n",
                     ts_location_file(launch->module, location), location.line, thread, block,
                     launch->index + 1, launch->module->functions[launch->kernel].source_name);
}

static void add_cause(ts_buffer *text, const ts_launch *launch, const ts_not_finite *cause)
{
    ts_buffer_printf(text, "  %s\n    at ", cause->text);
    add_place(text, launch, cause->block, cause->thread, cause->location);
}

static void add_inputs(const answer *self, ts_buffer *text)
{
    const ts_computation *found = self->computation;
    ts_buffer_printf(text, "%s\n",
                     found->input_count ? "inputs:" : "no value from memory flowed into it");
    for (const ts_inputs *inputs = found->inputs; inputs < found->inputs + found->input_count;
         inputs++) {
        ts_buffer_printf(text, "  ");
        ts_inputs_text(self->tiles, inputs, BOXES_SHOWN, text);
        ts_cell cell;
        uint32_t writer = writer_of(self, inputs, &cell);
        if (writer != TS_NONE) {
            const ts_launch *earlier =
                &ts_recording_run(self->run.recording, self->run.index)->launches[writer]->launch;
            ts_buffer_printf(
                text, ", from an earlier launch: --launch %" PRIu32 " --cell '%s[%" PRIu64 "]'",
                writer + 1, earlier->regions[cell.region].name, inputs->elements[0]);
        }
        ts_buffer_printf(text, "\n");
    }
}

static void add_folds(const answer *self, bool shows_all, ts_buffer *text)
{
    const ts_computation *found = self->computation;
    shows_all |= found->term_count <= TERMS_ALWAYS_SHOWN;
    if (found->term_count)
        ts_buffer_printf(text, "%zu term%s%s:\n", found->term_count,
                         found->term_count == 1 ? "" : "s",
                         shows_all ? "" : ", which --terms lists");
    for (size_t i = 0; i < found->fold_count; i++) {
        if (!shows_all && i == FOLDS_AT_EACH_END && found->fold_count > 2 * FOLDS_AT_EACH_END + 1) {
            ts_buffer_printf(text, "  ... %zu more\n",
                             found->fold_count - 2 * (size_t)FOLDS_AT_EACH_END);
            i = found->fold_count - FOLDS_AT_EACH_END;
        }
        const ts_fold *fold = &found->folds[i];
        ts_buffer line = {0};
        ts_line_text(self->launch, fold->location, &line);
        ts_buffer_printf(text, "  block %" PRIu32 " phase %-3" PRIu32 " %-9s ", fold->block,
                         fold->phase + 1, line.data);
        free(line.data);
        if (fold->term_count == 1 && fold->terms->read_count <= 2)
            ts_term_text(self->tiles, fold->terms, text);
        else
            ts_fold_text(self->tiles, fold, text);
        ts_buffer_printf(text, "\n");
        for (size_t k = 0; shows_all && (fold->term_count > 1 || fold->terms->read_count > 2) &&
                           k < fold->term_count;
             k++) {
            ts_buffer_printf(text, "    thread %" PRIu32 " ", fold->terms[k].thread);
            ts_term_text(self->tiles, &fold->terms[k], text);
            ts_buffer_printf(text, "\n");
        }
    }
}

static void add_text(const answer *self, bool shows_all, ts_buffer *text)
{
    const ts_computation *found = self->computation;
    ts_buffer_printf(text, "%s%s", self->name, self->is_known ? " = " : " was never written");
    if (self->is_known)
        ts_value_text(self->type, self->value, false, text);
    if (ts_recording_run(self->run.recording, self->run.index)->status.ending != TS_END_FINISHED)
        ts_buffer_printf(text, ", as far as the run is known");
    else if (self->is_known && !found)
        ts_buffer_printf(text, ", and no kernel wrote it");
    ts_buffer_printf(text, "\n");
    if (!found || !found->result.step)
        return;
    ts_buffer_printf(text, "written at ");
    add_place(text, self->launch, found->result.block, found->result.thread,
              found->result.location);
    if (found->not_finite_count)
        ts_buffer_printf(text, "not finite, because:\n");
    add_causes(self, add_cause, text);
    add_inputs(self, text);
    add_folds(self, shows_all, text);
}

static void read_value(answer *self, uint32_t launch, ts_cell cell)
{
    bool written[LARGEST_CELL];
    ts_timeline *timeline = ts_timeline_open(self->run.recording, self->run.index, launch);
    ts_timeline_seek(timeline, TS_NO_STEP);
    ts_timeline_read(timeline, cell.region, 0, cell.offset, cell.size, self->value, written);
    ts_timeline_close(timeline);
    for (uint64_t i = 0; i < cell.size; i++)
        self->is_known |= written[i];
}

static bool find_answer(answer *self, const ts_target_options *options, ts_error *error)
{
    ts_cell cell;
    uint32_t named_in = ts_cell_named(self->run, self->name, &cell, &self->type, error);
    if (named_in == TS_NONE)
        return false;
    if (cell.size > LARGEST_CELL)
        return ts_fail(error, "a %s has over %d bytes; name one of its fields", self->type->name,
                       LARGEST_CELL);
    uint32_t end = options->launches.count
                       ? named_in + 1
                       : ts_recording_run(self->run.recording, self->run.index)->launch_count;
    ts_cell there = cell;
    uint32_t writer = ts_last_writer(self->run, end, named_in, &there);
    read_value(self, writer == TS_NONE ? named_in : writer, there);
    if (writer == TS_NONE)
        return true;
    self->tiles = ts_tiles_open(self->run, writer);
    self->launch = ts_tiles_launch(self->tiles);
    self->computation = ts_why_cell(self->tiles, there, TS_NO_STEP);
    return true;
}

static int run_why(const cli_arguments *arguments, ts_error *error)
{
    answer found = {.name = cli_value(arguments, "cell")};
    if (!found.name) {
        ts_error_set(error, "why needs a cell, such as --cell 'c[17]' or --cell 'c[3][5]'");
        return EXIT_TROUBLE;
    }
    ts_target_options options = arguments->target;
    options.command = "why";
    ts_run run;
    if (!cli_record_run(arguments->operands.items[0], &options, found.name, &run, error))
        return EXIT_TROUBLE;
    found.run = (ts_run_ref){run.recording, 0};
    bool has_finished = cli_tell_of_run(&run), is_whole = find_answer(&found, &options, error);
    ts_buffer out = {0};
    if (is_whole && cli_value(arguments, "json")) {
        add_json(&found, &out);
        ts_json_print(&out, stdout);
    } else if (is_whole) {
        add_text(&found, cli_value(arguments, "terms"), &out);
        cli_put_text(out.data, stdout);
    }
    if (found.computation && found.computation->doubt)
        is_whole = ts_fail(error, "this may not be all: %s", found.computation->doubt);
    free(out.data);
    ts_computation_free(found.computation);
    ts_tiles_close(found.tiles);
    ts_recording_close(run.recording);
    return is_whole && has_finished ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const cli_option options[] = {
    {"cell", 0, "CELL", "a global buffer's element: 'c[17]', 'c[3][5]' or 'p[4].x'"},
    {"terms", 0, NULL, "list every term, with the values that it read"},
    {"json", 0, NULL, "print the cell's value and inputs as JSON"},
    {0},
};

const cli_command why_command = {
    .name = "why",
    .operands = "TARGET --cell CELL",
    .summary = "say what a cell was computed from",
    .details =
        "It follows the cell's last value back through registers, shared memory, shuffles and\n"
        "atomics to what global memory held before that launch. Indices and conditions are no\n"
        "inputs. With --launch it is the value that the chosen launches left.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_why,
};
