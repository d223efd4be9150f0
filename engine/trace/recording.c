// Opens a recording and reads its chunks as far as they are whole.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/spool.h"
#include "trace/store.h"

bool ts_report_damage(ts_recording *recording, const char *format, ...)
{
    if (recording->damage.message)
        return false;
    ts_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    ts_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    recording->damage.message = text.data;
    return false;
}

bool ts_charge(ts_recording *recording, uint64_t bytes)
{
    if (bytes > TS_MAX_RECORDING_MEMORY - recording->index_bytes)
        return ts_report_damage(recording, "the recording needs more than the limit of %llu MiB",
                                TS_MAX_RECORDING_MEMORY / TS_MIB);
    recording->index_bytes += bytes;
    return true;
}

bool ts_read_at(const ts_recording *recording, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(recording->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static uint64_t file_size(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) ? 0 : (uint64_t)status.st_size;
}

ts_chunk_state ts_read_chunk(const ts_recording *recording, uint64_t offset,
                             ts_chunk_header *header, ts_buffer *payload)
{
    ts_buffer_clear(payload);
    if (!ts_read_at(recording, offset, header, sizeof *header))
        return TS_CHUNK_INCOMPLETE;
    if (header->size > TS_MAX_CHUNK_BYTES)
        return TS_CHUNK_CORRUPT;
    offset += sizeof *header;
    if (offset + header->size > file_size(recording->descriptor) ||
        !ts_read_at(recording, offset, ts_buffer_extend(payload, header->size), header->size))
        return TS_CHUNK_INCOMPLETE;
    return header->checksum == ts_chunk_checksum(header->type, payload->data, payload->size)
               ? TS_CHUNK_WHOLE
               : TS_CHUNK_CORRUPT;
}

static bool starts_like_recording(const void *bytes, size_t size)
{
    return !memcmp(bytes, TS_MAGIC, TS_MIN(size, sizeof TS_MAGIC - 1));
}

static bool read_file_header(ts_recording *recording)
{
    ts_file_header header = {0};
    size_t size = TS_MIN(file_size(recording->descriptor), sizeof header);
    if (!ts_read_at(recording, 0, &header, size) || !starts_like_recording(&header, size) ||
        (size == sizeof header && header.version == 0))
        return ts_report_damage(recording, "it is not a tilestep recording");
    if (size < sizeof header)
        return false;
    if (header.version > TS_FORMAT_VERSION)
        return ts_report_damage(recording,
                                "it is from a newer version of tilestep (format %" PRIu32
                                "; this one reads up to format %u)",
                                header.version, TS_FORMAT_VERSION);
    recording->version = header.version;
    recording->read_to = sizeof header;
    return true;
}

static bool read_next_chunk(ts_recording *recording, ts_buffer *payload)
{
    ts_chunk_header header;
    uint64_t at = recording->read_to;
    ts_chunk_state state = ts_read_chunk(recording, at, &header, payload);
    if (state == TS_CHUNK_INCOMPLETE)
        return false;
    if (state == TS_CHUNK_CORRUPT)
        return ts_report_damage(recording,
                                "the recording is damaged: wrong checksum at byte %" PRIu64, at);
    if (at + header.size > TS_MAX_RECORDING_BYTES)
        return ts_report_damage(recording, "the recording is larger than the limit of %llu MiB",
                                TS_MAX_RECORDING_BYTES / TS_MIB);
    if (!ts_index_chunk(recording, &header, payload->data))
        return ts_report_damage(recording,
                                "the recording is damaged: invalid %.4s chunk at byte %" PRIu64,
                                (const char *)&header.type, at);
    recording->read_to += sizeof header + header.size;
    recording->is_complete = header.type == TS_CHUNK_FILE_END;
    return true;
}

bool ts_recording_refresh(ts_recording *recording)
{
    if (recording->damage.message || (!recording->read_to && !read_file_header(recording)))
        return false;
    // It stops at the present end, so that a quick writer cannot keep the caller here.
    uint64_t before = recording->read_to, end = file_size(recording->descriptor);
    ts_buffer payload = {0};
    while (recording->read_to < end && read_next_chunk(recording, &payload)) {
    }
    free(payload.data);
    return recording->read_to > before;
}

ts_recording *ts_recording_follow(int descriptor)
{
    ts_recording *recording = ts_alloc(1, sizeof *recording);
    recording->descriptor = descriptor;
    recording->unpacker = ZSTD_createDCtx();
    ts_recording_refresh(recording);
    return recording;
}

ts_recording *ts_recording_twin(const ts_recording *recording)
{
    int descriptor = fcntl(recording->descriptor, F_DUPFD_CLOEXEC, 0);
    return descriptor < 0 ? NULL : ts_recording_follow(descriptor);
}

static int open_seekable(const char *path, ts_error *error)
{
    int descriptor = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC)
                                            : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (descriptor < 0)
        ts_error_set(error, "%s", strerror(errno));
    if (descriptor < 0 || (!fstat(descriptor, &status) && S_ISREG(status.st_mode)))
        return descriptor;
    int copy = ts_spool_recording(descriptor, NULL, error);
    close(descriptor);
    return copy;
}

ts_recording *ts_recording_open(const char *path, ts_error *error)
{
    const char *name = strcmp(path, "-") != 0 ? path : "standard input";
    int descriptor = open_seekable(path, error);
    if (descriptor < 0) {
        ts_error_set(error, "cannot open %s: %s", name, error->message);
        return NULL;
    }
    ts_recording *recording = ts_recording_follow(descriptor);
    uint64_t size = file_size(descriptor);
    if (!size)
        ts_report_damage(recording, "it is empty");
    if (!recording->is_complete || recording->read_to < size)
        ts_report_damage(recording, "the recording is cut off (truncated) after %" PRIu64 " bytes",
                         size);
    if (recording->runs.count && (recording->launches.count || !recording->damage.message))
        return recording;
    ts_report_damage(recording, "the recording holds no run");
    ts_error_set(error, "cannot open %s: %s", name, recording->damage.message);
    ts_recording_close(recording);
    return NULL;
}

void ts_recording_close(ts_recording *recording)
{
    if (!recording)
        return;
    ts_cache_free(recording);
    ts_index_free(recording);
    ts_error_clear(&recording->damage);
    close(recording->descriptor);
    free(recording);
}

const char *ts_recording_damage(const ts_recording *recording)
{
    return recording->damage.message;
}

uint32_t ts_recording_run_count(const ts_recording *recording)
{
    return (uint32_t)recording->runs.count;
}

const ts_recorded_run *ts_recording_run(const ts_recording *recording, uint32_t run)
{
    return run < recording->runs.count ? &recording->runs.items[run]->public : NULL;
}

bool ts_recording_attachment(ts_recording *recording, const char *name, ts_buffer *contents)
{
    bool found = false;
    for (size_t i = 0; i < recording->attachments.count; i++) {
        const ts_stored_attachment *attachment = &recording->attachments.items[i];
        if (strcmp(attachment->name, name) != 0)
            continue;
        const ts_frame *frame = &attachment->frame;
        if (!ts_unpack_into(recording, frame, ts_buffer_extend(contents, frame->size))) {
            contents->size -= frame->size;
            contents->data[contents->size] = '\0';
            break;
        }
        found = true;
    }
    return found;
}
