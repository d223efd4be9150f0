// What tilestep tells standin/audit/audit.c, which the dynamic loader puts into every process that
// a command starts.
#ifndef TILESTEP_TOOLCHAIN_AUDIT_H
#define TILESTEP_TOOLCHAIN_AUDIT_H

#include <stdbool.h>

// While a build runs: the path of tilestep, which then takes the place of nvcc, GCC and the linker
// as `tilestep build --as-tool PATH ARGUMENTS...`; and the process that has been through that.
#define TS_BUILDER_VARIABLE "TILESTEP_BUILDER"
#define TS_WRAPPED_VARIABLE "TILESTEP_WRAPPED"
#define TS_AS_TOOL "--as-tool"

// While programs run: the libraries that are replaced, as lines of "NAME=PATH". The second list
// counts only while a program is being loaded, and not for dlopen.
#define TS_REPLACED_VARIABLE "TILESTEP_REPLACED"
#define TS_REPLACED_AT_START_VARIABLE "TILESTEP_REPLACED_AT_START"
// Libraries that stay, with a library to preload in a program that is linked with one; as above.
#define TS_FRONTED_VARIABLE "TILESTEP_FRONTED"
#define TS_PRELOADED_VARIABLE "TILESTEP_PRELOADED" // what LD_PRELOAD was before that
// A process that tries to open this has its libraries left alone from then on.
#define TS_LEAVE_ALONE "tilestep-leave-libraries-alone"
// A file that gets a line for each executable or library that asks for NVIDIA's driver.
#define TS_DRIVER_USERS_VARIABLE "TILESTEP_DRIVER_USERS"
#define TS_DRIVER_LIBRARY "libcuda.so.1"

// Sets LD_AUDIT for this process's descendants.
struct ts_error;
bool ts_audit_descendants(struct ts_error *error);

#endif
