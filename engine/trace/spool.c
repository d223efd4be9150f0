#include "trace/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "trace/recording.h"

enum { PIECE_BYTES = 64 * 1024 };

static bool copy_while_sound(int stream, int copy, ts_recording *so_far)
{
    char piece[PIECE_BYTES];
    for (uint64_t total = 0, next_look = 0; !ts_recording_damage(so_far);) {
        ssize_t size = read(stream, piece, sizeof piece);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0 || !ts_write_all(copy, piece, (size_t)size))
            return !size;
        total += (uint64_t)size;
        if (total > next_look) {
            ts_recording_refresh(so_far);
            next_look = total + TS_MIB;
        }
    }
    return true;
}

int ts_spool_recording(int stream, ts_error *error)
{
    int copy = ts_unlinked_file(error);
    if (copy < 0)
        return -1;
    ts_recording *so_far = ts_recording_follow(dup(copy));
    if (!copy_while_sound(stream, copy, so_far)) {
        ts_error_set(error, "cannot take in the recording: %s", strerror(errno));
        ts_blame_temporary_folder(error);
        close(copy);
        copy = -1;
    }
    ts_recording_close(so_far);
    return copy;
}
