#include "standin/call_site.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "standin/process.h"

enum { MOST_INLINED = 32 };

typedef struct known_frame {
    const void *return_address; // the key
    // The innermost in the user's code, or with no file; and likewise less the frame's innermost
    // function, for when that is a kernel's wrapper.
    ts_host_line places[2];
    bool is_launch_stub;
} known_frame;

static ts_table known_frames;
static ts_host_line script_line = {"", "", 0};

// An executable or a library of this process.
typedef struct loaded_file {
    uintptr_t base; // the key
    ts_host_lines *lines;
} loaded_file;

static ts_table loaded_files;

const struct link_map *file_with(const void *code)
{
    Dl_info unused;
    void *file = NULL;
    return dladdr1(code, &unused, &file, RTLD_DL_LINKMAP) ? file : NULL;
}

bool is_in_executable(const void *code)
{
    const struct link_map *file = file_with(code);
    return file && !*file->l_name;
}

ts_host_lines *lines_of(const struct link_map *file)
{
    if (!file || file == file_with((void *)lines_of) || file == file_with((void *)ts_alloc))
        return NULL;
    loaded_file *known =
        ts_table_entry(&loaded_files, &file->l_addr, sizeof file->l_addr, sizeof *known);
    if (!known->lines)
        known->lines = ts_host_lines_open(*file->l_name ? file->l_name : "/proc/self/exe");
    return known->lines;
}

static const char *read_line(const char *path, uint32_t line)
{
    ts_buffer text = {0};
    ts_error unused = {0};
    ts_read_file(path, TS_MAX_SOURCE_BYTES, &text, &unused);
    ts_error_clear(&unused);
    ts_source source = {.text = ts_buffer_text(&text), .size = text.size};
    size_t length;
    const char *start = ts_source_line(&source, line, &length);
    const char *kept = ts_copy(start, length);
    free(text.data);
    return kept;
}

static void look_up(known_frame *frame)
{
    const char *call = (const char *)frame->return_address - 1;
    const struct link_map *loaded = file_with(call);
    ts_host_lines *lines = lines_of(loaded);
    if (!lines)
        return;
    ts_code_place places[MOST_INLINED];
    size_t count =
        ts_host_lines_find(lines, (uintptr_t)call - loaded->l_addr, places, MOST_INLINED);
    unsigned known = 0;
    for (const ts_code_place *found = places; found < places + count; found++) {
        bool in_kernel_wrapper = frame->is_launch_stub;
        frame->is_launch_stub = strstr(found->function, "__device_stub");
        bool is_users = found->path && !in_kernel_wrapper && !frame->is_launch_stub &&
                        !strstr(found->function, "__tsan_") && known < TS_COUNT(frame->places);
        const char *file =
            is_users ? ts_source_name(runtime.spec.target->source, found->path) : NULL;
        if (!file)
            continue;
        ts_host_line place = {file, read_line(found->path, found->line), found->line};
        if (!known)
            frame->places[known++] = place;
        if (found != places)
            frame->places[known++] = place;
    }
}

static const known_frame *frame_at(const void *return_address)
{
    known_frame *frame = ts_table_find(&known_frames, &return_address, sizeof return_address);
    if (!frame) {
        frame =
            ts_table_entry(&known_frames, &return_address, sizeof return_address, sizeof *frame);
        look_up(frame);
    }
    return frame;
}

void take_stack(host_stack *stack)
{
    stack->depth = backtrace(stack->frames, TS_COUNT(stack->frames));
}

ts_host_line find_user_line(const host_stack *stack)
{
    bool in_kernel_wrapper = false; // nvcc's host function of the kernel's name calls the stub
    for (int i = 0; i < stack->depth; i++) {
        const known_frame *frame = frame_at(stack->frames[i]);
        if (frame->places[in_kernel_wrapper].file)
            return frame->places[in_kernel_wrapper];
        in_kernel_wrapper = frame->is_launch_stub;
    }
    return (ts_host_line){"", "", 0};
}

void set_script_line(const char *path, uint32_t line)
{
    static ts_names known;
    static TS_VECTOR(ts_host_line) places;
    script_line = (ts_host_line){"", "", 0};
    if (!path || !line)
        return;
    char *key = ts_format("%s:%u", path, line);
    uint32_t index = ts_names_get(&known, key, strlen(key));
    if (index == TS_NONE) {
        const char *file = ts_source_name(runtime.spec.target->source, path);
        index = (uint32_t)places.count;
        TS_PUSH(places, file ? (ts_host_line){file, read_line(path, line), line} : script_line);
        ts_names_set(&known, key, strlen(key), index);
    } else {
        free(key);
    }
    script_line = places.items[index];
}

static _Thread_local const ts_host_line *earlier_line;

void set_line_of_call(const ts_host_line *place)
{
    earlier_line = place;
}

ts_host_line line_of_call(void)
{
    if (earlier_line)
        return *earlier_line;
    if (runtime.hosts_language) // the interpreter's own lines are of no use
        return script_line;
    host_stack stack = {0};
    if (runtime.recording.host)
        take_stack(&stack);
    return find_user_line(&stack);
}
