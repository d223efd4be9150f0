// Saves the screen as a picture.
#include <stdlib.h>

#include "base/output.h"
#include "explorer/export/picture.h"
#include "explorer/features/features.h"

static void save_picture(explorer *app, const request *asked)
{
    (void)asked;
    char *path = unused_file_name(app, "picture", "svg");
    ts_buffer svg = {0};
    ts_error error = {0};
    canvas_svg(&app->page, app->palette, &svg);
    if (ts_write_output(path, TS_OUTPUT_NEW, svg.data, svg.size, &error))
        explorer_say(app, ROLE_GOOD, "Saved %s.", path);
    else
        explorer_say(app, ROLE_ERROR, "%s", error.message);
    ts_error_clear(&error);
    free(svg.data);
    free(path);
}

static const action actions[] = {
    {"picture", "C-e", "export the screen as SVG", save_picture, .when = has_run, .anywhere = true},
};

const feature snapshot_feature = {"Presenting", FEATURE_ACTIONS(actions)};
