#include "run/host_lines.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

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

static ts_code_place place_of(const char *function, const char *path, Dwarf_Word line)
{
    return (ts_code_place){function ? function : "", line ? path : NULL, (uint32_t)line};
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

// The scopes round an address as they lie in the code, the innermost first. The caller frees them.
static int find_scopes(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die **scopes)
{
    Dwarf_Die *declared = NULL;
    int count =
        dwarf_getscopes(unit, address, &declared) > 0 ? dwarf_getscopes_die(declared, scopes) : 0;
    free(declared);
    return count;
}

size_t ts_host_lines_find(ts_host_lines *lines, uint64_t address, ts_code_place *places,
                          size_t most)
{
    int number = 0;
    const char *path =
        dwfl_lineinfo(dwfl_module_getsrc(lines->file, address), NULL, &number, NULL, NULL, NULL);
    Dwarf_Word line = (Dwarf_Word)number;
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(lines->file, address, &bias), *scopes = NULL;
    Dwarf_Files *files;
    int depth = unit && !dwarf_getsrcfiles(unit, &files, NULL)
                    ? find_scopes(unit, address - bias, &scopes)
                    : 0;
    size_t count = 0;
    for (int i = 0; i < depth && count + 1 < most; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        places[count++] = place_of(dwarf_diename(&scopes[i]), path, line);
        path = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        line = number_of(&scopes[i], DW_AT_call_line);
    }
    free(scopes);
    places[count++] = place_of(dwfl_module_addrname(lines->file, address), path, line);
    return count;
}
