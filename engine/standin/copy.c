// Copies and memsets: flat, pitched, three-dimensional, and by symbol.
#include <stdlib.h>
#include <string.h>

#include "standin/agents.h"

#define refuse_copy(...) refuse_as(TS_HOST_BAD_COPY, __VA_ARGS__)
#define FILL_BYTES TS_MIB

_Thread_local volatile sig_atomic_t is_copying;

// One side of a copy: rows `pitch` bytes apart, in layers of `rows` rows.
typedef struct side {
    char *start;
    size_t pitch, rows;
} side;

// The stream of a copy, and whether the call is the Async form.
typedef struct timing {
    cudaStream_t stream;
    bool is_async;
} timing;
#define NOW ((timing){NULL, false})
#define LATER(stream) ((timing){stream, true})

static side flat(const void *start, size_t size)
{
    return (side){(char *)start, size, 1};
}

static struct cudaExtent rectangle(size_t width, size_t height)
{
    return (struct cudaExtent){width, height, 1};
}

static bool is_empty(struct cudaExtent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

static char *row_start(side place, size_t row, size_t layer)
{
    return place.start + (layer * place.rows + row) * place.pitch;
}

static cudaError_t check_side(side place, const char *role, struct cudaExtent extent,
                              bool must_be_device)
{
    const allocation *memory = allocation_at(place.start);
    if (!place.start)
        return refuse_copy(cudaErrorInvalidValue, "the %s is a null pointer", role);
    if (extent.width > place.pitch)
        return refuse_copy(cudaErrorInvalidPitchValue,
                           "rows of %zu bytes are wider than the %s's pitch of %zu", extent.width,
                           role, place.pitch);
    if (!memory && must_be_device)
        return refuse_copy(cudaErrorInvalidValue,
                           "the %s is not device memory: it is a host pointer, or was freed", role);
    if (!memory)
        return cudaSuccess;
    // In floating point, since the product of three sizes may overflow.
    double last_row = (double)(extent.depth - 1) * (double)place.rows + (double)(extent.height - 1);
    double reach = last_row * (double)place.pitch + (double)extent.width;
    size_t offset = (size_t)(place.start - memory->start);
    if (reach > (double)(memory->size - offset))
        return refuse_copy(cudaErrorInvalidValue,
                           "%.0f bytes at offset %zu overrun the %s, which has %zu bytes", reach,
                           offset, role, memory->size);
    return cudaSuccess;
}

static void copy_row(char *to, const char *from, size_t size)
{
    bool to_device = is_on_device(allocation_at(to));
    bool from_device = is_on_device(allocation_at(from));
    ts_session *session = runtime.live.session;
    ts_error error = {0};
    if (to_device && from_device)
        require(ts_session_copy(session, (uintptr_t)to, (uintptr_t)from, size, &error), &error);
    else if (to_device)
        require(ts_session_write(session, (uintptr_t)to, from, size, &error), &error);
    else if (from_device)
        require(ts_session_read(session, (uintptr_t)from, to, size, &error), &error);
    else
        memmove(to, from, size);
    if (!to_device)
        ts_session_note_store(session, to, size);
}

static void record_call(struct cudaExtent extent, const side *from, side to)
{
    char *text = ts_format("%s: %zu bytes %s%s %s %s", call_name(),
                           extent.width * extent.height * extent.depth, from ? "from " : "",
                           from ? memory_name(allocation_at(from->start)) : "set",
                           from ? "to" : "in", memory_name(allocation_at(to.start)));
    runtime_record(TS_HOST_CALL, text, strlen(text));
    free(text);
}

typedef TS_VECTOR(ts_extent) span_list;

static void add_spans(span_list *spans, side place, struct cudaExtent extent, bool writes)
{
    ts_extent span = {.writes = writes,
                      .size = extent.width,
                      .pitch = extent.height > 1 ? place.pitch : extent.width,
                      .rows = extent.height};
    for (size_t layer = 0; layer < extent.depth && locate_span(row_start(place, 0, layer), &span);
         layer++)
        TS_PUSH(*spans, span);
}

static bool is_host_only(const allocation *memory)
{
    return !memory || memory->kind == MEMORY_PINNED || memory->kind == MEMORY_REGISTERED;
}

// As the runtime's manual has it, under "API synchronization behavior". A memset has no source.
static void queue_copy(side to, const side *from, struct cudaExtent extent, timing when)
{
    const allocation *target = allocation_at(to.start);
    const allocation *source = from ? allocation_at(from->start) : target;
    bool is_staged = !when.is_async && !source && is_on_device(target);
    bool stays_on_device = is_on_device(source) && is_on_device(target);
    agent *stream = stream_agent(when.stream);
    if (is_staged)
        host_waits_for(&enter_stream(stream)->clock);
    span_list spans = {0};
    if (from)
        add_spans(&spans, *from, extent, false);
    add_spans(&spans, to, extent, true);
    queue_work(stream, is_staged ? TS_WORK_STAGED_COPY : TS_WORK_COPY, spans.items, spans.count);
    free(spans.items);
    bool stays_on_host = from && is_host_only(source) && is_host_only(target);
    if (when.is_async ? !target || stays_on_host : !is_staged && !stays_on_device)
        host_waits_for(&stream->clock);
}

static cudaError_t copy_rows(side to, side from, struct cudaExtent extent, enum cudaMemcpyKind kind,
                             timing when)
{
    if (!when.is_async && reveal_device_results())
        return runtime.sticky_error;
    if (kind > cudaMemcpyDefault)
        return refuse_copy(cudaErrorInvalidMemcpyDirection, "%d is no cudaMemcpyKind", kind);
    if (is_empty(extent))
        return cudaSuccess;
    bool within_device = kind == cudaMemcpyDeviceToDevice;
    cudaError_t status =
        check_side(to, "destination", extent, within_device || kind == cudaMemcpyHostToDevice);
    if (!status)
        status =
            check_side(from, "source", extent, within_device || kind == cudaMemcpyDeviceToHost);
    if (status)
        return status;
    record_call(extent, &from, to);
    queue_copy(to, &from, extent, when);
    is_copying = true;
    for (size_t layer = 0; layer < extent.depth; layer++)
        for (size_t row = 0; row < extent.height; row++)
            copy_row(row_start(to, row, layer), row_start(from, row, layer), extent.width);
    is_copying = false;
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    return CUDA_CALL(copy_rows(flat(to, size), flat(from, size), rectangle(size, 1), kind, NOW));
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return STREAM_CALL(stream, copy_rows(flat(to, size), flat(from, size), rectangle(size, 1), kind,
                                         LATER(stream)));
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return CUDA_CALL(
        copy_rows(flat(to, to_pitch), flat(from, from_pitch), rectangle(width, height), kind, NOW));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return STREAM_CALL(stream, copy_rows(flat(to, to_pitch), flat(from, from_pitch),
                                         rectangle(width, height), kind, LATER(stream)));
}

static side box_side(struct cudaPitchedPtr box, struct cudaPos corner)
{
    side place = {box.ptr, box.pitch, box.ysize};
    if (place.start)
        place.start = row_start(place, corner.y, corner.z) + corner.x;
    return place;
}

static cudaError_t copy_box(const struct cudaMemcpy3DParms *copy, timing when)
{
    if (!copy)
        return refuse_null();
    return copy_rows(box_side(copy->dstPtr, copy->dstPos), box_side(copy->srcPtr, copy->srcPos),
                     copy->extent, copy->kind, when);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *copy)
{
    return CUDA_CALL(copy_box(copy, NOW));
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream)
{
    return STREAM_CALL(stream, copy_box(copy, LATER(stream)));
}

// `host_kind` is the direction that this call takes when its other side is the host.
static cudaError_t copy_symbol(const void *symbol, size_t offset, const void *other, size_t size,
                               enum cudaMemcpyKind kind, enum cudaMemcpyKind host_kind, timing when)
{
    char *address;
    size_t symbol_size;
    if (!find_variable(symbol, &address, &symbol_size))
        return refuse_symbol(TS_HOST_BAD_COPY);
    if (offset > symbol_size || size > symbol_size - offset)
        return refuse_copy(cudaErrorInvalidValue,
                           "%zu bytes at offset %zu overrun the variable, which has %zu bytes",
                           size, offset, symbol_size);
    if (kind != host_kind && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault)
        return refuse_copy(cudaErrorInvalidMemcpyDirection, "its cudaMemcpyKind is the wrong way");
    side variable = flat(address + offset, size), buffer = flat(other, size);
    return host_kind == cudaMemcpyHostToDevice
               ? copy_rows(variable, buffer, rectangle(size, 1), kind, when)
               : copy_rows(buffer, variable, rectangle(size, 1), kind, when);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return CUDA_CALL(copy_symbol(symbol, offset, from, size, kind, cudaMemcpyHostToDevice, NOW));
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return STREAM_CALL(stream, copy_symbol(symbol, offset, from, size, kind, cudaMemcpyHostToDevice,
                                           LATER(stream)));
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    return CUDA_CALL(copy_symbol(symbol, offset, to, size, kind, cudaMemcpyDeviceToHost, NOW));
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return STREAM_CALL(
        stream, copy_symbol(symbol, offset, to, size, kind, cudaMemcpyDeviceToHost, LATER(stream)));
}

static cudaError_t fill(side to, int value, struct cudaExtent extent, timing when)
{
    if (is_empty(extent))
        return cudaSuccess;
    cudaError_t status = check_side(to, "destination", extent, true);
    if (status)
        return status;
    record_call(extent, NULL, to);
    queue_copy(to, NULL, extent, when);
    size_t piece = TS_MIN(extent.width, FILL_BYTES);
    char *pattern = memset(ts_alloc(piece, 1), value, piece);
    for (size_t layer = 0; layer < extent.depth; layer++)
        for (size_t row = 0; row < extent.height; row++)
            for (size_t done = 0; done < extent.width; done += piece)
                copy_row(row_start(to, row, layer) + done, pattern,
                         TS_MIN(piece, extent.width - done));
    free(pattern);
    return cudaSuccess;
}

cudaError_t cudaMemset(void *to, int value, size_t size)
{
    return CUDA_CALL(fill(flat(to, size), value, rectangle(size, 1), NOW));
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    return STREAM_CALL(stream, fill(flat(to, size), value, rectangle(size, 1), LATER(stream)));
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height)
{
    return CUDA_CALL(fill(flat(to, pitch), value, rectangle(width, height), NOW));
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    return STREAM_CALL(stream,
                       fill(flat(to, pitch), value, rectangle(width, height), LATER(stream)));
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr to, int value, struct cudaExtent extent)
{
    return CUDA_CALL(fill(box_side(to, (struct cudaPos){0}), value, extent, NOW));
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                              cudaStream_t stream)
{
    return STREAM_CALL(stream,
                       fill(box_side(to, (struct cudaPos){0}), value, extent, LATER(stream)));
}
