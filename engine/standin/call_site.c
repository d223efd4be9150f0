// Finds the line of host code that made a CUDA call or crashed, from the stack and binutils'
// addr2line.
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "standin/runtime.h"

typedef struct known_frame {
    const void *return_address;
    const char *file; // NULL outside the user's code
    uint32_t line;
    bool is_launch_stub;
} known_frame;

static TS_VECTOR(known_frame) known_frames;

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

static known_frame look_up(const void *return_address)
{
    known_frame frame = {.return_address = return_address};
    uintptr_t address = (uintptr_t)return_address - 1;
    dl_iterate_phdr(to_file_address, &address);
    if (!address)
        return frame;
    char *executable = ts_format("/proc/%ld/exe", (long)getpid());
    char *number = ts_format("%#lx", (unsigned long)address);
    ts_buffer answer = {0};
    int status = ts_spawn(
        (const char *[]){"addr2line", "--functions", "-e", executable, number, NULL}, &answer);
    // The answer is "FUNCTION\nPATH:LINE".
    char *path = status ? NULL : strchr(answer.data, '\n');
    char *colon = path ? strrchr(path, ':') : NULL;
    if (colon) {
        *path++ = *colon = '\0';
        frame.line = (uint32_t)strtoul(colon + 1, NULL, 10);
        frame.is_launch_stub = strstr(answer.data, "__device_stub");
        if (frame.line && !frame.is_launch_stub)
            frame.file = ts_source_name(runtime.spec.target->source, path);
    }
    free(answer.data);
    free(number);
    free(executable);
    return frame;
}

static known_frame frame_at(const void *return_address)
{
    for (size_t i = 0; i < known_frames.count; i++)
        if (known_frames.items[i].return_address == return_address)
            return known_frames.items[i];
    known_frame frame = look_up(return_address);
    TS_PUSH(known_frames, frame);
    return frame;
}

void take_stack(host_stack *stack)
{
    stack->depth = backtrace(stack->frames, TS_COUNT(stack->frames));
}

void find_user_line(const host_stack *stack, const char **file, uint32_t *line)
{
    bool in_kernel_wrapper = false; // nvcc's host function of the kernel's name calls the stub
    *file = "";
    *line = 0;
    for (int i = 0; i < stack->depth && !*line; i++) {
        known_frame frame = frame_at(stack->frames[i]);
        if (frame.file && !in_kernel_wrapper) {
            *file = frame.file;
            *line = frame.line;
        }
        in_kernel_wrapper = frame.is_launch_stub;
    }
}
