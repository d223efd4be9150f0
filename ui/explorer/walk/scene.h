// A scene is all that the explorer shows at one time, as JSON that holds for any size of terminal.
// Its parts are the view, the message, and what each feature saves.
#ifndef EXPLORER_SCENE_H
#define EXPLORER_SCENE_H

#include <jansson.h>

#include "explorer/state.h"

#define WALK_ATTACHMENT "walk-through"
#define WALK_FORMAT 1
#define MAX_WALK_BYTES (256 * TS_MIB)
#define MAX_WALK_LINE_BYTES TS_MIB
#define MAX_WALK_SCENES (1024U * 1024)
#define MAX_WALK_SECONDS (7 * 24 * 3600.0)
#define MAX_SCENE_PARTS 64

const char *scene_part_name(size_t part); // NULL past the last
json_t *scene_capture(explorer *app);     // an object with the parts that are not empty
// Whatever in it does not fit the runs is put right or ignored. It starts no work.
void scene_show(explorer *app, const json_t *scene);

json_t *scene_text(const char *text); // of any bytes
// A member that is a whole number from 0 to `most`; otherwise `fallback`.
uint64_t scene_number(const json_t *object, const char *name, uint64_t most, uint64_t fallback);

#endif
