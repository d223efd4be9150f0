// A kernel with programmatic stream serialization runs beside the one before it, up to its
// cudaGridDependencySynchronize. That has no event, so the kernel's text says what comes before it.
#include "check/stream_uses.h"

// A thread that has waited may hand that on, so its first step that could do so ends the search.
// So does an acquire, by which a flag from the earlier kernel may serve in place of the wait.
bool ts_is_before_wait(early_start *early, const launch_check *check, const observation *seen)
{
    const ts_site *sites = check->launch->module->sites;
    const ts_event *event = seen->event;
    uint32_t site = ts_call_to(check, seen->block,
                               event->warp * TS_WARP_SIZE + first_lane(event->mask), event->origin);
    const ts_site *own = &sites[site ? site : event->origin];
    bool is_before = own->function == check->launch->kernel && own->instruction < early->end;
    const ts_site *step = &sites[event->site];
    bool is_plain = seen->accessor && seen->accessor->strength == STRENGTH_PLAIN;
    bool may_see_flag = (event->kind == TS_EVENT_FENCE || acquires(step)) &&
                        step->scope >= TS_SCOPE_GPU && event->kind != TS_EVENT_SYNC;
    if (is_before ? may_see_flag : !is_plain)
        early->end = 0;
    return is_before;
}
