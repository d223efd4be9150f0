// The line of host code that made a CUDA call or crashed.
#ifndef TILESTEP_STANDIN_CALL_SITE_H
#define TILESTEP_STANDIN_CALL_SITE_H

#include "event/work.h"
#include "run/host_lines.h"

typedef struct host_stack {
    void *frames[32];
    int depth;
} host_stack;

void take_stack(host_stack *stack); // safe in a signal handler from its second call on
// The innermost line of the user's host code. Its strings last.
ts_host_line find_user_line(const host_stack *stack);
void set_script_line(const char *path, uint32_t line); // to go by until it is set to NULL
void set_line_of_call(const ts_host_line *place);      // likewise, for a call that was made earlier
ts_host_line line_of_call(void); // likewise, of the caller's own stack, if a recording needs it
const struct link_map *file_with(const void *code);   // the loaded one, or NULL
ts_host_lines *lines_of(const struct link_map *file); // NULL for tilestep's own code
bool is_in_executable(const void *code);

#endif
