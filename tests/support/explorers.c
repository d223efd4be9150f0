#include "explorers.h"

#include "testing.h"

ts_target *lesson_target(const char *name, ts_target_options options)
{
    ts_error error = {0};
    ts_target *target = ts_target_open(name, &options, &error);
    assert_succeeded(target != NULL, &error);
    return target;
}

explorer *open_lesson(const char *name, ts_target_options options)
{
    explorer *app = explorer_new(&(explorer_options){0});
    explorer_start(app, lesson_target(name, options));
    explorer_wait(app);
    if (!app->timeline)
        skip_module(ts_buffer_text(&app->report));
    return app;
}

char *screen_text(explorer *app, int width, int height)
{
    ts_buffer text = {0};
    explorer_draw(app, width, height);
    canvas_text(&app->page, &text);
    return text.data;
}
