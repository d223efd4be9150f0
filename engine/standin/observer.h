// What the stand-in itself takes from a launch's events.
#ifndef TILESTEP_STANDIN_OBSERVER_H
#define TILESTEP_STANDIN_OBSERVER_H

#include <cuda_runtime_api.h>

#include "event/event.h"

ts_sink observer_sink(void);
void observer_end_run_with(const ts_status *status);
cudaError_t observer_fault(void);            // what CUDA would make of the last launch
ts_status observer_status(ts_status status); // a launch's, with the time limit applied
bool observer_has_waiting_launch(void);
bool observer_budget_spent(void);
// What every call that waits for the device does: prints, and reveals a kernel's failure.
cudaError_t reveal_device_results(void);
void warn_of_lost_output(void);

#endif
