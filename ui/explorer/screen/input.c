// The only file that knows libtermkey.
#include "explorer/screen/input.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termkey.h>

#include "base/base.h"

enum { BUTTON_LEFT = 1, BUTTON_WHEEL_UP = 4, BUTTON_WHEEL_DOWN = 5, BUFFER_BYTES = 4096 };

struct input {
    TermKey *reader;
    bool failed;
};

// With terminfo's key_mouse in sight, libtermkey reads an SGR mouse report as an X10 one.
static const char *hide_mouse_key(const char *name, const char *value, void *context)
{
    (void)context;
    return strcmp(name, "key_mouse") == 0 ? NULL : value;
}

input *input_open(int descriptor)
{
    TermKey *reader = termkey_new(descriptor, TERMKEY_FLAG_NOSTART | TERMKEY_FLAG_NOTERMIOS |
                                                  TERMKEY_FLAG_UTF8 | TERMKEY_FLAG_SPACESYMBOL);
    if (!reader)
        return NULL;
    termkey_hook_terminfo_getstr(reader, hide_mouse_key, NULL);
    termkey_set_canonflags(reader, TERMKEY_CANON_SPACESYMBOL | TERMKEY_CANON_DELBS);
    termkey_set_buffer_size(reader, BUFFER_BYTES);
    termkey_start(reader);
    input *keys = ts_alloc(1, sizeof *keys);
    keys->reader = reader;
    return keys;
}

void input_close(input *keys)
{
    termkey_destroy(keys->reader);
    free(keys);
}

void input_read(input *keys)
{
    if (termkey_advisereadable(keys->reader) == TERMKEY_RES_ERROR && errno != EINTR)
        keys->failed = true;
}

static input_event mouse_event(TermKey *reader, const TermKeyKey *key)
{
    TermKeyMouseEvent what;
    int button, line, column;
    termkey_interpret_mouse(reader, key, &what, &button, &line, &column);
    input_event event = {.x = column - 1, .y = line - 1};
    if (what == TERMKEY_MOUSE_RELEASE)
        return event;
    if (button == BUTTON_LEFT)
        event.kind = what == TERMKEY_MOUSE_DRAG ? INPUT_DRAG : INPUT_CLICK;
    else if (button == BUTTON_WHEEL_UP)
        event.kind = INPUT_WHEEL_UP;
    else if (button == BUTTON_WHEEL_DOWN)
        event.kind = INPUT_WHEEL_DOWN;
    return event;
}

static input_event key_event(TermKey *reader, TermKeyKey *key)
{
    input_event event = {.kind = INPUT_KEY};
    termkey_strfkey(reader, event.key, sizeof event.key, key, 0);
    if (key->type == TERMKEY_TYPE_UNICODE && !key->modifiers)
        snprintf(event.typed, sizeof event.typed, "%s", key->utf8);
    else if (strcmp(event.key, "Space") == 0)
        event.typed[0] = ' ';
    return event;
}

input_event input_next(input *keys, bool force)
{
    input_event event = {.kind = keys->failed ? INPUT_CLOSED : INPUT_NONE};
    while (event.kind == INPUT_NONE) {
        TermKeyKey key;
        TermKeyResult result =
            force ? termkey_getkey_force(keys->reader, &key) : termkey_getkey(keys->reader, &key);
        if (result == TERMKEY_RES_NONE)
            break;
        if (result != TERMKEY_RES_KEY)
            event.kind = result == TERMKEY_RES_AGAIN ? INPUT_PARTIAL : INPUT_CLOSED;
        else if (key.type == TERMKEY_TYPE_MOUSE)
            event = mouse_event(keys->reader, &key);
        else
            event = key_event(keys->reader, &key);
    }
    return event;
}
