// Host code that came built, and so was not linked with the stand-in's hooks.
#ifndef TILESTEP_STANDIN_BUILT_CODE_H
#define TILESTEP_STANDIN_BUILT_CODE_H

#include <stdbool.h>

typedef void *call_finder(const char *name); // the function to call in its place, or NULL

const struct link_map *first_loaded_file(void);
void redirect_every_use(const struct link_map *file, call_finder *find); // calls and pointers
// Sends the library calls of the file at that address to library_hooks.c.
void hook_library_calls(const void *address);
void hook_accesses(void);     // until then the hooks return at once
void hook_sudden_exits(void); // sends every loaded file's _exit to runtime_exit
// Whether the executable has kernels, and no hooks at its loads and stores.
bool host_code_is_unwatched(void);

#endif
