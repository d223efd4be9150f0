// The matrices that one warp's tensor-core instruction worked on.
#ifndef TILESTEP_TILES_FRAGMENTS_H
#define TILESTEP_TILES_FRAGMENTS_H

#include "ptx/matrix.h"
#include "trace/timeline.h"

typedef struct ts_fragment_element {
    uint64_t bits;
    int64_t offset;  // of its byte, if it was loaded or stored
    uint32_t region; // TS_NONE if it was not, or if that is no region
    bool is_known;
    bool is_skipped; // its access was out of bounds or misaligned
} ts_fragment_element;

typedef struct ts_matrix_operand {
    char role; // 'a', 'b', 'c' or 'd'; 0 for a matrix of ldmatrix, stmatrix or movmatrix
    const ts_fragment *layout;
    // Recordings hold what is loaded and stored. Other registers are worked out again from that,
    // with the simulator's arithmetic.
    bool is_recomputed;
    ts_fragment_element *elements; // row by row
} ts_matrix_operand;

typedef struct ts_matrix_work {
    uint64_t step;
    uint32_t block, warp, site, origin;
    ts_matrix_instruction matrix;
    ts_matrix_operand operands[4];
    uint32_t operand_count;
} ts_matrix_work;

// The nearest step at which a warp, or any if `warp` is TS_NONE, begins such an instruction:
// strictly after or before `from`. TS_NO_STEP if there is none.
uint64_t ts_find_matrix_work(ts_timeline *timeline, uint64_t from, bool backwards, uint32_t block,
                             uint32_t warp);

// f16 or bf16, if that is what the module's first product multiplies; else TS_ELEMENT_B16.
ts_element_type ts_type_of_packed_factors(const ts_module *module);

typedef struct ts_fragment_reader ts_fragment_reader;
ts_fragment_reader *ts_fragment_reader_open(ts_timeline *timeline);
void ts_fragment_reader_close(ts_fragment_reader *reader); // does nothing with NULL
// `step` is one that was found as above. The result lasts until another is asked for.
const ts_matrix_work *ts_read_fragments(ts_fragment_reader *reader, uint64_t step);

#endif
