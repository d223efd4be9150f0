// Watches a launch: drains the log while the kernel runs, and stops a kernel that will not end.
#include <time.h>

#include "gpu/decode.h"
#include "gpu/device.h"

enum { BATCH_RECORDS = 4096, NAP_NANOSECONDS = 200000, UNANSWERED_QUESTIONS = 3 };

static const double spin_seconds = 0.002; // a short kernel ends sooner than a nap does
static const double asking_seconds = 0.5; // of silence, before asking if any thread still runs
static const double stopping_seconds = 1;

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

static ts_status fault(ts_gpu *gpu, CUresult result)
{
    const char *cause = NULL;
    gpu->driver.cuGetErrorString(result, &cause);
    gpu->is_lost = true;
    ts_error_set(&gpu->message, "The GPU ended the kernel: %s.", cause ? cause : "unknown error");
    return (ts_status){TS_END_FAULT, gpu->message.message};
}

// Returns how many records there were.
static unsigned drain(ts_gpu *gpu, ts_decoder *decoder)
{
    unsigned count = 0;
    for (const uint32_t *record;
         count < BATCH_RECORDS && !decoder->is_over && (record = ts_ring_take(&gpu->channel.ring));
         count++) {
        if (gpu->options.take_record)
            gpu->options.take_record(gpu->options.context, record);
        ts_decode(decoder, record);
    }
    __atomic_thread_fence(__ATOMIC_RELEASE);
    gpu->channel.page->mailbox.limit = gpu->channel.ring.position + PROBE_RING_SLOTS;
    return count;
}

static void serve_held_blocks(ts_gpu *gpu, const ts_decoder *decoder)
{
    const ts_gpu_options *options = &gpu->options;
    gpu->channel.page->mailbox.heartbeat++;
    for (uint32_t i = 0; options->may_begin_phase && i < decoder->launch->traced_count; i++) {
        uint32_t block = decoder->launch->first_traced + i, phase = decoder->phases[i];
        if (decoder->blocks[i] && gpu->channel.page->phases_allowed[block] <= phase &&
            options->may_begin_phase(options->context, block, phase))
            gpu->channel.page->phases_allowed[block] = phase + 1;
    }
}

// Threads that wait at a barrier cannot see the flag. Those end with the process.
void ts_gpu_stop_kernel(ts_gpu *gpu)
{
    ts_gpu_set_flag(gpu, offsetof(probe_control, stop), true);
    double deadline = ts_seconds() + stopping_seconds;
    CUresult result;
    while ((result = gpu->driver.cuStreamQuery(gpu->channel.stream)) == CUDA_ERROR_NOT_READY &&
           ts_seconds() < deadline)
        nap();
    gpu->is_lost |= result != CUDA_SUCCESS;
    // Records that nobody took must not pass for those of a later launch.
    gpu->channel.ring.position += 2 * (uint64_t)PROBE_RING_SLOTS;
}

ts_status ts_gpu_await(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_reporter *reporter)
{
    CUresult result;
    for (double began = ts_seconds();
         (result = gpu->driver.cuStreamQuery(gpu->channel.stream)) == CUDA_ERROR_NOT_READY;) {
        if (!reporter->keep_going(reporter->context)) {
            if (loaded->controls)
                ts_gpu_stop_kernel(gpu);
            gpu->is_lost |= !loaded->controls;
            return (ts_status){TS_END_CANCELLED, ""};
        }
        if (ts_seconds() - began > spin_seconds)
            nap();
    }
    if (result == CUDA_SUCCESS)
        result = gpu->driver.cuStreamSynchronize(gpu->channel.stream);
    return result == CUDA_SUCCESS ? (ts_status){TS_END_FINISHED, ""} : fault(gpu, result);
}

static ts_status probe_failure(ts_gpu *gpu, const ts_launch *launch)
{
    const volatile probe_mailbox *box = &gpu->channel.page->mailbox;
    const ts_module *module = launch->module;
    if (box->failure == PROBE_TURN_NEVER_CAME)
        ts_error_set(&gpu->message,
                     "The GPU could not follow the schedule: thread %u of block %u waited for a "
                     "thread that never ran. The blocks may not all fit on the GPU at once.",
                     box->failed_thread, box->failed_block);
    else if (box->failure == PROBE_LEFT_SCHEDULE && box->failed_site < module->site_count)
        ts_error_set(&gpu->message,
                     "The GPU left the schedule: thread %u of block %u made an access in %s that "
                     "the schedule does not have.",
                     box->failed_thread, box->failed_block,
                     module->functions[module->sites[box->failed_site].function].source_name);
    else if (box->failure == PROBE_UNKNOWN_TENSOR_MAP && box->failed_site < module->site_count)
        ts_error_set(&gpu->message,
                     "A tensor copy in %s has a map that is interleaved, for im2col or of another "
                     "rank, which is not supported.",
                     module->functions[module->sites[box->failed_site].function].source_name);
    else
        ts_error_set(&gpu->message,
                     "The kernel ended itself, after waiting too long for the host.");
    gpu->channel.page->mailbox.failure = PROBE_NO_FAILURE;
    return (ts_status){TS_END_FAULT, gpu->message.message};
}

typedef struct silence {
    uint64_t progress;
    double since;
    unsigned questions;
} silence;

// A thread may compute for long without an event, and other programs may have the GPU, so silence
// alone proves nothing. Returns a block whose threads all wait, once the GPU has taken several
// questions and no thread has answered that it runs; or TS_NONE.
static uint32_t find_deadlock(ts_gpu *gpu, const ts_decoder *decoder, silence *quiet, double now)
{
    if (decoder->progress != quiet->progress || gpu->channel.page->mailbox.is_running) {
        gpu->channel.page->mailbox.is_running = 0;
        *quiet = (silence){decoder->progress, now, 0};
    }
    if (quiet->questions && gpu->driver.cuStreamQuery(gpu->side_stream) == CUDA_ERROR_NOT_READY)
        quiet->since = now;
    if (now - quiet->since < asking_seconds)
        return TS_NONE;
    if (quiet->questions == UNANSWERED_QUESTIONS)
        return ts_find_waiting_block(decoder);
    ts_gpu_set_flag(gpu, offsetof(probe_control, is_asked), true);
    *quiet = (silence){decoder->progress, now, quiet->questions + 1};
    return TS_NONE;
}

static ts_status watch(ts_gpu *gpu, ts_decoder *decoder, bool (*lets_go)(void *context),
                       void *context, bool *may_stay)
{
    const ts_reporter *reporter = decoder->reporter;
    CUresult result = CUDA_ERROR_NOT_READY;
    silence quiet = {.since = ts_seconds()};
    for (double last_heard = quiet.since;;) {
        unsigned count = drain(gpu, decoder);
        if (decoder->is_over || !reporter->keep_going(reporter->context)) {
            ts_error_set(&gpu->message, "%s",
                         decoder->status.ending ? decoder->status.message : "");
            return (ts_status){decoder->status.ending, gpu->message.message};
        }
        serve_held_blocks(gpu, decoder);
        double now = ts_seconds();
        if (count)
            last_heard = now;
        else if (result != CUDA_ERROR_NOT_READY)
            break; // the log was drained once more after the kernel ended
        else if (gpu->channel.page->mailbox.failure)
            return probe_failure(gpu, decoder->launch);
        else if ((result = gpu->driver.cuStreamQuery(gpu->channel.stream)) != CUDA_ERROR_NOT_READY)
            continue;
        *may_stay = lets_go && result == CUDA_ERROR_NOT_READY && lets_go(context);
        if (*may_stay)
            return (ts_status){TS_END_FINISHED, ""};
        uint32_t stuck = find_deadlock(gpu, decoder, &quiet, now);
        if (stuck != TS_NONE) {
            ts_error_set(&gpu->message,
                         "No thread of block %u can move: each waits for one that waits elsewhere.",
                         stuck);
            return (ts_status){TS_END_DEADLOCK, gpu->message.message};
        }
        if (now - last_heard > spin_seconds)
            nap();
    }
    if (gpu->channel.page->mailbox.failure)
        return probe_failure(gpu, decoder->launch);
    *may_stay = true;
    return result == CUDA_SUCCESS ? (ts_status){TS_END_FINISHED, ""} : fault(gpu, result);
}

ts_status ts_gpu_watch(ts_gpu *gpu, ts_decoder *decoder, bool (*lets_go)(void *context),
                       void *context)
{
    bool may_stay = false;
    ts_status status = watch(gpu, decoder, lets_go, context, &may_stay);
    if (!may_stay)
        ts_gpu_stop_kernel(gpu);
    return status;
}

ts_status ts_gpu_run_logged(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                            const ts_reporter *reporter)
{
    if (!ts_gpu_begin_launch(gpu, loaded, launch, &gpu->message))
        return (ts_status){TS_END_REFUSED, gpu->message.message};
    ts_decoder decoder;
    ts_decoder_open(&decoder, launch, reporter);
    ts_status status = ts_gpu_watch(gpu, &decoder, NULL, NULL);
    ts_decoder_close(&decoder);
    return status;
}

ts_status ts_gpu_run(ts_backend *backend, const ts_launch *launch, const ts_reporter *reporter)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    ts_status status;
    return ts_gpu_run_untraced(gpu, launch, reporter, &status)
               ? status
               : ts_gpu_run_logged(gpu, ts_gpu_module_of(gpu, launch), launch, reporter);
}
