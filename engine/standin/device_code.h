// The stand-in's own device code, which is linked into a program's PTX where that needs it.
#ifndef TILESTEP_STANDIN_DEVICE_CODE_H
#define TILESTEP_STANDIN_DEVICE_CODE_H

#include <stdbool.h>

char *with_own_code(const char *file, const char *ptx); // `file` is a .cu file of this folder
char *with_device_runtime(char *ptx);                   // frees `ptx`, or returns it
bool is_replaced_unit(const char *ptx);                 // it is libcudadevrt's, and not needed

#endif
