// Puts a crash into the recording, with its signal and its place.
#ifndef TILESTEP_STANDIN_CRASHES_H
#define TILESTEP_STANDIN_CRASHES_H

#include <signal.h>
#include <stdbool.h>

// Set while the thread holds the lock and follows pointers that the program gave it.
extern _Thread_local volatile sig_atomic_t is_copying;

void catch_crashes(void);
// For the watcher, at each of its rounds, while the thread that crashed waits. True once it is
// done.
bool record_any_crash(bool has_lock);

#endif
