#include "run/host_lines.h"

#include <elfutils/libdwfl.h>

#include "base/base.h"

struct ts_host_lines {
    Dwfl *session;
    Dwfl_Module *file;
};

// libdw's own search would go on to the network.
static int find_no_other_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    (void)found;
    return -1;
}

ts_host_lines *ts_host_lines_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_other_file};
    ts_host_lines *lines = ts_alloc(1, sizeof *lines);
    lines->session = dwfl_begin(&callbacks);
    lines->file = dwfl_report_elf(lines->session, "program", path, -1, 0, true);
    dwfl_report_end(lines->session, NULL, NULL);
    return lines;
}

ts_code_place ts_host_lines_find(ts_host_lines *lines, uint64_t address)
{
    int line = 0;
    const char *function = dwfl_module_addrname(lines->file, address);
    Dwfl_Line *entry = dwfl_module_getsrc(lines->file, address);
    const char *path = dwfl_lineinfo(entry, NULL, &line, NULL, NULL, NULL);
    return (ts_code_place){function ? function : "", line > 0 ? path : NULL, (uint32_t)line};
}
