#include "cli/variants.h"

#include <stdlib.h>
#include <string.h>

static bool open_lesson(const char *operand, const ts_target_options *options, cli_targets *targets,
                        ts_error *error)
{
    ts_target *first = ts_target_open(operand, options, error);
    if (!first)
        return false;
    TS_PUSH(*targets, first);
    if (!first->scenario || options->variant)
        return true;
    const char *colon = strrchr(operand, ':');
    bool is_named = colon && strcmp(colon + 1, first->variant->name) == 0;
    for (uint32_t i = 1; !is_named && i < first->scenario->variant_count; i++) {
        ts_target_options other = *options;
        other.variant = first->scenario->variants[i].name;
        ts_target *next = ts_target_with(first, &other, error);
        if (!next)
            return false;
        TS_PUSH(*targets, next);
    }
    return true;
}

bool cli_open_variants(const char *operand, const ts_target_options *options, cli_targets *targets,
                       ts_error *error)
{
    if (operand && !ts_is_folder(operand))
        return open_lesson(operand, options, targets, error);
    ts_gallery gallery;
    bool is_open = ts_gallery_read(&gallery, operand, error);
    for (size_t i = 0; is_open && i < gallery.count; i++)
        is_open = gallery.items[i].scenario
                      ? open_lesson(gallery.items[i].path, options, targets, error)
                      : ts_fail(error, "%s", gallery.items[i].mistake);
    ts_gallery_free(&gallery);
    return is_open;
}

void cli_close_targets(cli_targets *targets)
{
    while (targets->count)
        ts_target_close(targets->items[--targets->count]);
    free(targets->items);
}
