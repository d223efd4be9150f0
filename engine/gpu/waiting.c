// Sets a launch aside once its threads only poll, so that the host or another kernel can answer.
// It stays on the GPU, but stands still. Taking a busy launch for a waiting one costs only time.
#include <stdlib.h>

#include "gpu/device.h"

enum { ENOUGH_POLLS = 4 }; // reports of them, with nothing else done in between

static const double first_quiet_seconds = 0.05, later_quiet_seconds = 0.001;
static const double counting_after_seconds = 0.01; // so that a short launch pays nothing
static const double restless_seconds = 1; // for a loop that works until a flag tells it to stop
static const double parking_seconds = 0.1;

typedef enum stage { UNWATCHED, COUNTING, PARKING, PARKED } stage;

typedef struct waiting_launch {
    ts_gpu *gpu;
    ts_decoder decoder;
    ts_channel channel; // while it is set aside; until then the one that takes its place
    uint32_t control_bit;
    stage stage;
    double began, since, quiet_seconds;
    uint64_t deeds;
    unsigned polls;
} waiting_launch;

static void enter(waiting_launch *waiting, stage next)
{
    waiting->stage = next;
    waiting->since = ts_seconds();
    waiting->polls = 0;
    waiting->deeds = waiting->decoder.deeds;
}

static bool has_polled_enough(waiting_launch *waiting, double now)
{
    volatile probe_mailbox *box = &waiting->gpu->channel.page->mailbox;
    if (waiting->deeds != waiting->decoder.deeds)
        enter(waiting, COUNTING);
    if (!box->is_polling)
        return false;
    box->is_polling = 0;
    return (++waiting->polls >= ENOUGH_POLLS && now - waiting->since > waiting->quiet_seconds) ||
           now - waiting->began > restless_seconds;
}

static bool is_parked(void *context)
{
    waiting_launch *waiting = context;
    ts_gpu *gpu = waiting->gpu;
    volatile probe_mailbox *box = &gpu->channel.page->mailbox;
    double now = ts_seconds();
    if (waiting->stage == UNWATCHED && now - waiting->began > counting_after_seconds) {
        box->is_polling = 0;
        ts_gpu_set_flag(gpu, offsetof(probe_control, counts_polls), true);
        enter(waiting, COUNTING);
    } else if (waiting->stage == COUNTING && has_polled_enough(waiting, now)) {
        box->parked_at = 0;
        ts_gpu_set_flag(gpu, offsetof(probe_control, is_set_aside), true);
        enter(waiting, PARKING);
    } else if (waiting->stage == PARKING && box->parked_at) {
        waiting->stage = gpu->channel.ring.position + 1 >= box->parked_at ? PARKED : PARKING;
    } else if (waiting->stage == PARKING && now - waiting->since > parking_seconds) {
        ts_gpu_set_flag(gpu, offsetof(probe_control, is_set_aside), false);
        enter(waiting, COUNTING);
    }
    return waiting->stage == PARKED;
}

static void swap_channels(waiting_launch *waiting)
{
    ts_channel other = waiting->gpu->channel;
    waiting->gpu->channel = waiting->channel;
    waiting->channel = other;
}

// One control has to stay free for the launches that go on.
static bool provide_for_others(waiting_launch *waiting, ts_gpu_module *loaded)
{
    ts_gpu *gpu = waiting->gpu;
    if (__builtin_popcount(loaded->controls_in_use) + 1 == PROBE_CONTROLS)
        return false;
    if (gpu->spare_channels.count)
        waiting->channel = gpu->spare_channels.items[--gpu->spare_channels.count];
    else if (!ts_gpu_open_channel(gpu, &waiting->channel, &gpu->message))
        return false;
    waiting->control_bit =
        1U << ts_gpu_dynamic_shared(loaded, waiting->decoder.launch) % PROBE_CONTROLS;
    loaded->controls_in_use |= waiting->control_bit;
    gpu->waiting_count++;
    return true;
}

static void resume(waiting_launch *waiting)
{
    ts_gpu *gpu = waiting->gpu;
    gpu->driver.cuStreamSynchronize(NULL); // copies that may hold its answer
    gpu->channel.page->mailbox.is_polling = 0;
    ts_gpu_set_flag(gpu, offsetof(probe_control, is_set_aside), false);
    waiting->quiet_seconds = later_quiet_seconds;
    enter(waiting, COUNTING);
}

static void finish(waiting_launch *waiting, ts_gpu_module *loaded)
{
    ts_gpu *gpu = waiting->gpu;
    if (waiting->stage != UNWATCHED && !gpu->is_lost)
        gpu->driver.cuStreamSynchronize(gpu->side_stream); // or a flag may reach the next launch
    if (waiting->control_bit) {
        loaded->controls_in_use &= ~waiting->control_bit;
        TS_PUSH(gpu->spare_channels, waiting->channel);
        gpu->waiting_count--;
    }
    while (!gpu->waiting_count && gpu->unfreed.count)
        ts_gpu_free(gpu, gpu->unfreed.items[--gpu->unfreed.count]);
    ts_decoder_close(&waiting->decoder);
    free(waiting);
}

ts_status ts_gpu_run_spell(ts_backend *backend, const ts_launch *launch,
                           const ts_reporter *reporter, ts_patience patience,
                           ts_suspension *suspension)
{
    ts_gpu *gpu = ts_gpu_enter(backend);
    ts_gpu_module *loaded = &gpu->modules.items[launch->module_index];
    waiting_launch *waiting = suspension->state;
    ts_status status = {TS_END_CANCELLED, ""};
    *suspension = (ts_suspension){.has_moved = true};
    if (waiting) {
        swap_channels(waiting);
    } else if (ts_gpu_run_untraced(gpu, launch, reporter, &status)) {
        return status;
    } else if (ts_gpu_begin_launch(gpu, loaded, launch, &gpu->message)) {
        waiting =
            ts_copy(&(waiting_launch){gpu, .quiet_seconds = first_quiet_seconds}, sizeof *waiting);
        ts_decoder_open(&waiting->decoder, launch, reporter);
    } else {
        return (ts_status){TS_END_REFUSED, gpu->message.message};
    }
    const uint64_t deeds = waiting->decoder.deeds;
    waiting->began = ts_seconds();
    if (patience == TS_ABANDON) {
        ts_gpu_stop_kernel(gpu);
    } else {
        if (waiting->stage == PARKED)
            resume(waiting);
        status = ts_gpu_watch(gpu, &waiting->decoder, patience == TS_MAY_WAIT ? is_parked : NULL,
                              waiting);
    }
    if (waiting->stage == PARKED && patience == TS_MAY_WAIT) {
        if (waiting->control_bit || provide_for_others(waiting, loaded)) {
            swap_channels(waiting);
            *suspension = (ts_suspension){waiting, waiting->decoder.deeds != deeds};
            return status;
        }
        resume(waiting);
        status = ts_gpu_watch(gpu, &waiting->decoder, NULL, NULL);
    }
    finish(waiting, loaded);
    return status;
}
