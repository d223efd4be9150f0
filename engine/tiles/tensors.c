// Finds a launch's tensor maps, which say what shapes their buffers have.
#include <string.h>

#include "event/tensor_map.h"
#include "tiles/survey.h"

// A buffer that is larger holds data, not maps.
enum { MAP_ALIGNMENT = 64, MOST_BYTES_OF_MAPS = 64 * sizeof(ts_tensor_map) };

static bool uses_tensor_maps(const ts_module *module)
{
    for (uint32_t i = 0; i < module->site_count; i++)
        if (module->sites[i].agent == TS_AGENT_BULK && module->sites[i].copy_role == TS_COPY_EDGE)
            return true;
    return false;
}

// The region that holds all of the tensor, or TS_NONE if these bytes are no tensor map.
static uint32_t region_of(const ts_launch *launch, const ts_tensor_map *map)
{
    if (map->format > TS_TENSOR_BF16 || map->last_axis >= TS_MAX_TENSOR_RANK ||
        !ts_box_row_pieces(map))
        return TS_NONE;
    uint64_t last = map->address;
    for (uint32_t axis = 0; axis <= map->last_axis; axis++)
        last += map->last_index[axis] * ts_tensor_stride(map, axis);
    uint32_t region = ts_region_at(launch, map->address);
    return region == ts_region_at(launch, last) ? region : TS_NONE;
}

static void search(const ts_launch *launch, const uint8_t *bytes, uint64_t size,
                   ts_tensor_visit *visit, void *context)
{
    static const ts_scalar scalars[] = {TS_U8,  TS_U16, TS_U32, TS_S32, TS_U64, TS_S64,
                                        TS_F16, TS_F32, TS_F32, TS_F64, TS_BF16};
    ts_tensor_map map;
    for (uint64_t at = 0; at + sizeof map <= size; at += MAP_ALIGNMENT) {
        memcpy(&map, bytes + at, sizeof map);
        uint32_t region = region_of(launch, &map);
        if (region != TS_NONE)
            visit(context, region, ts_scalar_type(scalars[map.format]),
                  map.last_axis ? ts_tensor_stride(&map, 1) : 0);
    }
}

void ts_each_tensor(ts_tiles *tiles, ts_tensor_visit *visit, void *context)
{
    const ts_launch *launch = tiles->launch;
    if (!uses_tensor_maps(launch->module))
        return;
    search(launch, launch->parameters, launch->module->functions[launch->kernel].parameter_bytes,
           visit, context);
    ts_timeline_seek(tiles->timeline, 0);
    for (uint32_t i = 0; i < launch->region_count; i++) {
        uint8_t bytes[MOST_BYTES_OF_MAPS];
        bool written[MOST_BYTES_OF_MAPS];
        uint64_t size = launch->regions[i].size;
        if (ts_is_shared(tiles, i) || size > MOST_BYTES_OF_MAPS)
            continue;
        ts_timeline_read(tiles->timeline, i, 0, 0, size, bytes, written);
        search(launch, bytes, size, visit, context);
    }
}
