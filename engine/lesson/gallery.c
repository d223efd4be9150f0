// Lists a folder of scenarios.
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/paths.h"
#include "lesson/scenario.h"

bool ts_is_scenario_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && (!strcasecmp(dot, ".yaml") || !strcasecmp(dot, ".yml"));
}

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const ts_gallery_entry *left = left_entry, *right = right_entry;
    uint32_t left_position = left->scenario ? left->scenario->position : TS_NONE;
    uint32_t right_position = right->scenario ? right->scenario->position : TS_NONE;
    if (left_position != right_position)
        return left_position < right_position ? -1 : 1;
    return strcmp(left->path, right->path);
}

static bool read_folder(ts_gallery *gallery, const char *folder, ts_error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return ts_fail(error, "cannot open %s: %s", folder, strerror(errno));
    for (struct dirent *file; (file = readdir(listing));) {
        if (file->d_name[0] == '.' || !ts_is_scenario_path(file->d_name))
            continue;
        ts_error mistake = {0};
        char *path =
            ts_format("%s%s%s", folder, ts_has_suffix(folder, "/") ? "" : "/", file->d_name);
        ts_scenario *scenario = ts_scenario_read(path, &mistake);
        TS_PUSH(*gallery, (ts_gallery_entry){path, scenario, mistake.message});
    }
    closedir(listing);
    if (!gallery->count)
        return ts_fail(error, "%s holds no scenario (.yaml); 'tilestep new NAME' makes one",
                       folder);
    qsort(gallery->items, gallery->count, sizeof *gallery->items, compare_entries);
    return true;
}

bool ts_gallery_read(ts_gallery *gallery, const char *folder, ts_error *error)
{
    *gallery = (ts_gallery){0};
    if (folder)
        return read_folder(gallery, folder, error);
    char *shipped = ts_shipped_path("scenarios");
    if (!shipped)
        return ts_fail(error, "the built-in scenarios are neither in the checkout nor in "
                              "../share/tilestep beside the executable");
    bool was_read = read_folder(gallery, shipped, error);
    free(shipped);
    return was_read;
}

void ts_gallery_free(ts_gallery *gallery)
{
    for (size_t index = 0; index < gallery->count; index++) {
        free(gallery->items[index].path);
        free(gallery->items[index].mistake);
        ts_scenario_free(gallery->items[index].scenario);
    }
    free(gallery->items);
    *gallery = (ts_gallery){0};
}
