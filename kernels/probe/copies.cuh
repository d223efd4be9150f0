// The probes before instructions that move memory which no register shows: asynchronous copies,
// and the loads and stores of matrices. Where values are logged, the probe reads them itself.
#pragma once

#include "access.cuh"
#include "event/tensor_map.h"

PROBE_INLINE bool log_piece(uint32_t site, uint32_t flags, uint64_t address, uint64_t base,
                            lane_value value)
{
    return __tilestep_access(site, flags, address, base, 0, value.part0, value.part1, value.part2,
                             value.part3);
}

PROBE_INLINE lane_value read_if_logged(uint32_t flags, uint64_t address, uint64_t base)
{
    bool is_logged = flags & PROBE_VALUES && is_traced() && is_allowed(address, flags, base, 0);
    return is_logged ? read_cell(address, flags & PROBE_WIDTH_BITS) : lane_value{};
}

PROBE_INLINE uint32_t with_width(uint32_t flags, uint32_t width)
{
    return (flags & ~PROBE_WIDTH_BITS) | width;
}

// Up to 16 bytes on their way.
struct piece {
    uint64_t low, high;
    bool is_bad;

    __device__ __forceinline__ uint64_t byte(uint32_t at) const
    {
        return (at < 8 ? low : high) >> at % 8 * 8 & 0xff;
    }

    __device__ __forceinline__ void set_byte(uint32_t at, uint64_t value)
    {
        uint64_t change = (value ^ byte(at)) << at % 8 * 8;
        low ^= at < 8 ? change : 0;
        high ^= at < 8 ? 0 : change;
    }
};

// Reads the first `size` bytes of a piece over `fill`. `site` is the READ, and the EDGE is next.
static __device__ __noinline__ piece __tilestep_read_piece(uint32_t site, uint32_t flags,
                                                           uint64_t address, uint64_t base,
                                                           uint32_t size, uint64_t fill)
{
    if (size >= (flags & PROBE_WIDTH_BITS) || (size && !is_aligned(address, flags))) {
        lane_value value = read_if_logged(flags, address, base);
        return {value.part0, value.part1, !log_piece(site, flags, address, base, value)};
    }
    piece read{fill, fill};
#pragma unroll 1
    for (uint32_t at = 0; at < size && !read.is_bad; at++) {
        lane_value value = read_if_logged(with_width(flags, 1), address + at, base);
        read.is_bad = !log_piece(site + 1, with_width(flags, 1), address + at, base, value);
        read.set_byte(at, value.part0);
    }
    return read;
}

// cp.async. Returns whether to issue it; a bad source gives zeros.
PROBE_ENTRY uint32_t __tilestep_copy(uint32_t read_site, uint32_t write_site, uint32_t flags,
                                     uint64_t from, uint64_t from_base, uint64_t to,
                                     uint64_t to_base, uint32_t size)
{
    uint32_t arrived = lanes_at(read_site);
    piece read = __tilestep_read_piece(read_site, flags, from, from_base, size, 0);
    __syncwarp(arrived);
    bool fits = log_piece(write_site, flags | PROBE_WRITES, to, to_base, {read.low, read.high});
#pragma unroll 1
    for (uint32_t at = 0; fits && read.is_bad && at < (flags & PROBE_WIDTH_BITS); at += 4)
        *(volatile uint32_t *)(to + at) = 0;
    __syncwarp(arrived);
    return fits && !read.is_bad;
}

struct bulk_copy {
    uint32_t read_site, flags;
    uint64_t from, from_base, to, to_base;
    const ts_tensor_map *map; // stands for `from` if `loads_box`, and else for `to`; or null
    bool loads_box;
    uint32_t pieces;
    int32_t corner[TS_MAX_TENSOR_RANK];

    __device__ __forceinline__ uint32_t write_site() const
    {
        return read_site + (map ? 2 : 1);
    }
};

// Returns whether the piece is good.
static __device__ __noinline__ bool __tilestep_move_piece(const bulk_copy &copy, uint32_t index,
                                                          uint32_t flags)
{
    uint64_t from = copy.from + index * TS_BOX_PIECE_BYTES,
             to = copy.to + index * TS_BOX_PIECE_BYTES;
    uint32_t read_size = TS_BOX_PIECE_BYTES, write_size = TS_BOX_PIECE_BYTES;
    if (copy.map) {
        uint64_t box = copy.loads_box ? copy.to : copy.from;
        uint32_t start = (uint32_t)(box - control().shared_window);
        ts_box_piece place = ts_box_piece_at(copy.map, copy.corner, start, index);
        uint64_t shared = box - start + place.shared;
        from = copy.loads_box ? place.global : shared;
        to = copy.loads_box ? shared : place.global;
        (copy.loads_box ? read_size : write_size) = place.size;
    }
    if (!write_size)
        return true;
    // An H100 stores the whole of a ragged last piece.
    if (is_allowed(to, flags | PROBE_WRITES, copy.to_base, 0))
        write_size = TS_BOX_PIECE_BYTES;
    piece read = __tilestep_read_piece(copy.read_site, flags, from, copy.from_base, read_size,
                                       copy.map ? ts_tensor_fill(copy.map) : 0);
    flags |= PROBE_WRITES;
    if (read.is_bad || write_size == TS_BOX_PIECE_BYTES)
        return !read.is_bad &&
               log_piece(copy.write_site(), flags, to, copy.to_base, {read.low, read.high});
    bool is_good = true;
#pragma unroll 1
    for (uint32_t at = 0; at < write_size && is_good; at++)
        is_good = log_piece(copy.read_site + 1, with_width(flags, 1), to + at, 0, {read.byte(at)});
    return is_good;
}

// Reports what is wrong with it, if anything.
PROBE_INLINE bool is_sound(const bulk_copy &copy, uint32_t size)
{
    constexpr uint32_t box_alignment = 128;
    uint32_t flags = TS_BOX_PIECE_BYTES | PROBE_UNLOGGED;
    if (size % TS_BOX_PIECE_BYTES)
        return log_piece(copy.write_site(), flags | PROBE_MISALIGNED, copy.to + size, copy.to_base,
                         {});
    uint64_t box = copy.loads_box ? copy.to : copy.from;
    if (copy.map && box % box_alignment)
        return log_piece(copy.loads_box ? copy.write_site() : copy.read_site,
                         flags | PROBE_MISALIGNED, box,
                         copy.loads_box ? copy.to_base : copy.from_base, {});
#pragma unroll 1
    for (uint32_t i = 0; i < copy.pieces; i++)
        if (!__tilestep_move_piece(copy, i, flags))
            return false;
    return true;
}

// A bulk or tensor copy. `ranks` is a multicast's mask, or 0. Returns the bytes that it signals,
// with PROBE_BAD_COPY if it must not be issued.
PROBE_ENTRY uint32_t __tilestep_bulk(uint32_t read_site, uint32_t flags, uint64_t from,
                                     uint64_t from_base, uint64_t to, uint64_t to_base,
                                     uint32_t size, uint64_t mbarrier, uint32_t ranks,
                                     uint32_t rank, int32_t x0, int32_t x1, int32_t x2, int32_t x3,
                                     int32_t x4)
{
    bulk_copy copy{read_site,
                   flags,
                   from,
                   from_base,
                   to,
                   to_base,
                   nullptr,
                   mbarrier != 0,
                   size / TS_BOX_PIECE_BYTES,
                   {x0, x1, x2, x3, x4}};
    if (rank) {
        uint64_t map = copy.loads_box ? from : to;
        uint32_t map_flags = TS_BOX_PIECE_BYTES | PROBE_UNLOGGED;
        if (!log_piece(copy.loads_box ? read_site : read_site + 2, map_flags, map, 0, {}))
            return PROBE_BAD_COPY;
        copy.map = (const ts_tensor_map *)map;
        if (copy.map->is_im2col || copy.map->interleave || copy.map->last_axis + 1 != rank)
            give_up(PROBE_UNKNOWN_TENSOR_MAP, read_site);
        copy.pieces = (uint32_t)min(ts_box_piece_count(copy.map), (uint64_t)1 << 20);
        size = copy.pieces * TS_BOX_PIECE_BYTES;
    }
    // Each lane issues a copy of its own, and its events have that lane alone.
    uint32_t arrived = lanes_at(read_site), verdict = 0;
#pragma unroll 1
    for (uint32_t lanes_left = arrived; lanes_left; lanes_left &= lanes_left - 1) {
        if (__ffs(lanes_left) - 1 == thread_number() % 32) {
            bool is_good = is_sound(copy, size), signals = true;
#pragma unroll 1
            for (uint32_t left = ranks ? ranks : 1; left; left &= left - 1) {
                copy.to = ranks ? in_rank(to, __ffs(left) - 1) : to;
#pragma unroll 1
                for (uint32_t i = 0; is_good && is_traced() && i < copy.pieces; i++)
                    __tilestep_move_piece(copy, i, flags);
                if (mbarrier)
                    signals &= log_piece(
                        copy.write_site() + 1, sizeof(uint64_t) | PROBE_WRITES | PROBE_VALUES,
                        ranks ? in_rank(mbarrier, __ffs(left) - 1) : mbarrier, 0, {size});
            }
            verdict = !signals ? PROBE_BAD_COPY : is_good ? size : size | PROBE_BAD_COPY;
        }
        __syncwarp(arrived);
    }
    return verdict;
}

// One piece of a matrix for each of the first `pieces` lanes. `line_bytes` is 0 if each lane has
// an address of its own. Returns whether all are good.
PROBE_ENTRY uint32_t __tilestep_matrix(uint32_t site, uint32_t flags, uint64_t address,
                                       uint64_t base, uint32_t pieces, uint32_t line_bytes,
                                       int32_t stride_bytes, uint32_t address_alignment,
                                       uint32_t stride_alignment)
{
    uint32_t arrived = lanes_at(site), lane = thread_number() % 32;
    if (line_bytes) {
        bool is_off = address % address_alignment || stride_bytes % stride_alignment;
        uint32_t byte = lane * (flags & PROBE_WIDTH_BITS);
        flags |= is_off ? PROBE_MISALIGNED : 0;
        address += (int64_t)(byte / line_bytes) * stride_bytes + byte % line_bytes;
    }
    lane_value value = lane < pieces ? read_if_logged(flags, address, base) : lane_value{};
    __syncwarp(arrived);
    bool is_good = lane >= pieces || log_piece(site, flags, address, base, value);
    return __all_sync(arrived, is_good);
}
