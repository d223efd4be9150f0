// The probes that stand in for printf and assert. The host does the formatting.
#pragma once

#include "access.cuh"

// Walks the words of a text record: once to count them, and once to write them.
struct text_writer {
    uint64_t position;
    uint64_t end; // 0 while counting

    __device__ __forceinline__ void word(uint32_t value)
    {
        if (position < end)
            put(position, value);
        position++;
    }

    __device__ __forceinline__ void fill()
    {
        while (position < end)
            word(0);
    }

    // Returns its length. It never reads outside the region that it starts in.
    __device__ __noinline__ uint32_t string(const char *text)
    {
        probe_range range = range_at((uint64_t)text);
        uint64_t offset = (uint64_t)text - range.address;
        if (!__isLocal(text) && offset >= range.size) {
            word(PROBE_BAD_STRING);
            return 0;
        }
        uint32_t room = __isLocal(text) ? PROBE_MAX_STRING
                                        : min(range.size - offset, (uint64_t)PROBE_MAX_STRING);
        uint32_t length = 0, letters = 0;
        for (char letter; length < room && (letter = text[length]);) {
            letters |= (uint32_t)(uint8_t)letter << length % 4 * 8;
            if (++length % 4 == 0) {
                word(letters);
                letters = 0;
            }
        }
        word(letters);
        return length;
    }
};

struct format_walker {
    text_writer out;
    const char *next, *end, *arguments;
    uint32_t offset, used;

    __device__ __forceinline__ char peek() const
    {
        return next < end ? *next : 0;
    }

    __device__ __noinline__ uint64_t take(uint32_t size)
    {
        if (!arguments || used == PROBE_MAX_ARGUMENTS)
            return 0;
        offset = (offset + size - 1) / size * size;
        uint64_t value = size == 8 ? *(const uint64_t *)(arguments + offset)
                                   : *(const uint32_t *)(arguments + offset);
        offset += size;
        used++;
        out.word((uint32_t)value);
        if (size == 8)
            out.word(value >> 32);
        return value;
    }

    __device__ __forceinline__ void field()
    {
        if (peek() == '*') {
            take(4);
            next++;
            return;
        }
        while (peek() >= '0' && peek() <= '9')
            next++;
    }

    // The same grammar as the host's formatter.
    __device__ __forceinline__ void conversion()
    {
        for (char c; c = peek(), c == '-' || c == '+' || c == ' ' || c == '#' || c == '0';)
            next++;
        field();
        if (peek() == '.') {
            next++;
            field();
        }
        bool is_long = false;
        for (char c; c = peek(), c == 'h' || c == 'l' || c == 'z' || c == 'j' || c == 't'; next++)
            is_long |= c != 'h';
        char letter = peek(), lower = letter | 0x20;
        next++;
        if (letter == 'd' || letter == 'i' || letter == 'o' || letter == 'u' || lower == 'x')
            take(is_long ? 8 : 4);
        else if (letter == 'c')
            take(4);
        else if (letter == 'p' || lower == 'a' || (lower >= 'e' && lower <= 'g'))
            take(8);
        else if (letter == 's' && arguments && used < PROBE_MAX_ARGUMENTS)
            out.string((const char *)take(8));
    }
};

static __device__ __noinline__ format_walker walk(text_writer out, const char *format,
                                                  const char *arguments)
{
    format_walker walker{out, format, format, arguments};
    walker.end += walker.out.string(format);
    while (walker.next < walker.end)
        if (*walker.next++ == '%')
            walker.conversion();
    return walker;
}

// One reservation for the whole group keeps its lanes in order, as the GPU's own printf does.
PROBE_INLINE uint32_t log_text(uint32_t site, const char *format, const char *arguments)
{
    group lanes(lanes_at(site));
    format_walker counted = walk({PROBE_HEADER_WORDS}, format, arguments);
    uint32_t words = counted.out.position, before = 0, total = 0;
    for (uint32_t left = lanes.mask; left; left &= left - 1) {
        uint32_t lane = __ffs(left) - 1;
        before = lane == lanes.lane ? total : before;
        total += __shfl_sync(lanes.mask, words, lane);
    }
    uint64_t begin = reserve(lanes, total) + before;
    make_room(begin + words);
    // Another thread may change a string between the two walks, so the room is what counts.
    walk({begin + PROBE_HEADER_WORDS, begin + words}, format, arguments).out.fill();
    put_four(group(1U << lanes.lane), begin, shape(PROBE_RECORD_TEXT, words), site, block_number(),
             1U << lanes.lane);
    __syncwarp(lanes.mask);
    return counted.used;
}

PROBE_ENTRY uint32_t __tilestep_print(const char *format, const char *arguments, uint32_t site)
{
    take_turn(site);
    uint32_t used = log_text(site, format, arguments);
    end_turn();
    return used;
}

// The host stops the other threads when it reads this.
PROBE_ENTRY void __tilestep_abort(const char *message, uint32_t site)
{
    log_text(site, message, nullptr);
    end_thread();
}
