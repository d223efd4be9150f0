#include "run/observer.h"

#include "run/collect.h"

#define PASS_ON(observer, function, argument)                                                      \
    ((observer)->next.function ? (observer)->next.function((observer)->next.context, argument)     \
                               : (void)0)

static void run_begin(void *context, const ts_run_info *info)
{
    PASS_ON((ts_observer *)context, run_begin, info);
}

static void take_module(void *context, const ts_module *module)
{
    PASS_ON((ts_observer *)context, module, module);
}

static void take_transfer(void *context, const ts_transfer *transfer)
{
    PASS_ON((ts_observer *)context, transfer, transfer);
}

static void launch_begin(void *context, const ts_launch *launch)
{
    ts_observer *observer = context;
    observer->launch = launch;
    observer->run->steps = 0;
    observer->run->result->launch_count++;
    PASS_ON(observer, launch_begin, launch);
}

static void take_event(void *context, const ts_event *event)
{
    ts_observer *observer = context;
    observer->run->steps++;
    if (event->kind == TS_EVENT_PRINT)
        ts_result_add_print(observer->run->result, event);
    PASS_ON(observer, event, event);
}

static void launch_end(void *context, const ts_status *status)
{
    ts_observer *observer = context;
    ts_backend *backend = observer->backend;
    for (uint32_t i = 0; !status->ending && i < observer->launch->region_count; i++) {
        const ts_region *region = &observer->launch->regions[i];
        uint8_t *bytes = ts_result_place(observer->run->result, region);
        if (bytes && !backend->read(backend, region->address, bytes, region->size, observer->error))
            observer->lost_result = true;
    }
    PASS_ON(observer, launch_end, status);
}

static void run_end(void *context, const ts_status *status)
{
    ts_observer *observer = context;
    ts_result_end(observer->run->result, status);
    PASS_ON(observer, run_end, status);
}

static void take_work(void *context, const ts_work *work)
{
    ts_observer *observer = context;
    ts_result_add_work(observer->run->result, work);
    PASS_ON(observer, work, work);
}

static void take_summary(void *context, const ts_summary *summary)
{
    PASS_ON((ts_observer *)context, summary, summary);
}

ts_sink ts_observer_sink(ts_observer *observer)
{
    observer->run->result = ts_result_begin();
    return (ts_sink){
        observer,   run_begin,  take_module, take_transfer,     launch_begin,
        take_event, launch_end, run_end,     .work = take_work, .summary = take_summary};
}
