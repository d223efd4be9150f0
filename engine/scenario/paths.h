// File names as scenarios and targets use them.
#ifndef TILESTEP_SCENARIO_PATHS_H
#define TILESTEP_SCENARIO_PATHS_H

#include "tilestep/base.h"

bool ts_is_scenario_path(const char *path);
// `path` as seen from `folder`, which may be NULL.
const char *ts_path_in(ts_arena *arena, const char *folder, const char *path);

#endif
