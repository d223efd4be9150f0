// A tensor map, in the 128 bytes that an H100 reads, and the pieces that a copy of its box moves.
// Both C and CUDA: the probe walks boxes too.
#ifndef TILESTEP_EVENT_TENSOR_MAP_H
#define TILESTEP_EVENT_TENSOR_MAP_H

#include "event/anywhere.h"

enum { TS_MAX_TENSOR_RANK = 5, TS_BOX_PIECE_BYTES = 16, TS_TENSOR_MAP_ALIGNMENT = 64 };

// As tensormap.replace numbers them.
typedef enum ts_tensor_format {
    TS_TENSOR_U8,
    TS_TENSOR_U16,
    TS_TENSOR_U32,
    TS_TENSOR_S32,
    TS_TENSOR_U64,
    TS_TENSOR_S64,
    TS_TENSOR_F16,
    TS_TENSOR_F32,
    TS_TENSOR_F32_FTZ,
    TS_TENSOR_F64,
    TS_TENSOR_BF16,
} ts_tensor_format;

// Sizes, steps and the rank are kept less 1, and strides in units of 16 bytes.
typedef struct ts_tensor_map {
    uint64_t address;
    uint32_t is_im2col : 4, last_axis : 3, format : 4, interleave : 2, swizzle : 2;
    uint32_t fills_with_nan : 1, rounds_to_tf32 : 1, l2_promotion : 2, unused : 13;
    uint32_t stride_low[TS_MAX_TENSOR_RANK - 1];
    uint32_t stride_high; // 4 bits each
    uint32_t last_index[TS_MAX_TENSOR_RANK];
    uint16_t steps; // 3 bits each
    uint8_t unused_byte;
    uint8_t last_in_box[TS_MAX_TENSOR_RANK];
    uint32_t rest[17];
} ts_tensor_map;

TS_ANYWHERE uint32_t ts_tensor_element_bytes(const ts_tensor_map *map)
{
    const uint64_t digits = 0x28442884421; // one for each format, the first lowest
    return (uint32_t)(digits >> 4 * map->format & 15);
}

// In bytes.
TS_ANYWHERE uint64_t ts_tensor_stride(const ts_tensor_map *map, uint32_t axis)
{
    if (!axis)
        return ts_tensor_element_bytes(map);
    uint64_t high = map->stride_high >> 4 * (axis - 1) & 15;
    return (high << 32 | map->stride_low[axis - 1]) * TS_BOX_PIECE_BYTES;
}

TS_ANYWHERE uint32_t ts_tensor_step(const ts_tensor_map *map, uint32_t axis)
{
    return axis ? (map->steps >> 3 * axis & 7) + 1 : 1;
}

// How many elements along an axis a copy moves.
TS_ANYWHERE uint32_t ts_box_length(const ts_tensor_map *map, uint32_t axis)
{
    return map->last_in_box[axis] / ts_tensor_step(map, axis) + 1;
}

TS_ANYWHERE uint32_t ts_box_row_pieces(const ts_tensor_map *map)
{
    return ts_box_length(map, 0) * ts_tensor_element_bytes(map) / TS_BOX_PIECE_BYTES;
}

// Of 16 bytes. They are what the mbarrier counts, whether in the tensor or not.
TS_ANYWHERE uint64_t ts_box_piece_count(const ts_tensor_map *map)
{
    uint64_t count = ts_box_row_pieces(map);
    for (uint32_t axis = 1; axis <= map->last_axis && axis < TS_MAX_TENSOR_RANK; axis++)
        count *= ts_box_length(map, axis);
    return count;
}

// 0, 32, 64 or 128.
TS_ANYWHERE uint32_t ts_tensor_swizzle_bytes(const ts_tensor_map *map)
{
    return map->swizzle ? TS_BOX_PIECE_BYTES << map->swizzle : 0;
}

// Eight of the bytes that a load gets from outside the tensor.
TS_ANYWHERE uint64_t ts_tensor_fill(const ts_tensor_map *map)
{
    return map->fills_with_nan ? 0x7ff77ff77ff77ff7 : 0;
}

typedef struct ts_box_piece {
    uint64_t global;
    uint32_t shared; // an address in .shared
    // How many of its bytes, the first ones, lie inside the tensor. If any do, a store writes all.
    uint32_t size;
} ts_box_piece;

// `corner` has the copy's coordinates, and `start` is the box's address in .shared.
TS_ANYWHERE ts_box_piece ts_box_piece_at(const ts_tensor_map *map, const int32_t *corner,
                                         uint32_t start, uint32_t index)
{
    const uint32_t swizzle_row_bytes = 128;
    uint32_t row = index / ts_box_row_pieces(map), swizzle = ts_tensor_swizzle_bytes(map);
    uint32_t in_row = index % ts_box_row_pieces(map) * TS_BOX_PIECE_BYTES;
    uint32_t plain = start + (swizzle ? row * swizzle + in_row : index * TS_BOX_PIECE_BYTES);
    uint32_t turn = swizzle ? plain / swizzle_row_bytes * TS_BOX_PIECE_BYTES & (swizzle - 1) : 0;

    int64_t element_bytes = ts_tensor_element_bytes(map);
    int64_t offset = corner[0] * element_bytes + in_row;
    int64_t room = offset < 0 ? 0 : (map->last_index[0] + (int64_t)1) * element_bytes - offset;
    uint64_t global = map->address + (uint64_t)offset;
    for (uint32_t axis = 1; axis <= map->last_axis && axis < TS_MAX_TENSOR_RANK; axis++) {
        uint32_t length = ts_box_length(map, axis);
        int64_t at = corner[axis] + (int64_t)(row % length * ts_tensor_step(map, axis));
        room = at < 0 || at > map->last_index[axis] ? 0 : room;
        global += (uint64_t)at * ts_tensor_stride(map, axis);
        row /= length;
    }
    uint32_t size = room < 0 ? 0 : room < TS_BOX_PIECE_BYTES ? (uint32_t)room : TS_BOX_PIECE_BYTES;
    ts_box_piece piece = {global, plain ^ turn, size};
    return piece;
}

void ts_tensor_set_stride(ts_tensor_map *map, uint32_t axis, uint64_t bytes); // from axis 1 on
void ts_tensor_set_step(ts_tensor_map *map, uint32_t axis, uint32_t step);

// The arguments of cuTensorMapEncodeTiled, with its enums as numbers.
typedef struct ts_tensor_description {
    uint32_t data_type, rank;
    uint64_t address;
    const uint64_t *sizes, *strides;
    const uint32_t *box, *steps;
    uint32_t interleave, swizzle, l2_promotion, fill;
} ts_tensor_description;

// Returns NULL, or the rule that the description breaks.
const char *ts_tensor_map_encode(const ts_tensor_description *tensor, ts_tensor_map *map);
// Returns NULL, or why a copy with so many coordinates cannot use these bytes as its map.
const char *ts_tensor_map_fault(const ts_tensor_map *map, uint32_t rank);

#endif
