// How a buffer gets its name and type from a kernel's parameters.
#ifndef TILESTEP_EVENT_REGION_H
#define TILESTEP_EVENT_REGION_H

#include "event/event.h"

// The type of the pointer, or NULL if there is none. `name`, if given, gets "a" or "image.pixels".
const ts_type *ts_parameter_pointing_into(const ts_launch *launch, const ts_region *region,
                                          ts_buffer *name);

#endif
