#include "ptx/deep_frames.h"

#include <stdlib.h>
#include <string.h>

// Both must be passed, since a short kernel with one large array does no harm.
enum { MOST_FRAME_BYTES = 128 * 1024, MOST_FUNCTION_BYTES = 2 * 1024 * 1024 };

bool ts_is_too_deep_for_gpu(const char *ptx)
{
    static const char frame[] = "__local_depot";
    if (!strstr(ptx, ", debug"))
        return false;
    for (const char *at = strstr(ptx, frame), *next; at; at = next) {
        at += strlen(frame);
        at += strspn(at, "0123456789$");
        next = strstr(at, frame);
        if (*at != '[' || strtoul(at + 1, NULL, 10) <= MOST_FRAME_BYTES)
            continue;
        const char *end = strstr(at, "$L__func_end");
        if (!end || end - at > MOST_FUNCTION_BYTES)
            return end;
    }
    return false;
}
