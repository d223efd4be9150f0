// Faults in a copy that CUDA lets pass.
#ifndef TILESTEP_STANDIN_COPY_FAULTS_H
#define TILESTEP_STANDIN_COPY_FAULTS_H

#include "standin/operation.h"

// One side of a copy: rows `pitch` bytes apart, in layers of `rows` rows.
typedef struct side {
    char *start;
    size_t pitch, rows;
} side;

static inline char *row_start(side place, size_t row, size_t layer)
{
    return place.start + (layer * place.rows + row) * place.pitch;
}

// Reports a side that overruns a host buffer, or lies in a freed one. It cuts the extent to fit.
void fit_host_buffer(side place, const char *role, struct cudaExtent *extent);
void report_any_overlap(side to, side from, struct cudaExtent extent);

#endif
