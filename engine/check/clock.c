// Vector clocks as reference-counted radix trees, copied on write.
#include "check/clock.h"

#include <stdlib.h>
#include <string.h>

#include "event/event.h"

enum { BRANCH_BITS = 4, BRANCHES = 1 << BRANCH_BITS };
enum { LAYERED = 32 / BRANCH_BITS + 1 }; // the level of a root whose children are layers

struct vector_clock {
    uint32_t references;
    uint32_t level; // 0 for a row; above that it spans BRANCHES^level rows
    union {
        uint64_t steps[TS_WARP_SIZE];
        vector_clock *children[BRANCHES];
    };
};

static vector_clock *share(vector_clock *node)
{
    if (node)
        node->references++;
    return node;
}

static void drop(vector_clock *node)
{
    if (!node || --node->references)
        return;
    for (unsigned i = 0; node->level && i < BRANCHES; i++)
        drop(node->children[i]);
    free(node);
}

static vector_clock *new_node(uint32_t level)
{
    vector_clock *node = ts_resize(NULL, 1, sizeof *node);
    *node = (vector_clock){.references = 1, .level = level};
    return node;
}

static bool spans(const vector_clock *node, uint32_t row)
{
    return (uint64_t)row >> (node->level * BRANCH_BITS) == 0;
}

static unsigned branch_of(const vector_clock *node, uint32_t row)
{
    return (row >> ((node->level - 1) * BRANCH_BITS)) % BRANCHES;
}

static void add_level(vector_clock **node)
{
    vector_clock *parent = new_node((*node)->level + 1);
    parent->children[0] = *node;
    *node = parent;
}

// Makes `*node` safe to change.
static vector_clock *unshare(vector_clock **node)
{
    if ((*node)->references == 1)
        return *node;
    (*node)->references--;
    vector_clock *copy = memcpy(ts_resize(NULL, 1, sizeof *copy), *node, sizeof *copy);
    copy->references = 1;
    for (unsigned i = 0; copy->level && i < BRANCHES; i++)
        share(copy->children[i]);
    return *node = copy;
}

vector_clock *ts_clock_layer(const vector_clock *clock, clock_layer layer)
{
    if (clock && clock->level == LAYERED)
        return clock->children[layer];
    return layer == LAYER_KNOWN ? (vector_clock *)clock : NULL;
}

// NULL if the row is all zeros.
static const uint64_t *row_of(const vector_clock *clock, uint32_t row)
{
    clock = ts_clock_layer(clock, LAYER_KNOWN);
    if (clock && !spans(clock, row))
        return NULL;
    while (clock && clock->level)
        clock = clock->children[branch_of(clock, row)];
    return clock ? clock->steps : NULL;
}

uint64_t ts_clock_get(const vector_clock *clock, uint32_t row, uint32_t column)
{
    const uint64_t *steps = row_of(clock, row);
    return steps ? steps[column] : 0;
}

uint32_t ts_clock_reached(const vector_clock *clock, uint32_t row, uint32_t columns, uint64_t step)
{
    const uint64_t *steps = row_of(clock, row);
    uint32_t reached = 0;
    TS_EACH_LANE (column, steps ? columns : 0)
        reached |= (uint32_t)(steps[column] >= step) << column;
    return reached;
}

void ts_clock_raise(vector_clock **clock, uint32_t row, uint32_t columns, uint64_t step)
{
    if (!step || !columns)
        return;
    if (*clock && (*clock)->level == LAYERED)
        clock = &unshare(clock)->children[LAYER_KNOWN];
    if (!*clock)
        *clock = new_node(0);
    while (!spans(*clock, row))
        add_level(clock);
    vector_clock *node = unshare(clock);
    while (node->level) {
        vector_clock **child = &node->children[branch_of(node, row)];
        if (!*child)
            *child = new_node(node->level - 1);
        node = unshare(child);
    }
    TS_EACH_LANE (column, columns)
        node->steps[column] = TS_MAX(node->steps[column], step);
}

static vector_clock *joined_rows(vector_clock *a, vector_clock *b)
{
    bool a_leads = false, b_leads = false;
    for (unsigned i = 0; i < TS_WARP_SIZE; i++) {
        a_leads |= a->steps[i] > b->steps[i];
        b_leads |= b->steps[i] > a->steps[i];
    }
    if (!a_leads || !b_leads)
        return share(a_leads ? a : b);
    vector_clock *row = new_node(0);
    for (unsigned i = 0; i < TS_WARP_SIZE; i++)
        row->steps[i] = TS_MAX(a->steps[i], b->steps[i]);
    return row;
}

// Returns one of the two wherever it can, so that later joins stop at equal pointers.
static vector_clock *joined(vector_clock *a, vector_clock *b)
{
    if (!a || !b || a == b)
        return share(a ? a : b);
    if (a->level < b->level)
        return joined(b, a);
    if (!a->level)
        return joined_rows(a, b);

    vector_clock *lower[BRANCHES] = {b};
    vector_clock *const *others = a->level == b->level ? b->children : lower;
    vector_clock *children[BRANCHES];
    for (unsigned i = 0; i < BRANCHES; i++)
        children[i] = joined(a->children[i], others[i]);
    vector_clock *same = others != lower && !memcmp(children, others, sizeof children) ? b : NULL;
    if (!same && !memcmp(children, a->children, sizeof children))
        same = a;
    if (same) {
        for (unsigned i = 0; i < BRANCHES; i++)
            drop(children[i]);
        return share(same);
    }
    vector_clock *node = new_node(a->level);
    memcpy(node->children, children, sizeof children);
    return node;
}

void ts_clock_join(vector_clock **clock, vector_clock *other)
{
    if (!other || *clock == other)
        return;
    vector_clock *result = joined(*clock, other);
    drop(*clock);
    *clock = result;
}

void ts_clock_join_layer(vector_clock **clock, clock_layer layer, vector_clock *other)
{
    if (!other)
        return;
    vector_clock *root = new_node(LAYERED);
    root->children[layer] = share(other);
    ts_clock_join(clock, root);
    drop(root);
}

void ts_clock_assign(vector_clock **clock, vector_clock *other)
{
    share(other);
    drop(*clock);
    *clock = other;
}

void ts_clock_clear(vector_clock **clock)
{
    ts_clock_assign(clock, NULL);
}
