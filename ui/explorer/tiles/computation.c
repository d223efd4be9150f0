#include "explorer/tiles/computation.h"

#include <string.h>

typedef struct question {
    uint64_t step, offset;
    uint32_t revision, region, block, thread;
} question;

typedef struct answer {
    question asked;
    ts_computation *found;
} answer;

static void forget(explorer *app)
{
    answer *kept = feature_state(app, &computation_feature);
    ts_computation_free(kept->found);
    kept->found = NULL;
}

static ts_computation *compute(explorer *app)
{
    memory_cell selected;
    if (!selected_cell(app, &selected))
        return ts_why_step(tiles_of(app), app->view.step, app->view.thread);
    ts_cell cell = {selected.region, selected.block, selected.offset, selected.size};
    ts_computation *found = ts_why_cell(tiles_of(app), cell, app->view.step);
    if (found->result.step)
        return found;
    ts_computation_free(found);
    return ts_why_cell(tiles_of(app), cell, TS_NO_STEP);
}

const ts_computation *computation_of(explorer *app)
{
    answer *kept = feature_state(app, &computation_feature);
    if (!tiles_of(app))
        return NULL;
    const view_state *view = &app->view;
    bool has_cell = view->region != TS_NONE;
    bool is_global = has_cell && app->launch->regions[view->region].space != TS_SPACE_SHARED;
    question asked = {view->step,
                      view->offset,
                      arrays_revision(app),
                      view->region,
                      is_global ? 0 : view->block,
                      has_cell ? 0 : view->thread};
    if (!kept->found || memcmp(&kept->asked, &asked, sizeof asked) != 0) {
        forget(app);
        *kept = (answer){asked, compute(app)};
    }
    return kept->found;
}

static const ts_fold *open_fold(explorer *app)
{
    const ts_computation *all = computation_of(app);
    uint32_t index = app->view.open_fold;
    return index < all->fold_count && all->folds[index].term_count > 1 ? &all->folds[index] : NULL;
}

static size_t rows_before_folds(explorer *app)
{
    const ts_computation *all = computation_of(app);
    return 1 + all->not_finite_count + all->input_count;
}

size_t computation_rows(explorer *app)
{
    if (!computation_of(app))
        return 0;
    const ts_fold *open = open_fold(app);
    return rows_before_folds(app) + computation_of(app)->fold_count + (open ? open->term_count : 0);
}

size_t row_of_fold(explorer *app, const ts_fold *fold)
{
    const ts_fold *open = open_fold(app);
    return rows_before_folds(app) + (size_t)(fold - computation_of(app)->folds) +
           (open && open < fold ? open->term_count : 0);
}

static computation_row row_of_terms(const ts_fold *fold, const ts_term *terms, size_t count)
{
    const ts_term *last = &terms[count - 1];
    return (computation_row){count > 1 ? ROW_FOLD : ROW_TERM,
                             .fold = fold,
                             .terms = terms,
                             .term_count = count,
                             .step = last->step,
                             .block = last->block,
                             .thread = last->thread,
                             .location = last->location};
}

computation_row computation_row_at(explorer *app, size_t index)
{
    const ts_computation *all = computation_of(app);
    const ts_cell_access *result = &all->result;
    index = TS_MIN(index, computation_rows(app) - 1);
    if (!index--)
        return (computation_row){ROW_RESULT, .step = result->step, .block = result->block,
                                 .thread = result->thread, .location = result->location};
    if (index < all->not_finite_count) {
        const ts_not_finite *made = &all->not_finite[index];
        return (computation_row){ROW_NOT_FINITE,         made,
                                 .step = made->step,     .block = made->block,
                                 .thread = made->thread, .location = made->location};
    }
    index -= all->not_finite_count;
    if (index < all->input_count)
        return (computation_row){ROW_INPUTS, .inputs = &all->inputs[index]};
    index -= all->input_count;
    const ts_fold *open = open_fold(app);
    if (open && index > app->view.open_fold) {
        size_t term = index - app->view.open_fold - 1;
        if (term < open->term_count)
            return row_of_terms(open, &open->terms[term], 1);
        index -= open->term_count;
    }
    return row_of_terms(&all->folds[index], all->folds[index].terms, all->folds[index].term_count);
}

size_t operand_count(const computation_row *row)
{
    size_t count = row->inputs ? row->inputs->count : row->not_finite && row->not_finite->is_input;
    for (size_t i = 0; i < row->term_count; i++)
        count += row->terms[i].read_count;
    return count;
}

operand operand_at(explorer *app, const computation_row *row, size_t index)
{
    if (row->inputs && index < row->inputs->count) {
        uint64_t size = ts_matrix_of(tiles_of(app), row->inputs->region)->element->size;
        return (operand){{row->inputs->region, 0, row->inputs->elements[index] * size, size}};
    }
    if (row->not_finite && row->not_finite->is_input)
        return (operand){row->not_finite->cell};
    for (size_t i = 0; i < row->term_count; index -= row->terms[i++].read_count)
        if (index < row->terms[i].read_count) {
            const ts_read *read = &row->terms[i].reads[index];
            return read->is_input ? (operand){read->source.cell}
                                  : (operand){read->load.cell, read->load.step};
        }
    return (operand){.cell.region = TS_NONE};
}

const feature computation_feature = {
    .state_size = sizeof(answer), .close = forget, .run_changed = forget};
