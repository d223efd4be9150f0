// From flat indices to rectangles.
#include "explorer/tiles/boxes.h"

#include <stdlib.h>

span span_hull(span a, span b)
{
    if (!span_length(a) || !span_length(b))
        return span_length(a) ? a : b;
    return (span){TS_MIN(a.begin, b.begin), TS_MAX(a.end, b.end)};
}

void add_span(span_list *spans, uint64_t begin, uint64_t end)
{
    span *last = spans->count ? &spans->items[spans->count - 1] : NULL;
    if (last && begin >= last->begin && begin <= last->end)
        last->end = TS_MAX(last->end, end);
    else
        TS_PUSH(*spans, (span){begin, end});
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_begin(const void *first, const void *second)
{
    return compare(((const span *)first)->begin, ((const span *)second)->begin);
}

static int by_columns_then_rows(const void *first, const void *second)
{
    const box *a = first, *b = second;
    if (a->columns.begin != b->columns.begin)
        return compare(a->columns.begin, b->columns.begin);
    if (a->columns.end != b->columns.end)
        return compare(a->columns.end, b->columns.end);
    return compare(a->rows.begin, b->rows.begin);
}

// The end of a row, whole rows, and the start of a row.
static void add_pieces(box_list *boxes, span part, uint64_t pitch)
{
    while (part.begin < part.end) {
        uint64_t row = part.begin / pitch, column = part.begin % pitch;
        uint64_t width = TS_MIN(pitch - column, span_length(part));
        uint64_t height = width == pitch ? span_length(part) / pitch : 1;
        TS_PUSH(*boxes, (box){{row, row + height}, {column, column + width}});
        part.begin += width * height;
    }
}

static void stack_boxes(box_list *boxes)
{
    qsort(boxes->items, boxes->count, sizeof *boxes->items, by_columns_then_rows);
    size_t kept = 1;
    for (size_t i = 1; i < boxes->count; i++) {
        box *above = &boxes->items[kept - 1], next = boxes->items[i];
        if (above->columns.begin == next.columns.begin && above->columns.end == next.columns.end &&
            above->rows.end == next.rows.begin)
            above->rows.end = next.rows.end;
        else
            boxes->items[kept++] = next;
    }
    boxes->count = kept;
    boxes->capacity = kept;
    boxes->items = ts_resize(boxes->items, kept, sizeof *boxes->items);
}

box_list boxes_of(span_list *spans, uint64_t pitch)
{
    box_list boxes = {0};
    if (spans->count)
        qsort(spans->items, spans->count, sizeof *spans->items, by_begin);
    for (size_t i = 0; i < spans->count;) {
        span joined = spans->items[i++];
        for (; i < spans->count && spans->items[i].begin <= joined.end; i++)
            joined.end = TS_MAX(joined.end, spans->items[i].end);
        add_pieces(&boxes, joined, pitch);
    }
    if (boxes.count)
        stack_boxes(&boxes);
    free(spans->items);
    *spans = (span_list){0};
    return boxes;
}

box bounds_of(const box_list *boxes)
{
    box bounds = {0};
    for (size_t i = 0; i < boxes->count; i++)
        bounds = (box){span_hull(bounds.rows, boxes->items[i].rows),
                       span_hull(bounds.columns, boxes->items[i].columns)};
    return bounds;
}
