// The explorer with no terminal.
#ifndef TILESTEP_EXPLORERS_H
#define TILESTEP_EXPLORERS_H

#include "explorer/state.h"

ts_target *lesson_target(const char *name, ts_target_options options);
// Its run has ended. The program is skipped if the lesson cannot run here.
explorer *open_lesson(const char *name, ts_target_options options);
char *screen_text(explorer *app, int width, int height); // for the caller to free

#endif
