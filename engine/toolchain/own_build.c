#include "toolchain/own_build.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/paths.h"
#include "toolchain/audit.h"
#include "toolchain/machine.h"
#include "toolchain/native_ptx.h"

#define ARCH_VARIABLE "TILESTEP_BUILD_ARCH"
#define OPTIMIZE_VARIABLE "TILESTEP_BUILD_OPTIMIZE"
#define GPU_VARIABLE "TILESTEP_BUILD_GPU" // this machine's architecture, or 0
#define HOOKS_VARIABLE "TILESTEP_BUILD_HOOKS"
#define LOG_VARIABLE "TILESTEP_BUILD_LOG" // a file that gets a letter for each step

enum { COMPILED = 'c', LINKED = 'l', SIGNAL_STATUS = 128 };

extern char **environ;

static void put_first(const char *variable, const char *item)
{
    const char *others = getenv(variable);
    char *list = ts_format("%s:%s", item, others ? others : "");
    if (!others || !strstr(others, item))
        setenv(variable, others && *others ? list : item, 1);
    free(list);
}

bool ts_audit_descendants(ts_error *error)
{
    char *auditor = ts_shipped_path("runtime/tilestep-audit.so");
    if (!auditor)
        return ts_fail(error, "this tilestep lacks runtime/tilestep-audit.so, which needs Linux");
    bool is_usable = !strchr(auditor, ':') ||
                     ts_fail(error, "the loader cannot take %s, since it has a colon", auditor);
    put_first("LD_AUDIT", auditor);
    // With an auditor, the loader sizes thread-local storage before it has seen any library.
    put_first("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=32768");
    free(auditor);
    return is_usable;
}

static void set_variables(const ts_compile_options *options, int log)
{
    ts_arena arena = {0};
    char *self = realpath("/proc/self/exe", NULL);
    setenv(TS_BUILDER_VARIABLE, self ? self : "tilestep", 1);
    setenv(LOG_VARIABLE, ts_arena_format(&arena, "/proc/%ld/fd/%d", (long)getpid(), log), 1);
    setenv(OPTIMIZE_VARIABLE, options->optimize ? "1" : "", 1);
    setenv(ARCH_VARIABLE,
           options->arch ? ts_arena_format(&arena, "%u%.1s", options->arch, &options->arch_suffix)
                         : "",
           1);
    setenv(GPU_VARIABLE, ts_arena_format(&arena, "%u", ts_this_machine().arch), 1);
    setenv("CCACHE_DISABLE", "1", 1); // it would mix these objects up with those of a plain build
    free(self);
    ts_arena_free(&arena);
}

static bool run_to_end(char *const *command, int *status, ts_error *error)
{
    pid_t child;
    int cause = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
    if (cause)
        return ts_fail(error, "cannot run %s: %s", command[0], strerror(cause));
    while (waitpid(child, status, 0) < 0 && errno == EINTR)
        continue;
    *status = WIFEXITED(*status) ? WEXITSTATUS(*status) : SIGNAL_STATUS + WTERMSIG(*status);
    return true;
}

bool ts_run_own_build(char *const *command, const ts_compile_options *options, bool hooks_host,
                      ts_build_outcome *outcome, ts_error *error)
{
    *outcome = (ts_build_outcome){0};
    int log = ts_unlinked_file(error);
    if (log < 0)
        return false;
    set_variables(options, log);
    setenv(HOOKS_VARIABLE, hooks_host ? "1" : "", 1);
    bool ran = ts_audit_descendants(error) && run_to_end(command, &outcome->status, error);
    for (char step; read(log, &step, 1) == 1;)
        *(step == COMPILED ? &outcome->compiled : &outcome->linked) += 1;
    close(log);
    return ran;
}

static const char *setting(const char *variable)
{
    return getenv(variable) ? getenv(variable) : "";
}

static void log_step(char step)
{
    int log = open(setting(LOG_VARIABLE), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (log >= 0) {
        ts_write_all(log, &step, 1);
        close(log);
    }
}

static bool has_source(char *const *words)
{
    while (*words && ts_language_of(*words) == TS_NO_LANGUAGE)
        words++;
    return *words;
}

void ts_become_build_tool(const char *path, char *const *words, ts_error *error)
{
    ts_arena arena = {0};
    ts_argv changed = {0};
    if (!strcmp(ts_file_name(path), "cicc")) {
        unsetenv(TS_BUILDER_VARIABLE);
        exit(
            ts_run_cicc_with_twin(path, words, (uint32_t)strtoul(setting(GPU_VARIABLE), NULL, 10)));
    }
    TS_PUSH(changed, words[0]);
    if (!strncmp(ts_file_name(path), "cc1", strlen("cc1"))) {
        ts_add_words(&changed, (const char *const *)words + 1);
        if (*setting(HOOKS_VARIABLE))
            ts_add_gcc_words(path, words + 1, &changed, &arena);
    } else if (strcmp(ts_file_name(path), "nvcc") != 0) {
        if (ts_change_linker_words(words + 1, &changed, &arena))
            log_step(LINKED);
    } else if (ts_change_nvcc_words(words + 1, *setting(OPTIMIZE_VARIABLE), setting(ARCH_VARIABLE),
                                    &changed, &arena) &&
               has_source(words + 1)) {
        log_step(COMPILED);
    }
    TS_PUSH(changed, NULL);
    setenv(TS_WRAPPED_VARIABLE, ts_arena_format(&arena, "%ld", (long)getpid()), 1);
    execv(path, (char *const *)changed.items);
    ts_error_set(error, "cannot run %s: %s", path, strerror(errno));
    free(changed.items);
    ts_arena_free(&arena);
}
