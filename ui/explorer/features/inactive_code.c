// Remembers which lines of the source on screen the compiler skipped.
#include <stdlib.h>

#include "explorer/features/features.h"
#include "explorer/panes/panes.h"
#include "ptx/inactive_lines.h"

typedef struct known_lines {
    const ts_source *source;
    bool *inactive;
} known_lines;

static void forget(explorer *app)
{
    known_lines *known = feature_state(app, &inactive_code_feature);
    free(known->inactive);
    *known = (known_lines){0};
}

const bool *inactive_lines(explorer *app, uint32_t source)
{
    known_lines *known = feature_state(app, &inactive_code_feature);
    if (known->source != &app->module->sources[source]) {
        forget(app);
        *known =
            (known_lines){&app->module->sources[source], ts_inactive_lines(app->module, source)};
    }
    return known->inactive;
}

const feature inactive_code_feature = {
    .state_size = sizeof(known_lines), .run_changed = forget, .close = forget};
