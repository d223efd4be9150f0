// Holds the simulator to what both back ends promise.
#include "contract.h"
#include "sim/sim.h"

static ts_backend *open_simulator(void)
{
    return ts_sim_open(&(ts_sim_options){0});
}

int main(void)
{
    return run_contract_tests(open_simulator);
}
