// Keys and mouse reports from a terminal.
#ifndef EXPLORER_INPUT_H
#define EXPLORER_INPUT_H

#include <stdbool.h>

#define ESCAPE_WAIT_SECONDS 0.05 // for the rest of an escape sequence

typedef enum input_kind {
    INPUT_NONE,
    INPUT_PARTIAL, // the start of a sequence: wait briefly, then force it
    INPUT_CLOSED,
    INPUT_KEY,
    INPUT_CLICK,
    INPUT_DRAG,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
} input_kind;

typedef struct input_event {
    input_kind kind;
    char key[32];  // "a", "Space", "Enter", "Escape", "S-Tab", "C-c", "PageDown"
    char typed[8]; // the character that it types, or ""
    int x, y;
} input_event;

typedef struct input input;

input *input_open(int descriptor); // NULL if the terminal's keys are not known
void input_close(input *keys);
void input_read(input *keys); // once the descriptor is readable
input_event input_next(input *keys, bool force);

#endif
