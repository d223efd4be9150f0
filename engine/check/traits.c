// What the program's text says about a kernel and about each of its accesses.
#include <stdlib.h>

#include "check/analysis.h"

static void add_site_traits(kernel_traits *traits, const ts_site *site)
{
    bool is_fence = site->kind == TS_EVENT_FENCE && !site_does(site, "mbarrier_init");
    bool is_access = ACCESS_KINDS >> site->kind & 1;
    traits->has_chains |= is_fence || (is_access && site->memory_order >= TS_MEMORY_ACQUIRE) ||
                          (site->kind == TS_EVENT_ARRIVE && site->barrier_threads);
    traits->has_async |= site->agent || site->kind == TS_EVENT_SYNC;
    traits->has_wgmma |= site->agent == TS_AGENT_WGMMA;
    traits->has_wmma |= site->request.line_pieces != 0;
    traits->links_blocks |= site->scope >= TS_SCOPE_GPU &&
                            (is_fence || (is_access && site->memory_order >= TS_MEMORY_ACQUIRE));
    traits->has_barriers |= site->kind == TS_EVENT_ARRIVE;
    traits->has_counted_barriers |= site->kind == TS_EVENT_ARRIVE && site->barrier_threads;
    traits->has_warp_operations |= site->kind == TS_EVENT_WARP;
    traits->has_atomics |= site->kind == TS_EVENT_ATOMIC;
    traits->has_compare_and_swap |= site->kind == TS_EVENT_ATOMIC && site_does(site, "cas");
    traits->has_block_fence |= is_fence && site->scope < TS_SCOPE_GPU;
    traits->has_wide_fence |= is_fence && site->scope >= TS_SCOPE_GPU;
    traits->has_strong_loads |=
        site->kind == TS_EVENT_LOAD && site->memory_order != TS_MEMORY_PLAIN;
}

kernel_traits ts_kernel_traits(const ts_launch *launch)
{
    const ts_module *module = launch->module;
    bool *reachable = ts_reachable_functions(module, launch->kernel);
    kernel_traits traits = {.has_async = ts_cluster_size(launch) > 1};
    for (const ts_site *site = module->sites; site < module->sites + module->site_count; site++)
        if (reachable[site->function])
            add_site_traits(&traits, site);
    free(reachable);
    return traits;
}
