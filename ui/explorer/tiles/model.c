// What the tile view works out once for a launch or a block, and keeps from frame to frame.
#include <stdlib.h>

#include "explorer/features/findings.h"
#include "explorer/tiles/tile_view.h"

static void forget(explorer *app)
{
    tile_model *model = feature_state(app, &tile_model_feature);
    for (size_t i = 0; i < model->array_count; i++) {
        free(model->ownerships[i].unwritten.items);
        free(model->ownerships[i].contested.items);
        free(model->ownerships[i].rewritten.items);
        free(model->ownerships[i].wrong.items);
    }
    free_patches(&model->patches);
    free(model->globals.items);
    free(model->shareds.items);
    free(model->ownerships);
    free(model->strides);
    *model = (tile_model){.block = TS_NONE, .accumulator = TS_NONE};
}

static bool has_patch(const tile_model *model, const shown_array *array)
{
    for (size_t i = 0; i < model->patches.count; i++)
        if (model->patches.items[i].shared == array || model->patches.items[i].global == array)
            return true;
    return false;
}

static void list_matrices(explorer *app, tile_model *model)
{
    const shown_arrays *all = arrays_of(app);
    size_t tiles = 0;
    model->globals.count = model->shareds.count = 0;
    for (size_t i = 0; i < all->count; i++) {
        matrix each = matrix_of(&all->items[i]);
        if (!each.count)
            continue;
        if (!matrix_is_shared(&each)) {
            const ts_matrix *use = ts_matrix_of(tiles_of(app), each.array->region);
            if (use->is_read || use->is_written || has_patch(model, each.array) ||
                mismatch_in(app, each.array->region))
                TS_PUSH(model->globals, each);
            continue;
        }
        TS_PUSH(model->shareds, each);
        if (!has_patch(model, each.array))
            continue;
        for (size_t j = model->shareds.count - 1; j > tiles; j--)
            model->shareds.items[j] = model->shareds.items[j - 1];
        model->shareds.items[tiles++] = each;
    }
}

const tile_model *model_of(explorer *app)
{
    tile_model *model = feature_state(app, &tile_model_feature);
    if (model->revision != arrays_revision(app)) {
        forget(app);
        model->revision = arrays_revision(app);
        model->array_count = arrays_of(app)->count;
        model->ownerships = ts_alloc(model->array_count + 1, sizeof *model->ownerships);
        model->strides = ts_alloc(model->array_count + 1, sizeof *model->strides);
    }
    bool is_compared = run_comparison(app);
    if ((model->block != app->view.block || model->is_compared != is_compared) && tiles_of(app)) {
        model->is_compared = is_compared;
        model->block = app->view.block;
        free_patches(&model->patches);
        model->patches = find_patches(app);
        list_matrices(app, model);
        model->accumulator = stored_variable(app->module, model->patches.store_site);
    }
    return model;
}

stride *stride_in(explorer *app, const matrix *of)
{
    return &model_of(app)->strides[of->array - arrays_of(app)->items];
}

static void find_ownership(explorer *app, const matrix *of, ownership *found)
{
    const ts_matrix *whole = ts_matrix_of(tiles_of(app), of->array->region);
    span_list unwritten = {0}, contested = {0}, rewritten = {0};
    found->is_known = true;
    found->owners = ts_owners(tiles_of(app), of->array->region);
    for (uint64_t i = 0; found->owners && i < of->count; i++) {
        uint64_t element = TS_MIN(element_offset(of, i) / whole->element->size, whole->count - 1);
        ts_owner owner = found->owners[element];
        if (!owner.step) {
            add_span(&unwritten, i, i + 1);
            found->unwritten_count++;
        } else if (owner.is_contested && !owner.is_atomic) {
            add_span(&contested, i, i + 1);
            found->contested_count++;
        } else if (owner.is_rewritten || owner.is_contested) {
            add_span(&rewritten, i, i + 1);
            found->rewritten_count++;
        }
    }
    found->unwritten = boxes_of(&unwritten, of->pitch);
    found->contested = boxes_of(&contested, of->pitch);
    found->rewritten = boxes_of(&rewritten, of->pitch);
}

const ownership *ownership_of(explorer *app, const matrix *of)
{
    ownership *found = &model_of(app)->ownerships[of->array - arrays_of(app)->items];
    if (!found->is_known)
        find_ownership(app, of, found);
    return found;
}

const box_list *wrong_cells_of(explorer *app, const matrix *of)
{
    box_list *boxes = &model_of(app)->ownerships[of->array - arrays_of(app)->items].wrong;
    if (boxes->count)
        return boxes;
    const ts_mismatch *mismatch = mismatch_in(app, of->array->region);
    span_list wrong = {0};
    for (uint64_t i = 0; i < of->count; i++)
        if (ts_verdict_at(mismatch, element_offset(of, i)) == TS_CELL_WRONG)
            add_span(&wrong, i, i + 1);
    *boxes = boxes_of(&wrong, of->pitch);
    return boxes;
}

const ts_owner *owner_of(explorer *app, uint32_t region, uint64_t offset)
{
    if (!tiles_of(app) || app->launch->regions[region].space == TS_SPACE_SHARED)
        return NULL;
    const ts_matrix *whole = ts_matrix_of(tiles_of(app), region);
    const ts_owner *owners = ts_owners(tiles_of(app), region);
    uint64_t element = offset / whole->element->size;
    return owners && element < whole->count ? &owners[element] : NULL;
}

// A matrix and its tiles share a colour. Whatever is written has that of writes.
style matrix_hue(explorer *app, uint32_t region)
{
    static const style hues[] = {ROLE_READ, ROLE_DIVERGED, ROLE_RUNNING, ROLE_KEYWORD};
    const matrix_list *globals = &model_of(app)->globals;
    size_t before = 0;
    for (size_t i = 0; i < globals->count && globals->items[i].array->region != region; i++)
        before += !ts_matrix_of(tiles_of(app), globals->items[i].array->region)->is_written;
    return ts_matrix_of(tiles_of(app), region)->is_written ? ROLE_WRITTEN
                                                           : hues[before % TS_COUNT(hues)];
}

const patch *stage_patch(explorer *app, const matrix *shared, uint64_t stage, bool is_load)
{
    const patch_list *patches = &model_of(app)->patches;
    const patch *found = NULL;
    for (size_t i = 0; i < patches->count; i++) {
        const patch *each = &patches->items[i];
        if (each->shared != shared->array || each->stage != stage || each->is_load != is_load)
            continue;
        if (found && each->first_step > app->view.step)
            break;
        if (!found || each->phase != found->phase || each->round != found->round)
            found = each;
    }
    return found;
}

const feature tile_model_feature = {.state_size = sizeof(tile_model), .close = forget};
