#include "trace/spool.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "trace/recording.h"

enum { PIECE_BYTES = 64 * 1024, POLL_MILLISECONDS = 50 };
#define PATIENT_SECONDS 0.5 // a stored recording usually comes whole within this

typedef struct spool {
    int stream, copy;
    const volatile sig_atomic_t *cancel; // may be NULL
    bool may_pause, has_paused;
} spool;

static bool can_be_shown(const ts_recording *so_far)
{
    const ts_recorded_run *run = ts_recording_run(so_far, 0);
    return run && run->launch_count;
}

// False with errno set if it cannot read or write.
static bool copy_while_sound(spool *taking, ts_recording *so_far)
{
    char piece[PIECE_BYTES];
    double began = ts_seconds();
    for (uint64_t total = 0, next_look = 0; !ts_recording_damage(so_far);) {
        if (taking->cancel && *taking->cancel)
            return true;
        bool has_more = poll(&(struct pollfd){taking->stream, POLLIN, 0}, 1, POLL_MILLISECONDS) > 0;
        ssize_t size = has_more ? read(taking->stream, piece, sizeof piece) : 0;
        if (has_more && (size <= 0 || !ts_write_all(taking->copy, piece, (size_t)size)))
            return !size;
        total += (uint64_t)size;
        bool is_late = taking->may_pause && ts_seconds() - began > PATIENT_SECONDS;
        if (total > next_look || is_late) {
            ts_recording_refresh(so_far);
            next_look = total + TS_MIB;
        }
        taking->has_paused = is_late && can_be_shown(so_far);
        if (taking->has_paused)
            break;
    }
    return true;
}

static bool take_in(spool *taking, ts_error *error)
{
    ts_recording *so_far = ts_recording_follow(dup(taking->copy));
    bool is_taken = copy_while_sound(taking, so_far) ||
                    ts_fail(error, "cannot take in the recording: %s", strerror(errno)) ||
                    ts_blame_temporary_folder(error);
    ts_recording_close(so_far);
    return is_taken;
}

int ts_spool_recording(int stream, bool *goes_on, ts_error *error)
{
    spool taking = {stream, ts_unlinked_file(error), .may_pause = goes_on};
    if (taking.copy >= 0 && !take_in(&taking, error)) {
        close(taking.copy);
        return -1;
    }
    if (goes_on)
        *goes_on = taking.has_paused;
    return taking.copy;
}

bool ts_spool_rest(int stream, int copy, const volatile sig_atomic_t *cancel, ts_error *error)
{
    return take_in(&(spool){stream, copy, cancel}, error);
}
