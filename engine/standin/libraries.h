// Calls of cuBLAS and NVIDIA's other libraries. They all arrive at one function, as machine words,
// so that none of their headers is needed and any of them can be passed on to the real library.
#ifndef TILESTEP_STANDIN_LIBRARIES_H
#define TILESTEP_STANDIN_LIBRARIES_H

#include "standin/operation.h"

enum { CALL_WORDS = 32, CALL_FLOATS = 7, SCALAR_BYTES = 16 };

typedef struct library_call {
    const char *name, *library; // a path, or "" for the runtime and the driver
    uintptr_t words[CALL_WORDS];
    double floats[CALL_FLOATS];
    cudaError_t (*perform)(const operation *work, agent *doer);
    int pointer_mode;                 // of a cuBLAS handle, as it was when the call was made
    uint8_t scalars[2][SCALAR_BYTES]; // alpha and beta, which a graph has to keep
} library_call;

// The arguments go by registers and the stack as they came. Streams become the real default one.
uintptr_t call_real_library(const library_call *call);
uintptr_t call_real_library_as(const library_call *call, const char *name); // another of its calls
cudaError_t run_real_library(const library_call *call);    // likewise, and waits for its kernels
cudaError_t submit_library_call(const library_call *call); // to the stream of its first argument

// A matrix in column-major order, as cuBLAS has them.
typedef struct operand {
    const char *name;
    char *start;
    size_t column_bytes, pitch, columns;
    bool is_read, is_written;
} operand;

// Checks them, and reports the call as work that reads and writes them.
cudaError_t use_operands(const operation *work, agent *doer, const operand *operands, size_t count);
void read_operand(const operand *matrix, void *packed);
void write_operand(const operand *matrix, const void *packed); // NULL if the real library wrote it

uintptr_t serve_nvrtc_call(const library_call *call);
// These return false for a call that is not theirs.
bool serve_blas_call(library_call *call, uintptr_t *result);
bool serve_random_call(library_call *call, uintptr_t *result);

#endif
