#include "standin/host_buffers.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "base/table.h"
#include "standin/call_site.h"
#include "standin/host_heap.h"
#include "standin/process.h"

// Debug information is slow to search, and a program copies from few places.
typedef struct known_variable {
    uintptr_t key[2]; // the code and the offset in its frame, or 0 and an address
    ts_host_variable variable;
} known_variable;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *state)
{
    stack_frame *found = state;
    found->resumes = found->return_address;
    found->return_address = _Unwind_GetIP(context);
    if (_Unwind_GetCFA(context) <= found->address)
        return _URC_NO_REASON;
    found->end = _Unwind_GetCFA(context);
    return _URC_END_OF_STACK;
}

stack_frame frame_holding(uintptr_t address)
{
    stack_frame found = {address};
    if (address > (uintptr_t)__builtin_frame_address(0))
        _Unwind_Backtrace(visit_frame, &found);
    return found;
}

bool is_mapped(const void *start, size_t size)
{
    size_t skew = (uintptr_t)start % (uintptr_t)sysconf(_SC_PAGESIZE);
    return !msync((char *)start - skew, skew + size, MS_ASYNC);
}

static int holds_address(struct dl_phdr_info *file, size_t size, void *address)
{
    (void)size;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD &&
            (uintptr_t)address - file->dlpi_addr - part->p_vaddr < part->p_memsz)
            return 1;
    return 0;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ library's, if the program has that
char *__cxa_demangle(const char *name, char *to, size_t *size, int *status) __attribute__((weak));

static ts_host_variable with_source_name(ts_host_variable global)
{
    bool is_mangled = __cxa_demangle && global.name && !strncmp(global.name, "_Z", 2);
    const char *name = is_mangled ? __cxa_demangle(global.name, NULL, NULL, NULL) : NULL;
    global.name = name ? name : global.name;
    return global;
}

static ts_host_variable look_up(const char *address, const stack_frame *frame)
{
    const char *place = frame->end ? (const char *)as_pointer(frame->resumes) - 1 : address;
    const struct link_map *file = file_with(place);
    ts_host_lines *lines = lines_of(file);
    if (!lines)
        return (ts_host_variable){0};
    uint64_t in_file = (uintptr_t)place - file->l_addr;
    return frame->end ? ts_host_local_at(lines, in_file, (int64_t)(frame->address - frame->end))
                      : with_source_name(ts_host_global_at(lines, in_file));
}

bool find_host_buffer(const char *address, host_buffer *found)
{
    static ts_table variables;
    if (find_heap_block(address, found))
        return true;
    bool is_global = dl_iterate_phdr(holds_address, (void *)address);
    stack_frame frame = is_global ? (stack_frame){0} : frame_holding((uintptr_t)address);
    if (!is_global && !frame.end)
        return false;
    uintptr_t key[] = {frame.resumes, (uintptr_t)address - frame.end};
    known_variable *known = ts_table_find(&variables, key, sizeof key);
    if (!known) {
        known = ts_table_entry(&variables, key, sizeof key, sizeof *known);
        known->variable = look_up(address, &frame);
    }
    const ts_host_variable *variable = &known->variable;
    *found = (host_buffer){address - variable->offset, variable->size, variable->name};
    return variable->size;
}
