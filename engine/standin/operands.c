// The memory that a library's call reads and writes.
#include <stdlib.h>
#include <string.h>

#include "standin/allocations.h"
#include "standin/libraries.h"

#define refuse_operand(...) refuse_as(TS_HOST_BAD_OPERAND, cudaErrorInvalidValue, __VA_ARGS__)

static bool is_empty(const operand *matrix)
{
    return !matrix->column_bytes || !matrix->columns;
}

static cudaError_t check_bounds(const operand *matrix)
{
    const allocation *memory = allocation_at(matrix->start);
    if (!memory || memory->kind == MEMORY_MANAGED_VARIABLE)
        return refuse_operand("%s is not device memory: it is a host pointer, or was freed",
                              matrix->name);
    size_t offset = (size_t)(matrix->start - memory->start);
    double reach =
        (double)(matrix->columns - 1) * (double)matrix->pitch + (double)matrix->column_bytes;
    if (reach > (double)(memory->size - offset))
        return refuse_operand("%s spans %.0f bytes from offset %zu, and its buffer has %zu",
                              matrix->name, reach, offset, memory->size);
    return cudaSuccess;
}

static void report_unwritten(const operation *work, const operand *matrix)
{
    for (size_t column = 0; column < matrix->columns; column++) {
        if (ts_session_is_written(runtime.live.session,
                                  (uintptr_t)matrix->start + column * matrix->pitch,
                                  matrix->column_bytes))
            continue;
        char *text = ts_format("%s reads %s, whose column %zu holds bytes that nobody wrote",
                               work->call, matrix->name, column);
        runtime_record(TS_HOST_UNWRITTEN_OPERAND, text, strlen(text));
        free(text);
        return;
    }
}

cudaError_t use_operands(const operation *work, agent *doer, const operand *operands, size_t count)
{
    for (const operand *each = operands; each < operands + count; each++)
        if (!is_empty(each) && check_bounds(each))
            return cudaErrorInvalidValue;
    TS_VECTOR(ts_extent) spans = {0};
    for (const operand *each = operands; each < operands + count; each++) {
        ts_extent span = {.writes = each->is_written,
                          .size = each->column_bytes,
                          .pitch = each->columns > 1 ? each->pitch : each->column_bytes,
                          .rows = each->columns};
        if (is_empty(each) || !locate_span(each->start, &span))
            continue;
        ts_error error = {0};
        require(ts_session_expose(runtime.live.session, (uintptr_t)each->start, &error), &error);
        if (each->is_read && runtime.spec.detail != TS_DETAIL_OUTPUT)
            report_unwritten(work, each);
        TS_PUSH(spans, span);
    }
    runtime_record(TS_HOST_CALL, work->call, strlen(work->call));
    report_operation(work, doer, TS_WORK_COPY, spans.items, spans.count);
    free(spans.items);
    return cudaSuccess;
}

// With no gaps between its columns, a matrix moves in one piece.
static operand in_fewest_pieces(operand matrix)
{
    if (matrix.pitch == matrix.column_bytes) {
        matrix.column_bytes *= matrix.columns;
        matrix.columns = 1;
    }
    if (is_empty(&matrix))
        matrix.columns = 0;
    return matrix;
}

void read_operand(const operand *matrix, void *packed)
{
    operand pieces = in_fewest_pieces(*matrix);
    ts_error error = {0};
    for (size_t i = 0; i < pieces.columns; i++)
        require(ts_session_read(runtime.live.session, (uintptr_t)pieces.start + i * pieces.pitch,
                                (char *)packed + i * pieces.column_bytes, pieces.column_bytes,
                                &error),
                &error);
}

void write_operand(const operand *matrix, const void *packed)
{
    operand pieces = in_fewest_pieces(*matrix);
    ts_session *session = runtime.live.session;
    ts_error error = {0};
    for (size_t i = 0; i < pieces.columns; i++) {
        char *to = pieces.start + i * pieces.pitch;
        const char *from = packed ? (const char *)packed + i * pieces.column_bytes : NULL;
        if (from && is_on_device(allocation_at(to))) {
            require(ts_session_write(session, (uintptr_t)to, from, pieces.column_bytes, &error),
                    &error);
            continue;
        }
        if (from)
            memcpy(to, from, pieces.column_bytes);
        ts_session_note_write(session, (uintptr_t)to, pieces.column_bytes);
    }
}
