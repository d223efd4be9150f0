// Makes a subject of a target or of a recorded run.
#include "tilestep/schedule.h"
#include "tilestep/sim.h"

bool ts_subject_of_run(ts_subject *subject, ts_run_ref run, ts_error *error)
{
    *subject = (ts_subject){0};
    subject->job = subject->own_job = ts_job_from_recording(run.recording, run.index, NULL, error);
    if (!subject->job)
        return false;
    const ts_run_info *info = &ts_recording_run(run.recording, run.index)->info;
    subject->session = (ts_session_options){.title = info->title,
                                            .scenario = info->scenario,
                                            .variant = info->variant,
                                            .max_events = TS_DEFAULT_MAX_EVENTS,
                                            .max_seconds = TS_DEFAULT_MAX_SECONDS};
    return true;
}

static bool take_launches_of_program(ts_subject *subject, ts_target *program,
                                     const volatile sig_atomic_t *cancel, ts_error *error)
{
    ts_target_options options = program->options;
    options.on = TS_MACHINE_SIM;
    options.detail = TS_DETAIL_FULL;
    options.order = NULL;
    options.has_seed = false;
    ts_target *simulated = ts_target_with(program, &options, error);
    ts_recording *recording = simulated ? ts_record_unnamed(simulated, cancel, NULL, error) : NULL;
    ts_target_close(simulated);
    bool taken = recording && ts_subject_of_run(subject, (ts_run_ref){recording, 0}, error);
    subject->own_recording = recording;
    return taken;
}

bool ts_subject_of_target(ts_subject *subject, ts_target *target,
                          const volatile sig_atomic_t *cancel, ts_error *error)
{
    *subject = (ts_subject){0};
    if (target->kind == TS_TARGET_PROGRAM) {
        take_launches_of_program(subject, target, cancel, error);
    } else {
        ts_backend *simulator = ts_sim_open(NULL);
        subject->job = ts_target_job(target, simulator->arch, error);
        simulator->close(simulator);
    }
    subject->session = ts_target_session_options(target);
    subject->session.cancel = cancel;
    return subject->job;
}

void ts_subject_free(ts_subject *subject)
{
    ts_job_free(subject->own_job);
    ts_recording_close(subject->own_recording);
    *subject = (ts_subject){0};
}
