// Work that cannot finish yet, such as a kernel that polls a flag. It is set aside, and the program
// goes on. It is taken up again when the program waits for it, and now and then by a thread of its
// own, since the host may answer with a plain store. All of this needs the lock.
#ifndef TILESTEP_STANDIN_WAITING_H
#define TILESTEP_STANDIN_WAITING_H

#include "event/backend.h"
#include "standin/agents.h"

typedef struct progress {
    bool has_ended, has_moved;
    bool is_busy; // it may end by itself, though it has changed nothing
} progress;

// Takes the work further, and frees `state` if that ends it. Only a launch heeds `patience`.
typedef progress go_on_function(void *state, ts_patience patience);

// Until it ends, it counts in the agent's `unfinished`.
void set_aside(agent *doer, go_on_function *go_on, void *state, bool is_launch);
bool is_anything_set_aside(void); // or being taken up again
bool has_ever_set_aside(void);    // this needs no lock
bool has_unfinished(bool (*matches)(const agent *doer, const void *context), const void *context);

// Goes on with all such work until the test holds. It may free the lock for a while. If nothing can
// move, it ends the run as a deadlock.
void wait_until(bool (*is_over)(const void *context), const void *context);
void go_on_if_due(void); // for a call that only asks

#endif
