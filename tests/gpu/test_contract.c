// Holds the GPU back end to what both back ends promise.
#include "contract.h"

static ts_backend *open_gpu(void)
{
    return open_test_gpu(&(ts_gpu_options){0});
}

int main(void)
{
    return run_contract_tests(open_gpu);
}
