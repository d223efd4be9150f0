// Questions put to all the features at once.
#include <string.h>

#include "explorer/state.h"

void *feature_state(explorer *app, const feature *owner)
{
    size_t index = 0;
    while (features[index] != owner)
        index++;
    return app->feature_states[index];
}

const pane *pane_named(const char *name)
{
    for (size_t i = 0; name && i < feature_count; i++)
        for (const pane *const *each = features[i]->panes; each && *each; each++)
            if (strcmp((*each)->name, name) == 0)
                return *each;
    return NULL;
}

#define RETURN_FIRST_MARK(hook, ...)                                                               \
    mark found = {0};                                                                              \
    for (size_t i = 0; i < feature_count && !found.glyph; i++)                                     \
        if (features[i]->hook)                                                                     \
            found = features[i]->hook(__VA_ARGS__);                                                \
    return found

mark line_mark(explorer *app, ts_location line)
{
    RETURN_FIRST_MARK(mark_line, app, line);
}

mark cell_mark(explorer *app, memory_cell cell)
{
    RETURN_FIRST_MARK(mark_cell, app, cell);
}

mark thread_mark(explorer *app, uint32_t block, uint32_t thread)
{
    RETURN_FIRST_MARK(mark_thread, app, block, thread);
}

mark steps_mark(explorer *app, uint32_t block, uint64_t first, uint64_t last)
{
    RETURN_FIRST_MARK(mark_steps, app, block, first, last);
}

bool action_is_available(explorer *app, const action *row)
{
    const pane *active = active_pane(app);
    bool shut_out = !app->timeline || active->kind == PANE_DIALOG || active->kind == PANE_PAGE;
    if (row->only_in && row->only_in != active)
        return false;
    if (shut_out && !row->anywhere && !(row->only_in && row->only_in == app->view.overlay))
        return false;
    return !row->when || row->when(app);
}

static bool lists_key(const char *keys, const char *key)
{
    while (keys && *keys) {
        size_t length = strcspn(keys, " ");
        if (length == strlen(key) && strncmp(keys, key, length) == 0)
            return true;
        keys += length + (keys[length] == ' ');
    }
    return false;
}

const action *action_for_key(explorer *app, const char *key)
{
    const action *found = NULL;
    for (size_t i = 0; i < feature_count; i++)
        for (size_t j = 0; j < features[i]->action_count; j++) {
            const action *row = &features[i]->actions[j];
            bool better = !found || (row->only_in && !found->only_in && !found->overrides);
            if (better && lists_key(row->keys, key) && action_is_available(app, row))
                found = row;
        }
    return found;
}
