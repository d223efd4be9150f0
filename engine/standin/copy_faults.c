#include "standin/copy_faults.h"

#include <stdlib.h>
#include <string.h>

#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/host_buffers.h"

static void report(ts_host_kind kind, char *text)
{
    runtime_record(kind, text, strlen(text));
    free(text);
}

static char *row_numbered(side place, struct cudaExtent extent, size_t number)
{
    return row_start(place, number % extent.height, number / extent.height);
}

static size_t reach_of(side place, struct cudaExtent extent)
{
    return (size_t)(row_start(place, extent.height - 1, extent.depth - 1) - place.start) +
           extent.width;
}

void fit_host_buffer(side place, const char *role, struct cudaExtent *extent)
{
    host_buffer buffer;
    if (allocation_at(place.start) || !find_host_buffer(place.start, &buffer))
        return;
    if (buffer.is_freed)
        report(TS_HOST_OVERRUN,
               ts_format(
                   "%s: the %s is in a block of the host's heap, of %zu bytes, that has been freed",
                   call_name(), role, buffer.size));
    size_t offset = (size_t)(place.start - buffer.start), room = buffer.size - offset;
    size_t reach = reach_of(place, *extent);
    if (reach <= room)
        return;
    report(TS_HOST_OVERRUN,
           ts_format("%s: %zu bytes at offset %zu overrun the %s, %s%s, which has %zu bytes",
                     call_name(), reach, offset, role,
                     buffer.name ? "the host variable " : "a block of the host's heap",
                     buffer.name ? buffer.name : "", buffer.size));
    while (extent->depth > 1 && reach_of(place, *extent) > room)
        extent->depth--;
    if (extent->width > room)
        *extent = (struct cudaExtent){room, 1, 1};
    else
        extent->height = TS_MIN(extent->height, (room - extent->width) / place.pitch + 1);
}

// A copy of each byte onto itself changes nothing, in any order.
void report_any_overlap(side to, side from, struct cudaExtent extent)
{
    if (to.start >= from.start + reach_of(from, extent) ||
        from.start >= to.start + reach_of(to, extent))
        return;
    size_t rows = extent.height * extent.depth;
    for (size_t written = 0, read = 0; written < rows && read < rows;) {
        const char *target = row_numbered(to, extent, written);
        const char *source = row_numbered(from, extent, read);
        size_t apart = (size_t)(target > source ? target - source : source - target);
        if (apart < extent.width && (apart || written != read)) {
            report(TS_HOST_OVERLAPPING_COPY,
                   ts_format("%s: the source and the destination overlap, in %zu of %s%zu bytes",
                             call_name(), extent.width - apart, rows > 1 ? "a row's " : "",
                             extent.width));
            return;
        }
        written += target <= source;
        read += source <= target;
    }
}
