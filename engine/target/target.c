// Works out what a TARGET names.
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scenario/paths.h"
#include "target/state.h"
#include "tilestep/sim.h"

enum { SPOOL_BYTES = 64 * 1024 };

static const char *keep_text(ts_arena *arena, const char *text)
{
    return text ? ts_arena_copy(arena, text, strlen(text)) : NULL;
}

static ts_texts keep_texts(ts_arena *arena, ts_texts texts)
{
    const char **items = ts_arena_alloc(arena, texts.count, sizeof *items);
    for (size_t index = 0; index < texts.count; index++)
        items[index] = keep_text(arena, texts.items[index]);
    return (ts_texts){items, texts.count};
}

static ts_target_options keep_options(ts_arena *arena, ts_target_options options)
{
    options.variant = keep_text(arena, options.variant);
    options.order = keep_text(arena, options.order);
    options.command = keep_text(arena, options.command);
    options.compiler_flags = keep_texts(arena, options.compiler_flags);
    options.more_sources = keep_texts(arena, options.more_sources);
    options.program_arguments = keep_texts(arena, options.program_arguments);
    options.launch.kernel = keep_text(arena, options.launch.kernel);
    options.launch.arguments = keep_texts(arena, options.launch.arguments);
    return options;
}

static bool describes_launch(const ts_launch_settings *launch)
{
    return launch->grid.x || launch->block.x || launch->has_shared || launch->cooperative ||
           launch->arguments.count;
}

bool ts_asks_for_new_build(const ts_target_options *options)
{
    return options->arch || options->optimize || options->debug || options->compiler_flags.count;
}

bool ts_asks_for_new_run(const ts_target_options *options)
{
    return options->on != TS_MACHINE_ANY || options->has_seed || options->order ||
           options->launch.kernel || describes_launch(&options->launch) || options->blocks.count ||
           options->launches.count || options->max_events || ts_asks_for_new_build(options);
}

int ts_unlinked_file(ts_error *error)
{
    const char *folder = getenv("TMPDIR");
    char *path = ts_format("%s/tilestep-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        ts_error_set(error, "cannot create %s: %s", path, strerror(errno));
    } else {
        unlink(path);
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
    free(path);
    return descriptor;
}

static bool spool_standard_input(struct ts_target_state *state, ts_error *error)
{
    if (isatty(STDIN_FILENO))
        return ts_fail(error, "'-' reads a recording from standard input, which is a terminal");
    state->spool = ts_unlinked_file(error);
    if (state->spool < 0)
        return false;
    char piece[SPOOL_BYTES];
    for (ssize_t size; (size = read(STDIN_FILENO, piece, sizeof piece));)
        if (size < 0 || !ts_write_all(state->spool, piece, (size_t)size))
            return ts_fail(error, "cannot take in standard input: %s", strerror(errno));
    return true;
}

ts_recording *ts_target_open_recording(const ts_target *target, ts_error *error)
{
    ts_recording *recording = target->state->spool < 0
                                  ? ts_recording_open(target->path, error)
                                  : ts_recording_follow(dup(target->state->spool));
    if (!recording)
        return NULL;
    ts_recording_refresh(recording);
    uint32_t runs = ts_recording_run_count(recording);
    if (target->options.run < runs)
        return recording;
    const char *damage = ts_recording_damage(recording);
    if (runs)
        ts_error_set(error, "%s has only %u run%s", target->title, runs, runs == 1 ? "" : "s");
    else
        ts_error_set(error, "%s: %s", target->title, damage ? damage : "it holds no recording");
    ts_recording_close(recording);
    return NULL;
}

static bool open_recording(ts_target *target, ts_error *error)
{
    struct ts_target_state *state = target->state;
    target->kind = TS_TARGET_RECORDING;
    if (ts_asks_for_new_build(&target->options))
        return ts_fail(error, "a recording is already compiled, so it takes no compiler options");
    if (!strcmp(target->path, "-")) {
        target->title = "standard input";
        if (state->spool < 0 && !spool_standard_input(state, error))
            return false;
    }
    state->recording = ts_target_open_recording(target, error);
    if (state->recording)
        target->title = ts_recording_run(state->recording, target->options.run)->info.title;
    return state->recording;
}

static bool open_scenario(ts_target *target, const char *variant, ts_error *error)
{
    ts_arena *arena = &target->state->arena;
    target->kind = TS_TARGET_SCENARIO;
    target->scenario = ts_scenario_read(target->path, error);
    if (!target->scenario)
        return false;
    target->variant = ts_scenario_variant(
        target->scenario, target->options.variant ? target->options.variant : variant, error);
    if (!target->variant)
        return false;
    target->source = ts_path_in(arena, target->scenario->folder, target->variant->source);
    target->title = target->scenario->name;
    if (target->scenario->variant_count > 1)
        target->title = ts_arena_format(arena, "%s:%s", target->title, target->variant->name);
    return true;
}

static bool is_file(const char *path)
{
    struct stat status;
    return !stat(path, &status) && !S_ISDIR(status.st_mode);
}

static bool is_source_path(const char *path)
{
    static const char *const suffixes[] = {".cu", ".cuh", ".ptx", ".cpp", ".cc", ".c"};
    for (size_t index = 0; index < TS_COUNT(suffixes); index++)
        if (ts_has_suffix(path, suffixes[index]))
            return true;
    return false;
}

static bool open_source(ts_target *target, ts_error *error)
{
    const ts_target_options *options = &target->options;
    if (access(target->path, R_OK))
        return ts_fail(error, "cannot open %s: %s", target->path, strerror(errno));
    bool is_whole = !ts_has_suffix(target->path, ".ptx") && !describes_launch(&options->launch) &&
                    (options->more_sources.count || ts_source_has_main(target->path));
    target->kind = is_whole ? TS_TARGET_PROGRAM : TS_TARGET_KERNEL;
    target->source = target->path;
    return true;
}

// The file of the built-in scenario with that name, or NULL.
static const char *built_in_path(ts_arena *arena, const char *name)
{
    char *folder = strchr(name, '/') ? NULL : ts_shipped_path("scenarios");
    const char *path = folder ? ts_arena_format(arena, "%s/%s.yaml", folder, name) : NULL;
    free(folder);
    return path && is_file(path) ? path : NULL;
}

static bool resolve(ts_target *target, const char *name, ts_error *error)
{
    ts_arena *arena = &target->state->arena;
    const char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
    const char *stem = colon ? ts_arena_copy(arena, name, (size_t)(colon - name)) : name;
    const char *built_in = built_in_path(arena, stem);
    target->path = name;
    target->title = slash ? slash + 1 : name;
    if (ts_is_scenario_path(name))
        return open_scenario(target, NULL, error);
    if (is_source_path(name))
        return open_source(target, error);
    if (built_in || ts_is_scenario_path(stem)) {
        target->path = built_in ? built_in : stem;
        return open_scenario(target, colon ? colon + 1 : NULL, error);
    }
    if (!strcmp(name, "-") || ts_has_suffix(name, ".tstep"))
        return open_recording(target, error);
    if (is_file(name))
        return open_recording(target, error) ||
               ts_fail(error,
                       "%s\nIt was taken for a recording, since its name does not end in .cu, .ptx "
                       "or .yaml.",
                       error->message);
    if (!access(name, F_OK))
        return ts_fail(error, "%s is a folder; name a file in it", name);
    return ts_fail(error,
                   "'%s' is no file, scenario or command; see 'tilestep list' and "
                   "'tilestep --help'",
                   name);
}

static bool check_options(const ts_target *target, ts_error *error)
{
    const ts_target_options *options = &target->options;
    ts_sim_order order;
    if (options->order && !ts_sim_order_named(options->order, &order))
        return ts_fail(error, "the orders are gpu-like, reversed and random, not '%s'",
                       options->order);
    if (options->on == TS_MACHINE_GPU && (options->order || options->has_seed))
        return ts_fail(error,
                       "--seed and --order are for the simulator; a GPU takes its own order");
    if (target->kind != TS_TARGET_PROGRAM && options->more_sources.count)
        return ts_fail(error, "'%s' is one too many: only a whole program takes more files",
                       options->more_sources.items[0]);
    if (target->kind != TS_TARGET_PROGRAM && options->program_arguments.count)
        return ts_fail(error,
                       "only a whole program takes arguments after --; a kernel takes --arg");
    return true;
}

static ts_target *open_target(const char *name, const ts_target_options *options, int spool,
                              ts_error *error)
{
    ts_target *target = ts_alloc(1, sizeof *target);
    struct ts_target_state *state = target->state = ts_alloc(1, sizeof *state);
    state->name = keep_text(&state->arena, name);
    state->spool = spool < 0 ? -1 : dup(spool);
    if (options)
        target->options = keep_options(&state->arena, *options);
    if (resolve(target, state->name, error) && check_options(target, error))
        return target;
    ts_target_close(target);
    return NULL;
}

ts_target *ts_target_open(const char *name, const ts_target_options *options, ts_error *error)
{
    return open_target(name, options, -1, error);
}

ts_target *ts_target_with(const ts_target *target, const ts_target_options *options,
                          ts_error *error)
{
    return open_target(target->state->name, options, target->state->spool, error);
}

void ts_target_close(ts_target *target)
{
    if (!target)
        return;
    struct ts_target_state *state = target->state;
    ts_job_free(state->job);
    if (state->program)
        ts_program_free(state->program);
    ts_recording_close(state->recording);
    if (state->spool >= 0)
        close(state->spool);
    ts_scenario_free(target->scenario);
    ts_arena_free(&state->arena);
    free(state);
    free(target);
}
