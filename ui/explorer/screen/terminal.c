// The only file that knows curses, and the only one that handles signals.
#include "explorer/screen/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define MOUSE_ON "\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1006l\033[?1002l"

enum { LARGEST_SIDE = 1000, SIGNAL_STACK_BYTES = 64 * 1024 };

static const int passed_on[] = {SIGWINCH, SIGTSTP, SIGCONT, SIGINT};
static const int fatal[] = {SIGTERM, SIGHUP, SIGQUIT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

struct terminal {
    SCREEN *curses;
    FILE *keys;
    int signals[2];
    int colours;
    const theme *palette; // whose colour pairs are set
    appearance looks[ROLE_COUNT];
    struct sigaction previous[NSIG];
    pid_t owner; // a forked worker inherits the handlers, but not the terminal
    volatile sig_atomic_t taken;
    struct termios modes;
    ts_buffer farewell; // what endwin would send, ready for a signal handler
};

static terminal *signalled; // handlers have no other way to it

static void send(const char *codes)
{
    ts_write_all(STDOUT_FILENO, codes, strlen(codes));
}

static void restore_and_die(int number)
{
    if (signalled->owner == getpid() && signalled->taken) {
        send(signalled->farewell.data);
        tcsetattr(STDOUT_FILENO, TCSAFLUSH, &signalled->modes);
    }
    sigaction(number, &signalled->previous[number], NULL);
    raise(number);
}

static void pass_on(int number)
{
    int saved = errno;
    unsigned char byte = (unsigned char)number;
    if (signalled->owner != getpid())
        restore_and_die(number);
    else if (signalled->taken)
        ts_write_all(signalled->signals[1], &byte, 1);
    errno = saved;
}

static void handle(terminal *screen, const int *numbers, size_t count, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
    for (size_t i = 0; i < count; i++)
        sigaction(numbers[i], handler ? &action : &screen->previous[numbers[i]],
                  handler ? &screen->previous[numbers[i]] : NULL);
}

// Done before curses starts, which then leaves these signals alone.
static void catch_signals(terminal *screen)
{
    static char stack[SIGNAL_STACK_BYTES]; // so that a stack overflow is caught too
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (int end = 0; end < 2; end++) {
        fcntl(screen->signals[end], F_SETFL, O_NONBLOCK);
        fcntl(screen->signals[end], F_SETFD, FD_CLOEXEC);
    }
    screen->owner = getpid();
    signalled = screen;
    handle(screen, passed_on, TS_COUNT(passed_on), pass_on);
    handle(screen, fatal, TS_COUNT(fatal), restore_and_die);
}

static void prepare_farewell(terminal *screen)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    ts_buffer_printf(&screen->farewell, MOUSE_OFF);
    for (size_t i = 0; i < TS_COUNT(capabilities); i++) {
        const char *codes = tigetstr(capabilities[i]);
        if (codes)
            ts_buffer_printf(&screen->farewell, "%s", codes);
    }
}

static bool start_curses(terminal *screen, ts_error *error)
{
    screen->curses = newterm(NULL, stdout, screen->keys);
    if (!screen->curses || !tigetstr("cup")) {
        const char *name = getenv("TERM");
        return ts_fail(error, "cannot draw on this terminal (TERM=%s); try TERM=xterm-256color",
                       name ? name : "");
    }
    const char *no_colour = getenv("NO_COLOR");
    if (!(no_colour && *no_colour) && has_colors() && start_color() == OK &&
        use_default_colors() == OK)
        screen->colours = COLORS;
    prepare_farewell(screen);
    raw();
    noecho();
    typeahead(-1);
    leaveok(stdscr, TRUE);
    terminal_enter(screen);
    return true;
}

terminal *terminal_open(ts_error *error)
{
    // libtermkey writes to the descriptor that it reads, to turn the keypad on.
    FILE *keys = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "r+e");
    terminal *screen = ts_alloc(1, sizeof *screen);
    if (!keys || tcgetattr(STDOUT_FILENO, &screen->modes) != 0 || pipe(screen->signals) != 0) {
        ts_error_set(error, "the explorer needs a terminal; without one, use `tilestep check`, "
                            "`record`, `dump` or `export`");
        if (keys && keys != stdin)
            fclose(keys);
        free(screen);
        return NULL;
    }
    screen->keys = keys;
    catch_signals(screen);
    if (start_curses(screen, error))
        return screen;
    terminal_close(screen);
    return NULL;
}

void terminal_close(terminal *screen)
{
    if (screen->curses) {
        terminal_leave(screen);
        delscreen(screen->curses);
    }
    handle(screen, passed_on, TS_COUNT(passed_on), NULL);
    handle(screen, fatal, TS_COUNT(fatal), NULL);
    close(screen->signals[0]);
    close(screen->signals[1]);
    if (screen->keys != stdin)
        fclose(screen->keys);
    free(screen->farewell.data);
    free(screen);
}

void terminal_leave(terminal *screen)
{
    if (screen->taken)
        send(MOUSE_OFF);
    endwin();
    screen->taken = false;
}

void terminal_enter(terminal *screen)
{
    screen->taken = true;
    refresh();
    curs_set(0);
    send(MOUSE_ON);
    terminal_repaint(screen);
}

void terminal_suspend(terminal *screen)
{
    terminal_leave(screen);
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    kill(0, SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
    terminal_enter(screen);
}

void terminal_repaint(terminal *screen)
{
    screen->palette = NULL;
    clearok(curscr, TRUE);
}

void terminal_size(terminal *screen, int *width, int *height)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row) {
        int rows = TS_MIN(size.ws_row, LARGEST_SIDE), columns = TS_MIN(size.ws_col, LARGEST_SIDE);
        if (is_term_resized(rows, columns)) {
            resize_term(rows, columns);
            terminal_repaint(screen);
        }
    }
    getmaxyx(stdscr, *height, *width);
}

static void use_theme(terminal *screen, const theme *palette)
{
    screen->palette = palette;
    for (int meaning = 0; meaning < ROLE_COUNT; meaning++) {
        appearance chosen = screen->looks[meaning] = theme_look(palette, meaning, screen->colours);
        if (screen->colours)
            init_pair((short)(meaning + 1), chosen.foreground, chosen.background);
    }
}

static void show_cell(const terminal *screen, const canvas_cell *cell, int x, int y)
{
    int meaning = cell->look & STYLE_ROLE;
    style own = screen->looks[meaning].attributes, all = own | cell->look;
    attr_t attributes = (all & STYLE_BOLD ? A_BOLD : 0) | (all & STYLE_DIM ? A_DIM : 0) |
                        (all & STYLE_UNDERLINE ? A_UNDERLINE : 0) |
                        ((own ^ cell->look) & STYLE_REVERSE ? A_REVERSE : 0);
    wchar_t characters[] = {(wchar_t)cell->character, cell->accent, 0};
    cchar_t shown;
    setcchar(&shown, characters, attributes, (short)(screen->colours ? meaning + 1 : 0), NULL);
    mvadd_wch(y, x, &shown);
}

void terminal_show(terminal *screen, const canvas *page, const theme *palette)
{
    if (palette != screen->palette)
        use_theme(screen, palette);
    for (int y = 0; y < page->height; y++)
        for (int x = 0; x < page->width; x++)
            if (canvas_at(page, x, y)->width)
                show_cell(screen, canvas_at(page, x, y), x, y);
    refresh();
}

int terminal_key_descriptor(const terminal *screen)
{
    return fileno(screen->keys);
}

int terminal_signal_descriptor(const terminal *screen)
{
    return screen->signals[0];
}

int terminal_next_signal(terminal *screen)
{
    unsigned char number;
    return read(screen->signals[0], &number, 1) == 1 ? number : 0;
}
