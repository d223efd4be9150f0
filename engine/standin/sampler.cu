// Textures and surfaces in plain loads and stores, as the programming guide's "Texture Fetching"
// defines them. texture_code.c puts calls to these in the place of their instructions.
#include <cuda_fp16.h>

#include "texture_descriptor.h"

#define INLINE static __device__ __forceinline__
typedef const texture_descriptor *__restrict__ texture_of;

INLINE unsigned channel_at(texture_of texture, const char *texel, int channel)
{
    int bytes = texture->channel_bytes, bits = 8 * bytes;
    texel += channel * bytes;
    if (bytes == 4)
        return *(const unsigned *)texel;
    unsigned value = bytes == 2 ? *(const unsigned short *)texel : *(const unsigned char *)texel;
    if (texture->channel_kind == cudaChannelFormatKindFloat)
        return __float_as_uint(__half2float(__ushort_as_half(value)));
    bool is_signed = texture->channel_kind == cudaChannelFormatKindSigned;
    int number = is_signed ? int(value << (32 - bits)) >> (32 - bits) : value;
    if (!texture->normalizes_values)
        return number;
    return __float_as_uint(fmaxf(number / float((1 << (bits - is_signed)) - 1), -1));
}

// Returns -1 for the border.
INLINE int addressed(int mode, int index, int size)
{
    if (mode == cudaAddressModeBorder)
        return index >= 0 && index < size ? index : -1;
    if (mode == cudaAddressModeClamp)
        return min(max(index, 0), size - 1);
    int period = mode == cudaAddressModeMirror ? 2 * size : size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

struct place {
    int dimensions, layer;
    bool is_cube, has_integers;
    float at[3];
};

INLINE unsigned texel_at(texture_of texture, const texture_level &level, const place &where,
                         const int *indices, int channel)
{
    int at[3] = {0, 0, where.layer};
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        int mode = texture->address_modes[axis];
        if (where.is_cube || (!texture->normalizes_coordinates && mode != cudaAddressModeBorder))
            mode = cudaAddressModeClamp;
        if (axis < where.dimensions &&
            (at[axis] = addressed(mode, indices[axis], level.size[axis])) < 0)
            return __float_as_uint(texture->border[channel]);
    }
    if (channel >= texture->channels)
        return 0;
    return channel_at(texture,
                      level.data + ((size_t)at[2] * level.size[1] + at[1]) * level.pitch +
                          (size_t)at[0] * texture->channels * texture->channel_bytes,
                      channel);
}

// The hardware keeps a weight in eight bits of fraction.
INLINE float fixed_point(float value)
{
    return floorf(value * 256 + 0.5f) / 256;
}

// `corner` is one of the texels round the place, a bit for each axis; or -1 to filter them.
INLINE unsigned sample_level(texture_of texture, int number, const place &where, int channel,
                             int corner)
{
    const texture_level &level = texture->levels[number];
    bool is_between = corner >= 0 || (texture->is_filtered && !where.has_integers);
    int low[3];
    float weights[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        float at = where.at[axis];
        at *= texture->normalizes_coordinates || where.is_cube ? level.size[axis] : 1;
        at = is_between ? fixed_point(at - 0.5f) : at;
        low[axis] = where.has_integers ? __float_as_int(where.at[axis]) : __float2int_rd(at);
        weights[axis] = axis < where.dimensions ? at - floorf(at) : 0;
    }
    bool is_single = corner >= 0 || !is_between;
    float sum = 0;
#pragma unroll 1
    for (int each = max(corner, 0); each < 1 << where.dimensions; each++) {
        int indices[3];
        float weight = 1;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            indices[axis] = low[axis] + (each >> axis & 1);
            weight *= each >> axis & 1 ? weights[axis] : 1 - weights[axis];
        }
        if (!is_single && weight == 0)
            continue;
        unsigned texel = texel_at(texture, level, where, indices, channel);
        if (is_single)
            return texel;
        sum += weight * __uint_as_float(texel);
    }
    return __float_as_uint(sum);
}

INLINE void project_on_cube(place &where)
{
    float x = where.at[0], y = where.at[1], z = where.at[2];
    int axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : fabsf(y) >= fabsf(x);
    float major = axis == 2 ? z : axis ? y : x, sign = major < 0 ? -1 : 1;
    float s = axis == 2 ? sign * x : axis ? x : -sign * z, t = axis == 1 ? sign * z : -y;
    where.layer = 6 * where.layer + 2 * axis + (major < 0);
    where.at[0] = (s / fabsf(major) + 1) / 2;
    where.at[1] = (t / fabsf(major) + 1) / 2;
}

extern "C" __device__ unsigned tilestep_texture(texture_of texture, unsigned access, float a,
                                                float b, float c, float d, float detail,
                                                int channel)
{
    bool is_layered = access & ACCESS_LAYERED;
    // The hardware takes a line for a plane that is read at y = 0.
    place where = {max(int(access & ACCESS_DIMENSIONS), 2),
                   0,
                   bool(access & ACCESS_CUBE),
                   bool(access & ACCESS_INTEGERS),
                   {is_layered ? b : a, is_layered ? c : b, is_layered ? d : c}};
    if (is_layered)
        where.layer =
            min(__float_as_uint(a), texture->levels[0].size[2] / (where.is_cube ? 6 : 1) - 1U);
    if (where.is_cube)
        project_on_cube(where);
    int corner = -1;
    if (access & ACCESS_GATHERS) { // counter-clockwise, from the lower left
        corner = channel == 0 ? 2 : channel == 1 ? 3 : channel == 2;
        channel = access >> ACCESS_DETAIL_SHIFT;
    }
    detail =
        fminf(fmaxf(detail + texture->level_bias, texture->lowest_level), texture->highest_level);
    detail = fminf(fmaxf(detail, 0), texture->level_count - 1);
    detail = texture->filters_levels ? fixed_point(detail) : floorf(detail + 0.5f);
    float weight = detail - floorf(detail), sum = 0;
#pragma unroll 1
    for (int upper = 0; upper < 2; upper++) {
        unsigned value = sample_level(texture, int(detail) + upper, where, channel, corner);
        if (weight == 0)
            return value;
        sum += (upper ? weight : 1 - weight) * __uint_as_float(value);
    }
    return __float_as_uint(sum);
}

// The first coordinate of a row is in bytes. Returns null for an access that does nothing.
extern "C" __device__ char *tilestep_surface(texture_of surface, unsigned access, int a, int b,
                                             int c)
{
    const texture_level &level = surface->levels[0];
    int dimensions = access & ACCESS_DIMENSIONS, bytes = access >> ACCESS_DETAIL_SHIFT;
    bool is_layered = access & ACCESS_LAYERED;
    int x = is_layered ? b : a, y = dimensions < 2 ? 0 : is_layered ? c : b;
    int z = is_layered ? a : dimensions < 3 ? 0 : c;
    int inner_x = min(max(x, 0), level.pitch - bytes), inner_y = min(max(y, 0), level.size[1] - 1);
    int inner_z = min(max(z, 0), level.size[2] - 1);
    if ((x != inner_x || y != inner_y || z != inner_z) && !(access & ACCESS_CLAMPS)) {
        if (access & ACCESS_TRAPS)
            __trap();
        return nullptr;
    }
    return level.data + ((size_t)inner_z * level.size[1] + inner_y) * level.pitch + inner_x;
}
