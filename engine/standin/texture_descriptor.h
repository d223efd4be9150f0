// What a texture or surface object points to on the device, and how sampler.cu is asked about it.
#ifndef TILESTEP_STANDIN_TEXTURE_DESCRIPTOR_H
#define TILESTEP_STANDIN_TEXTURE_DESCRIPTOR_H

enum { MOST_LEVELS = 16 };

typedef struct texture_level {
    char *data;
    int size[3]; // in texels; the last counts layers and faces too
    int pitch;   // in bytes
} texture_level;

// Its enums are the runtime's.
typedef struct texture_descriptor {
    int channels, channel_bytes, channel_kind;
    int address_modes[3];
    int is_filtered, filters_levels, normalizes_values, normalizes_coordinates;
    float border[4];
    float level_bias, lowest_level, highest_level;
    int level_count;
    texture_level levels[MOST_LEVELS];
} texture_descriptor;

// The low bits are the number of dimensions.
enum {
    ACCESS_DIMENSIONS = 3,
    ACCESS_LAYERED = 1 << 2, // the first coordinate is a layer
    ACCESS_CUBE = 1 << 3,
    ACCESS_INTEGERS = 1 << 4,
    ACCESS_GATHERS = 1 << 5,
    ACCESS_CLAMPS = 1 << 6,
    ACCESS_TRAPS = 1 << 7,
    ACCESS_DETAIL_SHIFT = 8, // the channel that it gathers, or the bytes that a surface moves
};

#endif
