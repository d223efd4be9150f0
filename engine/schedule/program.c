// Hands a schedule to the stand-in runtime in the user's process, and takes it up there.
#include "schedule/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program/inherit.h"
#include "schedule/follow.h"
#include "schedule/scratch.h"
#include "target/state.h"

static bool hand_over(const ts_schedule *schedule, ts_executable_options *options, ts_error *error)
{
    if (!schedule) {
        options->detail = TS_DETAIL_OUTPUT;
        return true;
    }
    options->detail = TS_DETAIL_FULL;
    if (options->machine == TS_MACHINE_GPU)
        options->blocks = (ts_range){0, TS_MAX_TRACED_BLOCKS};
    options->schedule = ts_unlinked_file(error);
    return options->schedule >= 0 &&
           (ts_write_all(options->schedule, schedule->items, schedule->count * sizeof(ts_turn)) ||
            ts_fail(error, "cannot pass on the schedule: %s", strerror(errno)));
}

ts_recording *ts_program_in_order(const ts_target *program, const ts_schedule *schedule,
                                  ts_machine machine, const char *order,
                                  const volatile sig_atomic_t *cancel, ts_error *error)
{
    ts_executable_options options;
    char *executable = ts_target_executable(program, &options, error);
    options.machine = machine;
    options.order = order;
    int descriptor =
        executable && hand_over(schedule, &options, error) ? ts_unlinked_file(error) : -1;
    bool recorded =
        descriptor >= 0 && ts_record_executable(executable, options, descriptor, cancel, error);
    if (options.schedule >= 0)
        close(options.schedule);
    free(executable);
    return descriptor < 0 ? NULL : ts_take_recording(descriptor, recorded, error);
}

ts_backend *ts_backend_in_order(const ts_executable_options *options, ts_arena *arena,
                                ts_error *error)
{
    struct stat status;
    size_t size = fstat(options->schedule, &status) ? 0 : (size_t)status.st_size;
    ts_turn *turns = ts_arena_alloc(arena, size / sizeof *turns + 1, sizeof *turns);
    if (pread(options->schedule, turns, size, 0) != (ssize_t)size) {
        ts_error_set(error, "cannot read the schedule: %s", strerror(errno));
        return NULL;
    }
    close(options->schedule);
    ts_follower *follower = ts_arena_alloc(arena, 1, sizeof *follower);
    *follower = (ts_follower){turns, size / sizeof *turns};
    ts_backend *backend =
        options->machine == TS_MACHINE_GPU
            ? ts_gpu_open_with(&(ts_gpu_options){.turns = turns, .turn_count = follower->count},
                               error)
            : ts_sim_open(
                  &(ts_sim_options){.scheduler = {follower, TS_OBSERVABLE_STOPS, ts_follow}});
    if (backend)
        backend->info.order = options->order;
    return backend;
}

void ts_contrast_output(const ts_buffer *output, const ts_buffer *usual, ts_buffer *text)
{
    const char *own = ts_buffer_text(output), *other = ts_buffer_text(usual);
    size_t at = 0, line = 0;
    for (; own[at] && own[at] == other[at]; at++)
        line = own[at] == '\n' ? at + 1 : line;
    if (own[at] == other[at])
        ts_buffer_printf(text, "the program prints the same as when left alone\n");
    else
        ts_buffer_printf(text, "the program prints \"%.*s\"; left alone, \"%.*s\"\n",
                         (int)strcspn(own + line, "\n"), own + line,
                         (int)strcspn(other + line, "\n"), other + line);
}
