#include "standin/copy.h"

#include <stdlib.h>
#include <string.h>

#include "standin/agents.h"
#include "standin/allocations.h"
#include "standin/arrays.h"
#include "standin/built_code.h"
#include "standin/call.h"
#include "standin/copy_faults.h"
#include "standin/crashes.h"
#include "standin/observer.h"
#include "standin/operation.h"
#include "standin/pools.h"
#include "standin/process.h"
#include "standin/unwritten_copies.h"
#include "standin/variables.h"

#define FILL_BYTES TS_MIB

static bool is_empty(struct cudaExtent extent)
{
    return !extent.width || !extent.height || !extent.depth;
}

// Until a copy is due, memory that a graph has yet to allocate will do.
static cudaError_t check_side(side place, const char *role, struct cudaExtent extent,
                              bool must_be_device, bool is_due)
{
    const allocation *memory = allocation_at(place.start);
    if (!memory && !is_due)
        memory = graph_memory_at(place.start);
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

// Bytes of pinned or managed memory that host code never stored to stay unwritten.
static void pass_on_unwritten(char *to, const char *from, size_t size)
{
    if (runtime.spec.detail == TS_DETAIL_OUTPUT || runtime.hosts_language ||
        !has_guard(allocation_at(from)))
        return;
    uint8_t *bits = ts_session_stored_bits(runtime.live.session, from, size);
    if (bits && !host_code_is_unwatched())
        ts_session_note_written_bits(runtime.live.session, (uintptr_t)to, size, bits);
    free(bits);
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
    if (to_device && !from_device)
        pass_on_unwritten(to, from, size);
    if (!to_device) {
        ts_session_note_store(session, to, size);
        follow_unwritten_bytes((uintptr_t)to, size, true);
    }
}

static void record_call(const operation *work, struct cudaExtent extent, const side *from, side to)
{
    char *text = ts_format("%s: %zu bytes %s%s %s %s", work->call,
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

// A blocking copy between two devices stands in the default streams of both.
static void meet_other_devices(agent *stream, const allocation *source, const allocation *target)
{
    const allocation *sides[] = {source, target};
    for (size_t i = 0; i < TS_COUNT(sides); i++) {
        if (!sides[i] || !is_on_device(sides[i]) || sides[i]->device == stream->device)
            continue;
        agent *other = enter_stream(legacy_agent(sides[i]->device));
        stream_waits_for(stream, &other->clock);
        stream_waits_for(other, &stream->clock);
    }
}

// As the runtime's manual has it, under "API synchronization behavior". A memset has no source.
static void queue_copy(const operation *work, agent *stream, side to, const side *from,
                       struct cudaExtent extent)
{
    const allocation *target = allocation_at(to.start);
    const allocation *source = from ? allocation_at(from->start) : target;
    bool is_staged = work->blocks_host && !source && is_on_device(target);
    bool stays_on_device = is_on_device(source) && is_on_device(target);
    bool stays_on_host = from && is_host_only(source) && is_host_only(target);
    record_call(work, extent, from, to);
    if (work->blocks_host)
        meet_other_devices(stream, source, target);
    if (is_staged)
        host_waits_for(&enter_stream(stream)->clock);
    span_list spans = {0};
    if (from)
        add_spans(&spans, *from, extent, false);
    add_spans(&spans, to, extent, true);
    report_operation(work, stream, is_staged ? TS_WORK_STAGED_COPY : TS_WORK_COPY, spans.items,
                     spans.count);
    free(spans.items);
    if (work->blocks_host)
        meet_other_devices(stream, source, target);
    if (work->blocks_host ? !is_staged && !stays_on_device
                          : !stream->graph_launch && (!target || stays_on_host))
        host_waits_for(&stream->clock);
}

static side box_side(struct cudaPitchedPtr box, struct cudaPos corner)
{
    side place = {box.ptr, box.pitch, box.ysize};
    if (place.start)
        place.start = row_start(place, corner.y, corner.z) + corner.x;
    return place;
}

// A copy with its arrays taken for the memory that they are, and its width in bytes.
typedef struct plain_copy {
    side to, from;
    struct cudaExtent extent;
} plain_copy;

static cudaError_t take_array(cudaArray_const_t array, struct cudaPos corner,
                              struct cudaExtent extent, side *place, size_t *width)
{
    if (!array || check_array(array))
        return array ? cudaErrorInvalidResourceHandle : cudaSuccess;
    struct cudaExtent whole = {array->extent.width, TS_MAX(array->extent.height, 1U),
                               TS_MAX(array->extent.depth, 1U)};
    if (corner.x + extent.width > whole.width || corner.y + extent.height > whole.height ||
        corner.z + extent.depth > whole.depth)
        return refuse_copy(
            cudaErrorInvalidValue,
            "%zu x %zu x %zu elements from (%zu, %zu, %zu) overrun an array of %zu x %zu x %zu",
            extent.width, extent.height, extent.depth, corner.x, corner.y, corner.z, whole.width,
            whole.height, whole.depth);
    size_t element = element_bytes(array->format);
    corner.x *= element;
    *place = box_side((struct cudaPitchedPtr){array->data, whole.width * element, 0, whole.height},
                      corner);
    *width = extent.width * element;
    return cudaSuccess;
}

static cudaError_t check_copy(const struct cudaMemcpy3DParms *copy, plain_copy *plain, bool is_due)
{
    enum cudaMemcpyKind kind = copy->kind;
    *plain = (plain_copy){box_side(copy->dstPtr, copy->dstPos),
                          box_side(copy->srcPtr, copy->srcPos), copy->extent};
    if (kind > cudaMemcpyDefault)
        return refuse_copy(cudaErrorInvalidMemcpyDirection, "%d is no cudaMemcpyKind", kind);
    if (is_empty(copy->extent))
        return cudaSuccess;
    bool within_device = kind == cudaMemcpyDeviceToDevice;
    cudaError_t status = THEN(
        take_array(copy->dstArray, copy->dstPos, copy->extent, &plain->to, &plain->extent.width),
        take_array(copy->srcArray, copy->srcPos, copy->extent, &plain->from, &plain->extent.width));
    if (!status)
        status = check_side(plain->to, "destination", plain->extent,
                            within_device || kind == cudaMemcpyHostToDevice, is_due);
    if (!status)
        status = check_side(plain->from, "source", plain->extent,
                            within_device || kind == cudaMemcpyDeviceToHost, is_due);
    return status;
}

// The part past a host buffer is left out, since tilestep's own memory may lie there.
static void fit_host_buffers(plain_copy *copy)
{
    if (runtime.spec.detail == TS_DETAIL_OUTPUT || runtime.hosts_language)
        return;
    if (!is_empty(copy->extent))
        fit_host_buffer(copy->to, "destination", &copy->extent);
    if (!is_empty(copy->extent))
        fit_host_buffer(copy->from, "source", &copy->extent);
}

static void judge_copy(struct cudaMemcpy3DParms *copy, plain_copy plain)
{
    if (runtime.spec.detail == TS_DETAIL_OUTPUT || is_empty(plain.extent))
        return;
    size_t element = plain.extent.width / copy->extent.width;
    fit_host_buffers(&plain);
    copy->extent = plain.extent;
    copy->extent.width /= element;
    if (!is_empty(plain.extent))
        report_any_overlap(plain.to, plain.from, plain.extent);
}

cudaError_t describe_copy(operation *work, const struct cudaMemcpy3DParms *copy)
{
    plain_copy plain;
    *work = new_operation(cudaGraphNodeTypeMemcpy);
    if (!copy)
        return refuse_null();
    work->copy = *copy;
    cudaError_t status = check_copy(copy, &plain, false);
    if (!status)
        judge_copy(&work->copy, plain);
    return status;
}

cudaError_t describe_flat_copy(operation *work, void *to, const void *from, size_t size,
                               enum cudaMemcpyKind kind)
{
    return describe_copy(work, &(struct cudaMemcpy3DParms){.dstPtr = {to, size, size, 1},
                                                           .srcPtr = {(void *)from, size, size, 1},
                                                           .extent = {size, 1, 1},
                                                           .kind = kind});
}

cudaError_t describe_symbol_copy(operation *work, const void *symbol, const void *other,
                                 size_t size, size_t offset, enum cudaMemcpyKind kind,
                                 enum cudaMemcpyKind host_kind)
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
    return host_kind == cudaMemcpyHostToDevice
               ? describe_flat_copy(work, address + offset, other, size, kind)
               : describe_flat_copy(work, (void *)other, address + offset, size, kind);
}

cudaError_t perform_copy(const operation *work, agent *doer)
{
    plain_copy copy;
    if (work->blocks_host && reveal_device_results())
        return runtime.sticky_error;
    cudaError_t status = check_copy(&work->copy, &copy, true);
    if (!status && doer->graph_launch) // its host buffers may have gone since it was described
        fit_host_buffers(&copy);
    if (status || is_empty(copy.extent))
        return status;
    queue_copy(work, doer, copy.to, &copy.from, copy.extent);
    bool fetches =
        is_on_device(allocation_at(copy.from.start)) && !is_on_device(allocation_at(copy.to.start));
    fetched_rows fetched = {0};
    is_copying = true;
    for (size_t layer = 0; layer < copy.extent.depth; layer++) {
        for (size_t row = 0; row < copy.extent.height; row++) {
            char *to = row_start(copy.to, row, layer), *from = row_start(copy.from, row, layer);
            copy_row(to, from, copy.extent.width);
            if (fetches)
                add_fetched_row(&fetched, to, from, copy.extent.width);
        }
    }
    is_copying = false;
    judge_fetched_rows(&fetched, work);
    return cudaSuccess;
}

bool holds_host_until_done(const operation *work)
{
    plain_copy copy;
    if (work->type == cudaGraphNodeTypeMemset)
        return work->blocks_host && !is_on_device(allocation_at(work->fill.to.ptr));
    if (work->type != cudaGraphNodeTypeMemcpy || check_copy(&work->copy, &copy, false))
        return false;
    const allocation *source = allocation_at(copy.from.start),
                     *target = allocation_at(copy.to.start);
    if (work->blocks_host)
        return !is_on_device(source) || !is_on_device(target);
    return is_host_only(source) ? is_host_only(target) : !target;
}

void *stage_source(operation *work)
{
    plain_copy copy;
    if (work->type != cudaGraphNodeTypeMemcpy || check_copy(&work->copy, &copy, false) ||
        is_empty(copy.extent) || allocation_at(copy.from.start) || graph_memory_at(copy.from.start))
        return NULL;
    const char *last_row = row_start(copy.from, copy.extent.height - 1, copy.extent.depth - 1);
    is_copying = true;
    work->copy.srcPtr.ptr =
        ts_copy(copy.from.start, (size_t)(last_row - copy.from.start) + copy.extent.width);
    is_copying = false;
    work->copy.srcPos = (struct cudaPos){0};
    return work->copy.srcPtr.ptr;
}

static cudaError_t check_fill(const memory_fill *fill, bool is_due)
{
    if (is_empty(fill->extent))
        return cudaSuccess;
    return check_side(box_side(fill->to, (struct cudaPos){0}), "destination", fill->extent, true,
                      is_due);
}

cudaError_t describe_fill(operation *work, memory_fill fill)
{
    *work = new_operation(cudaGraphNodeTypeMemset);
    work->fill = fill;
    return check_fill(&fill, false);
}

cudaError_t describe_memset(operation *work, const struct cudaMemsetParams *set)
{
    unsigned element = set ? set->elementSize : 0;
    if (element != 1 && element != 2 && element != 4)
        return refuse_copy(cudaErrorInvalidValue, "its elements must have 1, 2 or 4 bytes");
    size_t width = set->width * element;
    return describe_fill(work, (memory_fill){{set->dst, set->height > 1 ? set->pitch : width},
                                             {width, set->height, 1},
                                             set->value,
                                             element});
}

cudaError_t perform_fill(const operation *work, agent *doer)
{
    const memory_fill *fill = &work->fill;
    struct cudaExtent extent = fill->extent;
    cudaError_t status = check_fill(fill, true);
    if (status || is_empty(extent))
        return status;
    side to = box_side(fill->to, (struct cudaPos){0});
    queue_copy(work, doer, to, NULL, extent);
    size_t piece = TS_MIN(extent.width, FILL_BYTES);
    char *pattern = memset(ts_alloc(piece, 1), (int)fill->value, piece);
    for (size_t at = 0; fill->element_size > 1 && at < piece; at += fill->element_size)
        memcpy(pattern + at, &fill->value, fill->element_size);
    for (size_t layer = 0; layer < extent.depth; layer++)
        for (size_t row = 0; row < extent.height; row++)
            for (size_t done = 0; done < extent.width; done += piece)
                copy_row(row_start(to, row, layer) + done, pattern,
                         TS_MIN(piece, extent.width - done));
    free(pattern);
    return cudaSuccess;
}
