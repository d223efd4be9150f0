// Which blocks of which launches are traced.
#ifndef TILESTEP_STANDIN_TRACING_H
#define TILESTEP_STANDIN_TRACING_H

#include "session/session.h"

void choose_traced_blocks(const ts_function *function, ts_launch_request *request);
void stop_if_enough_launches(void); // after each
bool check_anything_traced(ts_error *error);

#endif
