// What commands share for talking to the user: harmless text, messages, and Ctrl-C.
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"

enum { DELETE = 0x7f, C1_LEAD = 0xc2, C1_FIRST = 0x80, C1_LAST = 0x9f };

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal_number)
{
    interrupted = signal_number;
}

const volatile sig_atomic_t *cli_catch_interrupt(void)
{
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return &interrupted;
}

void cli_put_text(const char *text, FILE *stream)
{
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next == '\r' && next[1] == '\n')
            continue;
        if (*next == C1_LEAD && next[1] >= C1_FIRST && next[1] <= C1_LAST)
            fprintf(stream, "\\u%04x", *++next);
        else if ((*next < ' ' && *next != '\n' && *next != '\t') || *next == DELETE)
            fprintf(stream, "\\x%02x", *next);
        else
            putc(*next, stream);
    }
}

void cli_say(const char *format, ...)
{
    ts_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    fputs("tilestep: ", stderr);
    cli_put_text(text.data, stderr);
    if (!text.size || text.data[text.size - 1] != '\n')
        putc('\n', stderr);
    free(text.data);
}
