#include "session/device_limits.h"

#include "base/base.h"

enum { KIB = 1024 };

static const ts_device_limits known[] = {
    {50, 48 * KIB, 64 * KIB, 2048, 32},    {52, 48 * KIB, 96 * KIB, 2048, 32},
    {53, 48 * KIB, 64 * KIB, 2048, 32},    {61, 48 * KIB, 96 * KIB, 2048, 32},
    {62, 48 * KIB, 64 * KIB, 2048, 32},    {70, 96 * KIB, 96 * KIB, 2048, 32},
    {75, 64 * KIB, 64 * KIB, 1024, 16},    {80, 163 * KIB, 164 * KIB, 2048, 32},
    {86, 99 * KIB, 100 * KIB, 1536, 16},   {87, 163 * KIB, 164 * KIB, 1536, 16},
    {89, 99 * KIB, 100 * KIB, 1536, 24},   {90, 227 * KIB, 228 * KIB, 2048, 32},
    {110, 227 * KIB, 228 * KIB, 1536, 24}, {120, 99 * KIB, 100 * KIB, 1536, 24},
};

const ts_device_limits *ts_device_limits_of(uint32_t arch)
{
    const ts_device_limits *limits = known + TS_COUNT(known) - 1;
    while (limits > known && limits->arch > arch)
        limits--;
    return limits;
}
