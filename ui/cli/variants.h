// The targets that an operand stands for, in commands that take a whole lesson or a course.
#ifndef TILESTEP_CLI_VARIANTS_H
#define TILESTEP_CLI_VARIANTS_H

#include "run/target.h"

typedef TS_VECTOR(ts_target *) cli_targets;

// A folder, or NULL for the built-in one, gives every variant of every lesson in it, and a lesson
// all of its own unless one is named. Anything else gives itself. Close them even if it fails.
bool cli_open_variants(const char *operand, const ts_target_options *options, cli_targets *targets,
                       ts_error *error);
void cli_close_targets(cli_targets *targets);

#endif
