#include "event/tensor_map.h"

#include "base/base.h"
#include "base/bounds.h"

_Static_assert(sizeof(ts_tensor_map) == 128, "as large as a CUtensorMap");

enum { MAX_BOX_LENGTH = 256, MAX_STEP = 8, STRIDE_BITS = 40, MODE_COUNT = 4, FIRST_TF32_TYPE = 11 };

// By CUtensorMapDataType.
static const ts_tensor_format formats[] = {
    TS_TENSOR_U8,      TS_TENSOR_U16, TS_TENSOR_U32,     TS_TENSOR_S32, TS_TENSOR_U64,
    TS_TENSOR_S64,     TS_TENSOR_F16, TS_TENSOR_F32,     TS_TENSOR_F64, TS_TENSOR_BF16,
    TS_TENSOR_F32_FTZ, TS_TENSOR_F32, TS_TENSOR_F32_FTZ,
};

void ts_tensor_set_stride(ts_tensor_map *map, uint32_t axis, uint64_t bytes)
{
    const uint64_t pieces = bytes / TS_BOX_PIECE_BYTES;
    const uint32_t shift = 4 * (axis - 1);
    map->stride_low[axis - 1] = (uint32_t)pieces;
    map->stride_high = (map->stride_high & ~(15U << shift)) | (uint32_t)(pieces >> 32 & 15)
                                                                  << shift;
}

void ts_tensor_set_step(ts_tensor_map *map, uint32_t axis, uint32_t step)
{
    map->steps = (uint16_t)((map->steps & ~(7U << 3 * axis)) | ((step - 1) & 7) << 3 * axis);
}

static const char *encode_axis(const ts_tensor_description *tensor, uint32_t axis,
                               ts_tensor_map *map)
{
    if (tensor->sizes[axis] - 1 > UINT32_MAX)
        return "each globalDim must be from 1 to 2^32";
    if (tensor->box[axis] - 1 >= MAX_BOX_LENGTH)
        return "each boxDim must be from 1 to 256";
    if (tensor->steps[axis] - 1 >= MAX_STEP)
        return "each of elementStrides must be from 1 to 8";
    map->last_index[axis] = (uint32_t)(tensor->sizes[axis] - 1);
    map->last_in_box[axis] = (uint8_t)(tensor->box[axis] - 1);
    ts_tensor_set_step(map, axis, tensor->steps[axis]);
    if (!axis)
        return NULL;
    uint64_t stride = tensor->strides[axis - 1];
    if (stride % TS_BOX_PIECE_BYTES || stride >> STRIDE_BITS)
        return "each of globalStrides must be a multiple of 16 below 2^40";
    ts_tensor_set_stride(map, axis, stride);
    return NULL;
}

const char *ts_tensor_map_encode(const ts_tensor_description *tensor, ts_tensor_map *map)
{
    if (tensor->data_type >= TS_COUNT(formats) || tensor->swizzle >= MODE_COUNT ||
        tensor->interleave >= MODE_COUNT - 1 || tensor->l2_promotion >= MODE_COUNT ||
        tensor->fill > 1)
        return "its data type and modes must be ones that sm_90 has";
    if (tensor->rank - 1 >= TS_MAX_TENSOR_RANK)
        return "tensorRank must be from 1 to 5";
    if (tensor->interleave && tensor->rank < 3)
        return "an interleaved tensor's tensorRank must be at least 3";
    if (tensor->address % TS_BOX_PIECE_BYTES)
        return "globalAddress must be a multiple of 16";
    *map = (ts_tensor_map){.address = tensor->address,
                           .last_axis = tensor->rank - 1,
                           .format = formats[tensor->data_type],
                           .interleave = tensor->interleave,
                           .swizzle = tensor->swizzle,
                           .fills_with_nan = tensor->fill,
                           .rounds_to_tf32 = tensor->data_type >= FIRST_TF32_TYPE,
                           .l2_promotion = tensor->l2_promotion};
    if (tensor->fill && map->format < TS_TENSOR_F16)
        return "only floating-point tensors can be filled with NaN";
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        const char *broken = encode_axis(tensor, axis, map);
        if (broken)
            return broken;
    }
    uint32_t row_bytes = tensor->box[0] * ts_tensor_element_bytes(map);
    if (row_bytes % TS_BOX_PIECE_BYTES)
        return "boxDim[0] elements must take a multiple of 16 bytes";
    if (!tensor->interleave && tensor->swizzle && row_bytes > ts_tensor_swizzle_bytes(map))
        return "boxDim[0] elements must fit in the width of the swizzle";
    if (ts_box_piece_count(map) * TS_BOX_PIECE_BYTES > TS_MAX_SHARED_BYTES)
        return "the box must fit in shared memory";
    return NULL;
}

const char *ts_tensor_map_fault(const ts_tensor_map *map, uint32_t rank)
{
    if (map->is_im2col || map->interleave)
        return "im2col and interleaved tensor maps are not supported";
    if (!map->address || map->format > TS_TENSOR_BF16 || !ts_box_row_pieces(map) ||
        ts_box_piece_count(map) * TS_BOX_PIECE_BYTES > TS_MAX_SHARED_BYTES)
        return "its 128 bytes are no tensor map";
    return map->last_axis + 1U == rank ? NULL : "the tensor map has another rank";
}
