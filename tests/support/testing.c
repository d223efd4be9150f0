#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SKIPPED_STATUS = 77 };

void skip_program(const char *reason)
{
    printf("SKIPPED: %s\n", reason);
    exit(SKIPPED_STATUS);
}

void assert_succeeded(bool succeeded, const ts_error *error)
{
    if (!succeeded)
        fail_msg("%s", error->message ? error->message : "failed without a message");
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text ? text : "(null)");
}
