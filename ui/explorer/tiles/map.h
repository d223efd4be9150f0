// A matrix drawn to scale: a character stands for a box of elements, or several for one element.
#ifndef EXPLORER_MAP_H
#define EXPLORER_MAP_H

#include "explorer/feature.h"
#include "explorer/tiles/boxes.h"

typedef struct matrix_map {
    box window;                  // the elements that it shows
    uint64_t across, down;       // elements to a spot: powers of two, so that tiles stay square
    int spot_width, spot_height; // in characters
    int columns, rows;           // of spots
    area place;
} matrix_map;

// A scale is a power of two: of elements to a character, or below 0 of characters to an element.
enum { FINEST_SCALE = -2, COARSEST_SCALE = 32 };

area map_room(box window, int scale); // its size at that scale, or else the smallest legible one
// As large as fits, and as true to the window's proportions as leaves it legible.
matrix_map map_fit(box window, area room);
area map_spot(const matrix_map *map, int x, int y);
box map_spot_elements(const matrix_map *map, int x, int y);
area map_cover(const matrix_map *map, box elements); // every spot that holds one of them

void map_paint(const matrix_map *map, const box_list *boxes, mark shown);
void map_paint_spans(const matrix_map *map, span_list *elements, uint64_t pitch,
                     mark shown); // empties them
// Likewise for boxes that do not overlap, telling apart the spots that they fill only in part.
void map_paint_shares(const matrix_map *map, const box_list *boxes, mark whole, mark part);

#endif
