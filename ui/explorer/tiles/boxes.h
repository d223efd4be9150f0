// Sets of a matrix's elements, as few rectangles.
#ifndef EXPLORER_BOXES_H
#define EXPLORER_BOXES_H

#include "base/base.h"

// Half-open.
typedef struct span {
    uint64_t begin, end;
} span;

typedef struct box {
    span rows, columns;
} box;

typedef TS_VECTOR(span) span_list;
typedef TS_VECTOR(box) box_list;

static inline uint64_t span_length(span part)
{
    return part.end - part.begin;
}

static inline bool spans_meet(span a, span b)
{
    return a.begin < b.end && b.begin < a.end;
}

span span_hull(span a, span b); // an empty span adds nothing
void add_span(span_list *spans, uint64_t begin, uint64_t end);
// The boxes that spans of flat indices fill in rows of `pitch`. It empties `spans`.
box_list boxes_of(span_list *spans, uint64_t pitch);
box bounds_of(const box_list *boxes);

#endif
