#include "standin/tracing.h"

#include <string.h>

#include "job/kernel_choice.h"
#include "standin/observer.h"
#include "standin/process.h"

// For the explorer, when the user names no blocks.
enum { DEFAULT_TRACED_THREADS = 16384, MAX_NOTICES = 8 };

static uint32_t matching_launches, chosen_launches;
static bool any_traced;
static ts_names launched;
static ts_buffer launched_names; // until something is traced

static void note_name(const char *name)
{
    if (any_traced || ts_names_get(&launched, name, strlen(name)) != TS_NONE)
        return;
    ts_names_set(&launched, name, strlen(name), 0);
    ts_buffer_printf(&launched_names, "%s%.60s", launched_names.size ? ", " : "", name);
}

static bool is_chosen(const ts_function *function)
{
    ts_range launches = runtime.spec.target->options.launches;
    if (!ts_kernel_is_chosen(runtime.spec.target->options.launch.kernel, function))
        return false;
    uint32_t number = matching_launches++;
    return !launches.count ||
           (number >= launches.first && number - launches.first < launches.count);
}

static uint32_t default_block_count(const ts_function *function, const ts_launch_request *request)
{
    static unsigned notices;
    uint64_t blocks = ts_volume(request->grid), count = TS_MAX_TRACED_BLOCKS;
    if (runtime.spec.detail == TS_DETAIL_FULL)
        count = DEFAULT_TRACED_THREADS / ts_round_up(ts_volume(request->block), TS_WARP_SIZE);
    if (count < blocks && notices++ < MAX_NOTICES)
        runtime_notice("%s: the first %llu of %llu blocks are traced; --blocks chooses others",
                       function->source_name, (unsigned long long)count,
                       (unsigned long long)blocks);
    return (uint32_t)count;
}

void choose_traced_blocks(const ts_function *function, ts_launch_request *request)
{
    static bool budget_told;
    ts_range blocks = runtime.spec.blocks;
    request->first_traced = request->traced_count = 0;
    note_name(function->source_name);
    if (!is_chosen(function))
        return;
    chosen_launches++;
    if (runtime.spec.detail == TS_DETAIL_OUTPUT)
        return;
    if (observer_budget_spent()) {
        if (!budget_told)
            runtime_notice("the trace is full, so launch %u and later ones run untraced; --launch, "
                           "--kernel and --max-events choose otherwise",
                           runtime.launches + 1);
        budget_told = true;
    } else if (blocks.first < ts_volume(request->grid)) {
        request->first_traced = blocks.first;
        request->traced_count = blocks.count ? TS_MIN(blocks.count, TS_MAX_TRACED_BLOCKS)
                                             : default_block_count(function, request);
        any_traced = true;
    }
}

void stop_if_enough_launches(void)
{
    uint32_t enough = runtime.spec.target->options.stop_after;
    if (enough && chosen_launches >= enough && !runtime.pending_error &&
        !observer_has_waiting_launch())
        runtime_end_early(
            ts_format("The program was stopped after launch %u (--stop-after).", runtime.launches));
}

bool check_anything_traced(ts_error *error)
{
    if (!runtime.launches || any_traced || runtime.spec.detail == TS_DETAIL_OUTPUT)
        return true;
    return ts_fail(error, TS_NOTHING_TRACED, runtime.launches, launched_names.data);
}
