// Reading back what another process or a target wrote to a file with no name.
#ifndef TILESTEP_SCHEDULE_SCRATCH_H
#define TILESTEP_SCHEDULE_SCRATCH_H

#include "tilestep/schedule.h"

// Takes over the descriptor. Returns NULL unless it was `recorded` and holds a run.
ts_recording *ts_take_recording(int descriptor, bool recorded, ts_error *error);

#endif
