#include "standin/call_site.h"

#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "run/host_lines.h"
#include "standin/process.h"

typedef struct known_frame {
    const void *return_address; // the key
    ts_host_line place;         // with no file outside the user's code
    bool is_launch_stub;
} known_frame;

static ts_table known_frames;

// The executable is the first object listed.
static int to_file_address(struct dl_phdr_info *object, size_t size, void *context)
{
    uintptr_t *address = context, within = *address - object->dlpi_addr;
    (void)size;
    *address = 0;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (within - object->dlpi_phdr[i].p_vaddr < object->dlpi_phdr[i].p_memsz)
            *address = within;
    return 1;
}

static uintptr_t file_address(const void *code)
{
    uintptr_t address = (uintptr_t)code;
    dl_iterate_phdr(to_file_address, &address);
    return address;
}

bool is_in_executable(const void *code)
{
    return file_address(code);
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
    static ts_host_lines *lines;
    uintptr_t address = file_address((const char *)frame->return_address - 1);
    if (!address)
        return;
    if (!lines)
        lines = ts_host_lines_open();
    ts_code_place found = ts_host_lines_find(lines, address);
    frame->is_launch_stub = strstr(found.function, "__device_stub");
    const char *file = found.path && !frame->is_launch_stub
                           ? ts_source_name(runtime.spec.target->source, found.path)
                           : NULL;
    if (file)
        frame->place = (ts_host_line){file, read_line(found.path, found.line), found.line};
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
        if (frame->place.file && !in_kernel_wrapper)
            return frame->place;
        in_kernel_wrapper = frame->is_launch_stub;
    }
    return (ts_host_line){"", "", 0};
}

ts_host_line line_of_call(void)
{
    host_stack stack = {0};
    if (runtime.recording.host)
        take_stack(&stack);
    return find_user_line(&stack);
}
