// What the host and one running launch talk through.
#include <stdlib.h>
#include <string.h>

#include "gpu/device.h"

bool ts_gpu_open_channel(ts_gpu *gpu, ts_channel *channel, ts_error *error)
{
    const char *action = "set up the probe";
    *channel = (ts_channel){0};
    if (!TS_TRY(gpu, action, error, cuMemHostAlloc, (void **)&channel->page, sizeof *channel->page,
                CU_MEMHOSTALLOC_DEVICEMAP) ||
        !TS_TRY(gpu, action, error, cuStreamCreate, &channel->stream, CU_STREAM_NON_BLOCKING))
        return false;
    memset(channel->page, 0, sizeof *channel->page);
    channel->page->mailbox.bits[1] = 1;
    return true;
}

void ts_gpu_close_channel(ts_gpu *gpu, ts_channel *channel)
{
    if (!gpu->is_lost && channel->stream) {
        gpu->driver.cuMemFreeHost(channel->page);
        gpu->driver.cuMemFreeHost((void *)channel->ring.slots);
        gpu->driver.cuMemFree(channel->tables);
        gpu->driver.cuStreamDestroy(channel->stream);
    }
    free(channel->ring.record);
}

uint32_t ts_gpu_dynamic_shared(const ts_gpu_module *loaded, const ts_launch *launch)
{
    uint32_t bytes = launch->dynamic_shared;
    while (loaded->controls_in_use >> bytes % PROBE_CONTROLS & 1)
        bytes++;
    return bytes;
}

bool ts_gpu_upload_control(ts_gpu *gpu, const ts_gpu_module *loaded, const ts_launch *launch,
                           const probe_control *control, ts_error *error)
{
    gpu->channel.control =
        loaded->controls + ts_gpu_dynamic_shared(loaded, launch) % PROBE_CONTROLS * sizeof *control;
    return TS_TRY(gpu, "set up the launch", error, cuMemcpyHtoD, gpu->channel.control, control,
                  sizeof *control);
}

void ts_gpu_set_flag(ts_gpu *gpu, size_t offset, bool value)
{
    gpu->driver.cuMemcpyHtoDAsync(gpu->channel.control + offset,
                                  (const void *)&gpu->channel.page->mailbox.bits[value],
                                  sizeof(uint32_t), gpu->side_stream);
}
