#include "run/verdicts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/contents.h"
#include "run/writes.h"

enum { SAMPLED_VALUES = 4096, FEWEST_FOR_A_RULE = 3 };
#define NEAR 0.01 // an error this small, relative to the value, may be rounding

typedef struct scalar {
    const ts_type *type;
    const uint8_t *bytes; // NULL if nobody wrote it
    double number;
} scalar;

static scalar scalar_at(const ts_compared_side *side, uint64_t index)
{
    ts_leaf leaf = ts_contents_leaf(side->element, index);
    if (!side->bytes || (side->written && !(side->written[leaf.offset / 8] >> leaf.offset % 8 & 1)))
        return (scalar){leaf.type, NULL, NAN};
    const uint8_t *bytes = side->bytes + leaf.offset;
    return (scalar){leaf.type, bytes, ts_value_number(leaf.type, bytes)};
}

// Enough for a sum of thousands of terms in another order, or for two roundings to 16 bits.
static double rtol_of(const ts_type *leaf)
{
    if (leaf->kind == TS_TYPE_BFLOAT)
        return 1.6e-2;
    if (leaf->kind != TS_TYPE_FLOAT)
        return 0;
    return leaf->size == sizeof(double) ? 1e-10 : leaf->size == sizeof(float) ? 5e-5 : 2e-3;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// A sum that cancels to nearly zero keeps the rounding errors of terms of the usual size.
static double median_size(const ts_compared_side *side, uint64_t leaves)
{
    double sizes[SAMPLED_VALUES];
    size_t count = 0;
    uint64_t step = (leaves / SAMPLED_VALUES + 1) | 1;
    for (uint64_t index = 0; index < leaves; index += step) {
        scalar value = scalar_at(side, index);
        if (isfinite(value.number) && rtol_of(value.type))
            sizes[count++] = fabs(value.number);
    }
    qsort(sizes, count, sizeof *sizes, by_size);
    return count ? sizes[(count - 1) / 2] : 0;
}

static bool are_close(const ts_mismatch *mismatch, scalar actual, scalar expected)
{
    if (!actual.bytes || !expected.bytes)
        return actual.bytes == expected.bytes;
    if (actual.type->kind == TS_TYPE_POINTER)
        return true;
    if (!isfinite(actual.number) || !isfinite(expected.number))
        return actual.number == expected.number || (isnan(actual.number) && isnan(expected.number));
    bool is_real = rtol_of(actual.type) || rtol_of(expected.type);
    double allowed = mismatch->atol + mismatch->rtol * fabs(expected.number);
    if (!is_real && (allowed < 1 || !mismatch->is_loose_for_integers))
        return actual.type->size == expected.type->size // a double cannot hold every integer
                   ? !memcmp(actual.bytes, expected.bytes, actual.type->size)
                   : actual.number == expected.number;
    return fabs(actual.number - expected.number) <= allowed;
}

uint64_t ts_wrong_leaf(const ts_mismatch *mismatch, uint64_t cell)
{
    uint64_t leaves = ts_leaf_count(mismatch->actual.element);
    for (uint64_t index = cell * leaves; index < (cell + 1) * leaves; index++)
        if (!are_close(mismatch, scalar_at(&mismatch->actual, index),
                       scalar_at(&mismatch->expected, index)))
            return index;
    return UINT64_MAX;
}

static void set_tolerances(ts_mismatch *mismatch, const ts_expectations *given)
{
    uint64_t leaves = ts_leaf_count(mismatch->actual.element);
    for (uint64_t i = 0; i < leaves; i++) {
        double own = rtol_of(ts_contents_leaf(mismatch->actual.element, i).type);
        double other = rtol_of(ts_contents_leaf(mismatch->expected.element, i).type);
        mismatch->rtol = fmax(mismatch->rtol, fmax(own, other));
    }
    mismatch->is_loose_for_integers = !mismatch->rtol && given->has_atol;
    if (given->has_rtol && mismatch->rtol)
        mismatch->rtol = given->rtol;
    mismatch->atol = given->has_atol ? given->atol
                                     : mismatch->rtol * median_size(&mismatch->expected,
                                                                    leaves * mismatch->count);
}

// A NaN or an infinity makes the best example, since it leads straight to its cause.
void ts_judge_cells(ts_mismatch *mismatch, const ts_expectations *expectations)
{
    set_tolerances(mismatch, expectations);
    bool has_not_finite = false;
    for (uint64_t cell = 0; cell < mismatch->count; cell++) {
        if (mismatch->verdicts[cell] == TS_CELL_NOT_COMPARED)
            continue;
        mismatch->compared_count++;
        uint64_t leaf = ts_wrong_leaf(mismatch, cell);
        if (leaf == UINT64_MAX)
            continue;
        mismatch->verdicts[cell] = TS_CELL_WRONG;
        scalar value = scalar_at(&mismatch->actual, leaf);
        bool is_not_finite = value.bytes && !isfinite(value.number);
        if (!mismatch->wrong_count++ || (is_not_finite && !has_not_finite))
            mismatch->example = cell;
        has_not_finite |= is_not_finite;
    }
}

typedef struct written_cells {
    uint8_t *flags;
    uint64_t count, size;
} written_cells;

static void flag_cells(void *context, const ts_buffer_write *write)
{
    written_cells *cells = context;
    for (uint64_t cell = write->offset / cells->size;
         cell < cells->count && cell * cells->size < write->offset + write->size; cell++)
        cells->flags[cell] = true;
}

void ts_leave_out_skipped(ts_mismatch *mismatch, const ts_compared_side *side, ts_run_ref run)
{
    if (!ts_skipped_others(&ts_recording_run(run.recording, run.index)->info))
        return;
    uint64_t size = side->element->size * ts_leaf_count(mismatch->actual.element) /
                    ts_leaf_count(side->element);
    written_cells cells = {ts_alloc(mismatch->count, 1), mismatch->count, TS_MAX(size, 1U)};
    ts_play_writes(run, (ts_write_filter){side->allocation, flag_cells, &cells});
    for (uint64_t cell = 0; cell < mismatch->count; cell++)
        if (!cells.flags[cell])
            mismatch->verdicts[cell] = TS_CELL_NOT_COMPARED;
    free(cells.flags);
}

bool ts_kernel_wrote(ts_run_ref run, uint32_t allocation)
{
    uint8_t flag = false;
    ts_play_writes(
        run, (ts_write_filter){allocation, flag_cells, &(written_cells){&flag, 1, UINT64_MAX}});
    return flag;
}

static void add_scalar(scalar value, ts_buffer *text)
{
    if (value.bytes)
        ts_value_text(value.type, value.bytes, false, text);
    else
        ts_buffer_printf(text, "unwritten");
}

void ts_mismatch_cell_name(const ts_mismatch *mismatch, uint64_t cell, ts_buffer *text)
{
    ts_buffer_printf(text, "%s", mismatch->name);
    if (mismatch->columns)
        ts_buffer_printf(text, "[%" PRIu64 "]", cell / mismatch->columns);
    ts_buffer_printf(text, "[%" PRIu64 "]", mismatch->columns ? cell % mismatch->columns : cell);
}

void ts_mismatch_cell_text(const ts_mismatch *mismatch, uint64_t cell, ts_buffer *text)
{
    const ts_type *element = mismatch->actual.element;
    uint64_t leaf = ts_wrong_leaf(mismatch, cell);
    ts_mismatch_cell_name(mismatch, cell, text);
    ts_leaf_by_index(element, leaf % ts_leaf_count(element), text);
    ts_buffer_printf(text, " is ");
    add_scalar(scalar_at(&mismatch->actual, leaf), text);
    ts_buffer_printf(text, ", not ");
    add_scalar(scalar_at(&mismatch->expected, leaf), text);
}

static bool is_transposed(const ts_mismatch *mismatch)
{
    uint64_t columns = mismatch->columns, rows = columns ? mismatch->count / columns : 0;
    bool is_so = rows > 1 && rows * columns == mismatch->count &&
                 ts_leaf_count(mismatch->actual.element) == 1;
    for (uint64_t cell = 0; is_so && cell < mismatch->count; cell++)
        is_so = are_close(mismatch,
                          scalar_at(&mismatch->actual, cell % columns * rows + cell / columns),
                          scalar_at(&mismatch->expected, cell));
    return is_so;
}

typedef struct common_traits {
    uint64_t unwritten, nan, infinite, zero, same_ratio, same_difference;
    double ratio, difference, worst;
} common_traits;

static common_traits gather_traits(const ts_mismatch *mismatch)
{
    uint64_t leaf = ts_wrong_leaf(mismatch, mismatch->example);
    scalar actual = scalar_at(&mismatch->actual, leaf);
    scalar expected = scalar_at(&mismatch->expected, leaf);
    common_traits traits = {.ratio = actual.number / expected.number,
                            .difference = actual.number - expected.number};
    double scale = mismatch->rtol ? mismatch->atol / mismatch->rtol : 0;
    for (uint64_t cell = 0; cell < mismatch->count; cell++) {
        if (mismatch->verdicts[cell] != TS_CELL_WRONG)
            continue;
        leaf = ts_wrong_leaf(mismatch, cell);
        actual = scalar_at(&mismatch->actual, leaf);
        expected = scalar_at(&mismatch->expected, leaf);
        double error = actual.number - expected.number;
        double slack = mismatch->rtol * fabs(actual.number);
        double relative = fabs(error) / (fabs(expected.number) + scale);
        traits.unwritten += !actual.bytes;
        traits.nan += actual.bytes && isnan(actual.number);
        traits.infinite += isinf(actual.number) != 0;
        traits.zero += actual.number == 0;
        traits.same_ratio += fabs(actual.number - traits.ratio * expected.number) <= slack;
        traits.same_difference += fabs(error - traits.difference) <= slack;
        traits.worst = isnan(relative) ? INFINITY : fmax(traits.worst, relative);
    }
    return traits;
}

bool ts_describe_values(const ts_mismatch *mismatch, ts_buffer *text)
{
    uint64_t all = mismatch->wrong_count;
    common_traits traits = gather_traits(mismatch);
    bool is_near =
        traits.worst < NEAR && rtol_of(ts_contents_leaf(mismatch->actual.element, 0).type);
    if (is_near)
        ts_buffer_printf(text, "the largest relative error is %.2g", traits.worst);
    else if (all < FEWEST_FOR_A_RULE)
        return false;
    else if (traits.unwritten == all)
        ts_buffer_printf(text, "nobody wrote them");
    else if (traits.nan == all || traits.infinite == all || traits.zero == all)
        ts_buffer_printf(text, "they are all %s",
                         traits.zero  ? "0"
                         : traits.nan ? "NaN"
                                      : "infinite");
    else if (is_transposed(mismatch))
        ts_buffer_printf(text, "the matrix is transposed");
    else if (traits.same_difference == all)
        ts_buffer_printf(text, "each is too %s by %g", traits.difference > 0 ? "large" : "small",
                         fabs(traits.difference));
    else if (traits.same_ratio == all)
        ts_buffer_printf(text, "each is %g times what it should be", traits.ratio);
    return is_near;
}
