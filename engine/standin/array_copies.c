// The calls that copy to and from CUDA arrays, whose columns and widths are in bytes.
#include "standin/arrays.h"
#include "standin/call.h"
#include "standin/copy.h"
#include "standin/per_thread.h"

// An array's side of a copy, or else plain memory's.
typedef struct copy_end {
    cudaArray_const_t array;
    size_t column, row;
    const void *memory;
    size_t pitch;
} copy_end;

static cudaError_t count_in_elements(copy_end *end, size_t width, size_t *elements)
{
    if (end->memory)
        return cudaSuccess;
    if (check_array(end->array))
        return cudaErrorInvalidResourceHandle;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): check_array refuses NULL
    size_t element = element_bytes(end->array->format);
    if (width % element || end->column % element)
        return refuse_copy(
            cudaErrorInvalidValue,
            "its width and offset must be multiples of the array's elements, which have %zu bytes",
            element);
    end->column /= element;
    *elements = width / element;
    return cudaSuccess;
}

static cudaError_t describe_rows(operation *work, copy_end to, copy_end from, size_t width,
                                 size_t height, enum cudaMemcpyKind kind)
{
    size_t elements = width;
    cudaError_t status =
        THEN(count_in_elements(&to, width, &elements), count_in_elements(&from, width, &elements));
    struct cudaMemcpy3DParms copy = {(cudaArray_t)from.array,
                                     {from.column, from.row},
                                     {(void *)from.memory, from.pitch, width, height},
                                     (cudaArray_t)to.array,
                                     {to.column, to.row},
                                     {(void *)to.memory, to.pitch, width, height},
                                     {elements, height, 1},
                                     kind};
    return status ? status : describe_copy(work, &copy);
}

// The older calls take a count of bytes that runs on from row to row, as the array itself does
// here.
static cudaError_t describe_run(operation *work, copy_end to, copy_end from, size_t size,
                                enum cudaMemcpyKind kind)
{
    copy_end *ends[] = {&to, &from};
    for (size_t i = 0; i < TS_COUNT(ends); i++) {
        cudaArray_const_t array = ends[i]->array;
        if (ends[i]->memory)
            continue;
        if (check_array(array))
            return cudaErrorInvalidResourceHandle;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): check_array refuses NULL
        ends[i]->memory = array->data +
                          ends[i]->row * array->extent.width * element_bytes(array->format) +
                          ends[i]->column;
    }
    return describe_flat_copy(work, (void *)to.memory, from.memory, size, kind);
}

#define ARRAY(array, column, row) ((copy_end){array, column, row})
#define MEMORY(start, size) ((copy_end){.memory = (start), .pitch = (size)})

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
// clang-format off
COPY_CALL(cudaMemcpy2DToArray,
          (cudaArray_t to, size_t column, size_t row, const void *from, size_t pitch, size_t width,
           size_t height, enum cudaMemcpyKind kind),
          (to, column, row, from, pitch, width, height, kind),
          describe_rows(&work, ARRAY(to, column, row), MEMORY(from, pitch), width, height, kind))
COPY_CALL(cudaMemcpy2DFromArray,
          (void *to, size_t pitch, cudaArray_const_t from, size_t column, size_t row, size_t width,
           size_t height, enum cudaMemcpyKind kind),
          (to, pitch, from, column, row, width, height, kind),
          describe_rows(&work, MEMORY(to, pitch), ARRAY(from, column, row), width, height, kind))
COPY_CALL(cudaMemcpy2DArrayToArray,
          (cudaArray_t to, size_t to_column, size_t to_row, cudaArray_const_t from, size_t column,
           size_t row, size_t width, size_t height, enum cudaMemcpyKind kind),
          (to, to_column, to_row, from, column, row, width, height, kind),
          describe_rows(&work, ARRAY(to, to_column, to_row), ARRAY(from, column, row), width,
                        height, kind))
COPY_CALL(cudaMemcpyToArray,
          (cudaArray_t to, size_t column, size_t row, const void *from, size_t size,
           enum cudaMemcpyKind kind),
          (to, column, row, from, size, kind),
          describe_run(&work, ARRAY(to, column, row), MEMORY(from, size), size, kind))
COPY_CALL(cudaMemcpyFromArray,
          (void *to, cudaArray_const_t from, size_t column, size_t row, size_t size,
           enum cudaMemcpyKind kind),
          (to, from, column, row, size, kind),
          describe_run(&work, MEMORY(to, size), ARRAY(from, column, row), size, kind))
COPY_CALL(cudaMemcpyArrayToArray,
          (cudaArray_t to, size_t to_column, size_t to_row, cudaArray_const_t from, size_t column,
           size_t row, size_t size, enum cudaMemcpyKind kind),
          (to, to_column, to_row, from, column, row, size, kind),
          describe_run(&work, ARRAY(to, to_column, to_row), ARRAY(from, column, row), size, kind))
// clang-format on
