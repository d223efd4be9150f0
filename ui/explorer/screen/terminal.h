// The terminal: taking it over, showing a canvas on it, and giving it back on every exit.
#ifndef EXPLORER_TERMINAL_H
#define EXPLORER_TERMINAL_H

#include "explorer/screen/canvas.h"

typedef struct terminal terminal;

// One at a time. Keys come from /dev/tty when standard input is something else.
terminal *terminal_open(ts_error *error);
void terminal_close(terminal *screen);

void terminal_size(terminal *screen, int *width, int *height);
void terminal_show(terminal *screen, const canvas *page, const theme *palette);
void terminal_repaint(terminal *screen); // the next canvas is sent whole

// Between these two the terminal is as the user had it, for a shell or an editor.
void terminal_leave(terminal *screen);
void terminal_enter(terminal *screen);
void terminal_suspend(terminal *screen); // returns once the job is in the foreground again

int terminal_key_descriptor(const terminal *screen);
int terminal_signal_descriptor(const terminal *screen); // readable when a signal waits
int terminal_next_signal(terminal *screen);             // 0 if none does

#endif
