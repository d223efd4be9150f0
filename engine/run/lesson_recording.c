// Decides whether a scenario's recording is still a run of its kernel, launches and inputs.
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "run/target_kind.h"

// Line ends do not count, since a checkout on Windows changes them.
static bool same_text(const char *left, const char *right)
{
    for (;; left++, right++) {
        left += strspn(left, "\r");
        right += strspn(right, "\r");
        if (*left != *right || !*left)
            return *left == *right;
    }
}

static bool file_holds(const char *path, const char *text)
{
    ts_buffer file = {0};
    ts_error ignored = {0};
    bool holds = ts_read_file(path, TS_MAX_SOURCE_BYTES, &file, &ignored);
    holds = holds && same_text(ts_without_bom(file.data), text);
    free(file.data);
    ts_error_clear(&ignored);
    return holds;
}

// Only the scenario's own source and the headers beside it are looked at, whatever the recording
// names.
static bool same_sources(const ts_target *target, const ts_module *module)
{
    ts_arena *arena = &target->state->arena;
    int folder_length = (int)(ts_file_name(target->source) - target->source);
    bool has_main_source = false;
    for (uint32_t index = 0; index < module->source_count; index++) {
        const ts_source *source = &module->sources[index];
        const char *name = ts_file_name(source->path);
        const char *path = ts_arena_format(arena, "%.*s%s", folder_length, target->source, name);
        bool is_main = !strcmp(name, ts_file_name(target->source));
        if ((is_main || name == source->path) && !file_holds(path, source->text))
            return false;
        has_main_source |= is_main;
    }
    return has_main_source;
}

static bool same_texts(ts_texts left, ts_texts right)
{
    for (size_t index = 0; index < left.count && left.count == right.count; index++)
        if (strcmp(left.items[index], right.items[index]) != 0)
            return false;
    return left.count == right.count;
}

static bool same_build(const ts_target *target, const ts_recorded_run *run)
{
    ts_error ignored = {0};
    ts_scenario *then = ts_scenario_parse(target->path, run->info.scenario, &ignored);
    const ts_variant *variant =
        then ? ts_scenario_variant(then, run->info.variant, &ignored) : NULL;
    bool same = variant && same_texts(variant->defines, target->variant->defines) &&
                run->modules[0]->is_debug != target->variant->optimize;
    ts_scenario_free(then);
    ts_error_clear(&ignored);
    return same;
}

static bool same_buffer(const ts_job_buffer *wanted, const ts_job_buffer *recorded)
{
    return recorded->name && !strcmp(wanted->name, recorded->name) &&
           wanted->size == recorded->size;
}

// A recording holds addresses where a job spec holds zeros, and copies as the bytes that they
// wrote.
static bool same_step(const ts_job *described, const ts_job_step *wanted, const ts_job *record,
                      ts_job_step *recorded)
{
    const ts_launch_request *one = &wanted->launch, *other = &recorded->launch;
    if (wanted->size != recorded->size || wanted->pointer_count != recorded->pointer_count ||
        (wanted->kind == TS_JOB_LAUNCH) != (recorded->kind == TS_JOB_LAUNCH))
        return false;
    for (size_t index = 0; index < wanted->pointer_count; index++) {
        const ts_job_pointer *left = &wanted->pointers[index], *right = &recorded->pointers[index];
        memset(recorded->bytes + right->at, 0, sizeof(uint64_t));
        if (left->offset != right->offset || !same_buffer(&described->buffers.items[left->buffer],
                                                          &record->buffers.items[right->buffer]))
            return false;
    }
    if (wanted->bytes && memcmp(wanted->bytes, recorded->bytes, wanted->size) != 0)
        return false;
    if (wanted->kind != TS_JOB_LAUNCH)
        return same_buffer(&described->buffers.items[wanted->buffer],
                           &record->buffers.items[recorded->buffer]);
    return one->kernel == other->kernel && !memcmp(&one->grid, &other->grid, sizeof one->grid) &&
           !memcmp(&one->block, &other->block, sizeof one->block) &&
           one->dynamic_shared == other->dynamic_shared && one->cooperative == other->cooperative &&
           other->traced_count == TS_NONE;
}

static ts_job_step *next_action(const ts_job *job, size_t *index)
{
    while (*index < job->steps.count) {
        ts_job_step *step = &job->steps.items[(*index)++];
        if (step->kind == TS_JOB_WRITE || step->kind == TS_JOB_COPY || step->kind == TS_JOB_LAUNCH)
            return step;
    }
    return NULL;
}

static bool same_job(const ts_target *target, const ts_recorded_run *run)
{
    ts_error ignored = {0};
    ts_job *described =
        ts_job_from_spec(run->modules[0], &target->variant->spec, NULL, NULL, &ignored);
    ts_job *record = ts_job_from_recording(target->state->recording, 0, NULL, &ignored);
    bool same = described && record;
    for (size_t in_described = 0, in_record = 0; same;) {
        const ts_job_step *wanted = next_action(described, &in_described);
        ts_job_step *recorded = next_action(record, &in_record);
        if (!recorded) {
            same = !wanted || run->status.ending != TS_END_FINISHED;
            break;
        }
        same = wanted && same_step(described, wanted, record, recorded);
    }
    ts_job_free(described);
    ts_job_free(record);
    ts_error_clear(&ignored);
    return same;
}

static const char *difference(const ts_target *target)
{
    ts_recording *recording = target->state->recording;
    const ts_recorded_run *run =
        ts_recording_run_count(recording) ? ts_recording_run(recording, 0) : NULL;
    if (!run || run->module_count != 1 || ts_recording_damage(recording))
        return "is damaged";
    if (!same_sources(target, run->modules[0]))
        return "is of another version of the kernel";
    if (!same_build(target, run))
        return "was compiled with other options";
    return same_job(target, run) ? NULL : "has other launches or inputs";
}

bool ts_target_has_current_recording(ts_target *target, ts_error *error)
{
    if (!target->scenario)
        return ts_fail(error, "%s is no scenario", target->title);
    if (!target->state->recording) {
        char *path = ts_scenario_recording_path(target->scenario, target->variant);
        target->state->recording = ts_recording_open(path, error);
        free(path);
    }
    if (!target->state->recording)
        return false;
    const char *reason = difference(target);
    return !reason || ts_fail(error, "the recording of %s %s", target->title, reason);
}
