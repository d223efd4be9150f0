// A back end and a session, opened as a spec says. Only `run` and the stand-in see them.
#ifndef TILESTEP_RUN_LIVE_H
#define TILESTEP_RUN_LIVE_H

#include "run/follow.h"

// It must stay where it is from ts_live_open to ts_live_close.
typedef struct ts_live {
    ts_backend *backend;
    ts_session *session;
    ts_follower follower;
} ts_live;

ts_gpu_options ts_gpu_options_of(const ts_run_spec *spec);

// With TS_ON_ANY it falls back on the simulator, and `why_no_gpu` is set if it tried the GPU.
bool ts_live_open(ts_live *live, const ts_run_spec *spec, ts_error *why_no_gpu);
void ts_live_begin(ts_live *live, const ts_run_spec *spec, const ts_sink *sink);
void ts_live_close(ts_live *live);

#endif
