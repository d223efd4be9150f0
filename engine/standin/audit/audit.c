// An auditor for the dynamic loader (rtld-audit(7)): see toolchain/audit.h. Unlike a preloaded
// library it adds no symbol to a process, and leaves alone any that has nothing to do with CUDA.
#include "toolchain/audit.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char executable[PATH_MAX];
static char **own_words;
static bool has_loaded, is_fronted, leaves_alone;

// Copies, since the program may change its environment before it opens a library.
static char *replaced, *replaced_at_start, *fronted, *driver_users;

static char *copy_of(const char *variable)
{
    return strdup(getenv(variable) ? getenv(variable) : "");
}

static const char *file_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

// A linker may be ld, ld.gold or x86_64-linux-gnu-ld.bfd.
static bool is_build_tool(const char *name)
{
    const char *last = strrchr(name, '-') ? strrchr(name, '-') + 1 : name;
    return !strcmp(file_name(executable), "nvcc") || !strcmp(name, "cicc") ||
           !strcmp(name, "cc1") || !strcmp(name, "cc1plus") || !strcmp(last, "ld") ||
           !strncmp(last, "ld.", 3);
}

static void hand_over_to_builder(const char *builder, int count, char **words)
{
    const char *wrapped = getenv(TS_WRAPPED_VARIABLE);
    if (!count || !is_build_tool(file_name(words[0])) ||
        (wrapped && strtol(wrapped, NULL, 10) == getpid()))
        return;
    char *lead[] = {"tilestep", "build", TS_AS_TOOL, executable};
    char **arguments = calloc(1, sizeof lead + ((size_t)count + 1) * sizeof *words);
    if (arguments) {
        memcpy(mempcpy(arguments, lead, sizeof lead), words, (size_t)count * sizeof *words);
        execv(builder, arguments);
    }
    perror(builder);
    _exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void start(int count, char **words)
{
    if (readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
        *executable = '\0';
    if (getenv(TS_BUILDER_VARIABLE))
        hand_over_to_builder(getenv(TS_BUILDER_VARIABLE), count, words);
    replaced = copy_of(TS_REPLACED_VARIABLE);
    replaced_at_start = copy_of(TS_REPLACED_AT_START_VARIABLE);
    fronted = copy_of(TS_FRONTED_VARIABLE);
    driver_users = copy_of(TS_DRIVER_USERS_VARIABLE);
    own_words = words;
    const char *preloaded = getenv(TS_PRELOADED_VARIABLE);
    is_fronted = preloaded;
    if (preloaded) { // the loader has read it, and this process's children are not to
        setenv("LD_PRELOAD", preloaded, 1);
        unsetenv(TS_PRELOADED_VARIABLE);
    }
}

unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as link.h declares it
void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    has_loaded |= flag == LA_ACT_CONSISTENT;
}

static char *replacement(const char *list, const char *name)
{
    static char path[PATH_MAX];
    size_t length = strlen(name);
    for (const char *end; list && (end = strchr(list, '\n')); list = end + 1) {
        if (!strncmp(list, name, length) && list[length] == '=') {
            list += length + 1;
            snprintf(path, sizeof path, "%.*s", (int)(end - list), list);
            return path;
        }
    }
    return NULL;
}

// An auditor cannot add a library, so the program starts again, before any of its code has run.
static void restart_behind(const char *front)
{
    char *before = copy_of("LD_PRELOAD"), *list;
    int descriptor = open(front, O_RDONLY); // since LD_PRELOAD cannot hold a space or a colon
    if (descriptor >= 0 && asprintf(&list, "%s /proc/self/fd/%d", before, descriptor) >= 0 &&
        !setenv("LD_PRELOAD", list, 1) && !setenv(TS_PRELOADED_VARIABLE, before, 1))
        execv(executable, own_words);
    perror(executable);
    _exit(EXIT_FAILURE);
}

// libcudnn_graph.so.9 is a part of libcudnn.so.9.
static bool is_part_of_fronted(const char *name)
{
    char start[NAME_MAX + 2];
    snprintf(start, sizeof start, "%.*s.", (int)strcspn(name, "._"), name);
    return is_fronted && strstr(name, "lib") == name && strstr(fronted, start);
}

static void note_driver_user(const char *path)
{
    char *real = realpath(path, NULL);
    int file = real && driver_users ? open(driver_users, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file >= 0) {
        dprintf(file, "%s\n", real);
        close(file);
    }
    free(real);
}

// NOLINTNEXTLINE(readability-non-const-parameter): as link.h declares it
char *la_objsearch(const char *path, uintptr_t *cookie, unsigned flag)
{
    const char *name = file_name(path), *asker = ((const struct link_map *)*cookie)->l_name;
    leaves_alone |= !strcmp(name, TS_LEAVE_ALONE);
    if (flag != LA_SER_ORIG || leaves_alone)
        return (char *)path;
    if (!has_loaded && !is_fronted && replacement(fronted, name))
        restart_behind(replacement(fronted, name));
    if (!strcmp(name, TS_DRIVER_LIBRARY) && !is_part_of_fronted(file_name(asker))) {
        note_driver_user(asker);
        note_driver_user(executable); // which may ask through a library that wraps dlopen
    }
    char *other = replacement(replaced, name);
    if (!other && !has_loaded)
        other = replacement(replaced_at_start, name);
    return other ? other : (char *)path;
}
