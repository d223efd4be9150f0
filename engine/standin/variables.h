// __device__, __constant__ and __managed__ variables, as the host sees them.
#ifndef TILESTEP_STANDIN_VARIABLES_H
#define TILESTEP_STANDIN_VARIABLES_H

#include "standin/modules.h"

bool find_variable(const void *host_variable, char **address, size_t *size);
cudaError_t refuse_symbol(ts_host_kind kind);
void place_variables(const registration *owner);
void send_managed_variables(uint8_t *parameters, uint32_t size);
void fetch_managed_variables(void);
void register_managed_variables(registration *owner); // of a module that the driver loads
char *managed_copy_of(const char *address); // the host's, of a variable on the device; or NULL

#endif
