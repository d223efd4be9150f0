// What a shuffle's last operand says of its width, for both back ends. Both C and CUDA.
#ifndef TILESTEP_EVENT_SHUFFLE_H
#define TILESTEP_EVENT_SHUFFLE_H

#include "event/anywhere.h"

// 32 less the width, in 16 bits. CUB gives a warp with no items a negative last lane, which spills
// over the width.
TS_ANYWHERE uint32_t ts_segment_mask(uint32_t bounds)
{
    return bounds & 0xe0 ? 0 : bounds >> 8 & 0xffff;
}

#endif
