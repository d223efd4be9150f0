// File names, and where things are kept.
#ifndef TILESTEP_BASE_PATHS_H
#define TILESTEP_BASE_PATHS_H

#include "base/base.h"

const char *ts_file_name(const char *path); // less its folders
// `path` as seen from `folder`, which may be NULL.
const char *ts_path_in(ts_arena *arena, const char *folder, const char *path);
bool ts_is_file(const char *path); // it exists, and is no folder
bool ts_is_folder(const char *path);

// A file or folder that ships with tilestep ("scenarios"), looked for relative to the executable:
// in the checkout or in share/tilestep. The caller frees it; NULL if it is in neither.
char *ts_shipped_path(const char *name);

const char *ts_temporary_folder(void); // $TMPDIR, or /tmp
// Names that folder in an error that came of a full disk, while writing there. Returns false.
bool ts_blame_temporary_folder(ts_error *error);
// A file with no name, which goes when its last descriptor is closed; or -1.
int ts_unlinked_file(ts_error *error);

#endif
