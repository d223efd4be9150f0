// Runs the kernels of tests/kernels/contract.cu on either back end, and tests what both promise.
#ifndef TILESTEP_CONTRACT_H
#define TILESTEP_CONTRACT_H

#include "session/session.h"
#include "testing.h"

enum { CONTRACT_CELLS = 4096 };

typedef struct contract_launch {
    const char *kernel;
    uint32_t blocks, threads, dynamic_shared;
    bool cooperative, optimize, traces_first_block_only;
    ts_session_options options;
    void (*observe)(void *context, const ts_launch *launch, const ts_event *event);
    void *context;
} contract_launch;

typedef struct contract_result {
    int data[CONTRACT_CELLS];
    ts_ending ending;
    char message[256];
    uint64_t events[TS_EVENT_KIND_COUNT], lanes[TS_EVENT_KIND_COUNT];
    char printed[1024];
} contract_result;

// Closes the back end. Skips the test program if there is no nvcc.
void run_contract_kernel(ts_backend *backend, const contract_launch *launch,
                         contract_result *result);

// The last test leaves a GPU unusable for the rest of the process.
int run_contract_tests(ts_backend *(*open_backend)(void));

#endif
