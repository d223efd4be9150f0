// The explorer, as the command line starts it.
#ifndef EXPLORER_EXPLORER_H
#define EXPLORER_EXPLORER_H

#include "run/target.h"

typedef struct explorer_options {
    const ts_target *target; // NULL opens the gallery
    const char *gallery;     // a folder of scenarios; NULL for the built-in ones
    ts_backend_choice on;    // where the gallery's scenarios run
    bool replay;             // play the recording's walk-through, if it has one
    const char *record;      // the file in which to record a walk-through, or NULL
    const char *theme;       // by name; NULL for the terminal's own colours
    bool present, show_keys;
    bool hold; // the target waits on the GPU before each phase
} explorer_options;

// Takes over the terminal until the user quits. It fails, with the terminal given back, if there
// is none or if the target gives no run: a compiler error, say.
bool explorer_run(const explorer_options *options, ts_error *error);

#endif
