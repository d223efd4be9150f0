// Gets the stand-in into built programs, and tells which of them it cannot get into.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "job/parameters.h"
#include "run/descendants.h"
#include "toolchain/audit.h"
#include "toolchain/elf_file.h"
#include "toolchain/machine.h"
#include "toolchain/stub_library.h"

enum { MOST_FOLDERS_UP = 6 };

// By the files in the nearest folder above it that has a build's.
void ts_add_rebuild_command(const char *path, ts_buffer *text)
{
    static const struct {
        const char *file, *before, *after;
    } builds[] = {{"CMakeCache.txt", "cmake --build", " --clean-first"},
                  {"Makefile", "make -B -C", ""},
                  {"makefile", "make -B -C", ""},
                  {"GNUmakefile", "make -B -C", ""},
                  {"build.ninja", "ninja -C", " (after ninja -t clean there)"}};
    char *folder = realpath(path, NULL), *here = realpath(".", NULL);
    ts_buffer_printf(text, "tilestep build ");
    size_t found = TS_COUNT(builds);
    for (int up = 0; folder && up < MOST_FOLDERS_UP && found == TS_COUNT(builds); up++) {
        char *slash = strrchr(folder, '/');
        if (!slash)
            break;
        *slash = '\0';
        for (found = 0; found < TS_COUNT(builds); found++) {
            char *file = ts_format("%s/%s", folder, builds[found].file);
            bool is_there = ts_is_file(file);
            free(file);
            if (is_there)
                break;
        }
    }
    if (found < TS_COUNT(builds)) {
        ts_buffer_printf(text, "%s", builds[found].before);
        ts_add_shell_word(text, here && !strcmp(here, folder) ? "." : folder);
        ts_buffer_printf(text, "%s", builds[found].after);
    } else {
        ts_buffer_printf(text, "nvcc -o");
        ts_add_shell_word(text, path);
        ts_buffer_printf(text, " SOURCES...");
    }
    free(folder);
    free(here);
}

static uint32_t version_in(const char *runtime)
{
    return (uint32_t)strtoul(strrchr(runtime, '.') + 1, NULL, 10);
}

static bool is_toolkits_version(uint32_t version, const char *user, ts_error *error)
{
    char *runtime = ts_find_shared_runtime();
    uint32_t own = runtime ? version_in(runtime) : version;
    free(runtime);
    return own == version ||
           ts_fail(error,
                   "%s uses the runtime of CUDA %u, and the nvcc here is CUDA %u's. Set "
                   "TILESTEP_NVCC to the nvcc that built it.",
                   user, version, own);
}

bool ts_can_be_entered(const char *path, ts_error *error)
{
    ts_elf_facts facts = ts_elf_facts_of(path);
    if (facts.runtime_version)
        return is_toolkits_version(facts.runtime_version, path, error);
    if (!facts.has_kernels)
        return true;
    ts_buffer command = {0};
    ts_add_rebuild_command(path, &command);
    ts_error_set(error,
                 "%s has the CUDA runtime linked in statically, so tilestep cannot see its "
                 "kernels. Rebuild it:\n    %s",
                 path, command.data);
    free(command.data);
    return false;
}

static bool build_replacements(const char *runtime, bool is_simulated, ts_replacements *found,
                               ts_error *error)
{
    char *stubs = ts_stub_library_build(runtime, ts_file_name(runtime), error);
    if (stubs)
        ts_buffer_printf(&found->always, "%s=%s\nlibcudart.so=%s\n", ts_file_name(runtime), stubs,
                         stubs);
    found->front = stubs ? ts_stub_library_build(runtime, NULL, error) : NULL;
    free(stubs);
    if (!found->front || (is_simulated && !(found->driver = ts_stub_library_build(
                                                runtime, TS_DRIVER_LIBRARY, error))))
        return false;
    // On a GPU the stand-in needs the real driver.
    ts_buffer_printf(is_simulated ? &found->at_start : &found->fronted, TS_DRIVER_LIBRARY "=%s\n",
                     is_simulated ? found->driver : found->front);
    ts_arena arena = {0};
    ts_argv paths = ts_fronted_libraries(runtime, &arena);
    for (size_t i = 0; i < paths.count; i++)
        ts_buffer_printf(&found->fronted, "%s=%s\n", ts_file_name(paths.items[i]), found->front);
    free(paths.items);
    ts_arena_free(&arena);
    return true;
}

void ts_replacements_free(ts_replacements *libraries)
{
    free(libraries->always.data);
    free(libraries->at_start.data);
    free(libraries->fronted.data);
    free(libraries->front);
    free(libraries->driver);
}

static bool is_simulated(const ts_run_spec *spec)
{
    return spec->on == TS_ON_SIM || !ts_this_machine().arch;
}

bool ts_find_replacements(const ts_run_spec *spec, ts_replacements *found, ts_error *error)
{
    char *runtime = ts_find_shared_runtime();
    if (!runtime)
        return ts_nvcc_is_present()
                   ? ts_fail(error, "the CUDA toolkit has no libcudart.so.N beside its nvcc")
                   : ts_fail(error,
                             "%s needs the CUDA toolkit, with which tilestep builds its "
                             "stand-in for the runtime; 'tilestep doctor --get-nvcc' installs it",
                             spec->target->title);
    bool built = build_replacements(runtime, is_simulated(spec), found, error);
    free(runtime);
    return built;
}

bool ts_enter_descendants(const ts_replacements *libraries, const char *driver_users,
                          ts_error *error)
{
    setenv(TS_REPLACED_VARIABLE, ts_buffer_text(&libraries->always), 1);
    setenv(TS_REPLACED_AT_START_VARIABLE, ts_buffer_text(&libraries->at_start), 1);
    setenv(TS_FRONTED_VARIABLE, ts_buffer_text(&libraries->fronted), 1);
    setenv(TS_DRIVER_USERS_VARIABLE, driver_users, 1);
    return ts_audit_descendants(error);
}

// Libraries such as MPI's only look for the driver, and have no kernels.
static bool was_entered(const char *path, ts_error *error)
{
    const char *name = ts_file_name(path), *runtime = "libcudart.so.";
    if (!strcmp(name, "libtilestep.so"))
        return true;
    if (!strncmp(name, runtime, strlen(runtime)))
        return is_toolkits_version((uint32_t)strtoul(name + strlen(runtime), NULL, 10), "a program",
                                   error) &&
               ts_fail(error, "a program loaded %s itself, past tilestep.", path);
    ts_elf_facts facts = ts_elf_facts_of(path);
    bool is_nvidias = strstr(name, "libcu") == name || strstr(name, "libn") == name;
    if (facts.has_kernels && !facts.runtime_version && is_nvidias)
        return ts_fail(error, "a program used %s, whose work tilestep does not see.", name);
    return ts_can_be_entered(path, error);
}

bool ts_all_were_entered(const char *driver_users, ts_error *error)
{
    ts_buffer list = {0};
    ts_names seen = {0};
    bool all = ts_read_file(driver_users, TS_MAX_SOURCE_BYTES, &list, error);
    char *rest;
    for (char *path = all ? strtok_r(list.data, "\n", &rest) : NULL; path && all;
         path = strtok_r(NULL, "\n", &rest)) {
        all = ts_names_get(&seen, path, strlen(path)) != TS_NONE || was_entered(path, error);
        ts_names_set(&seen, path, strlen(path), 0);
    }
    ts_names_free(&seen);
    free(list.data);
    return all;
}
