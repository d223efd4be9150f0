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

ts_host_variable ts_host_global_at(ts_host_lines *lines, uint64_t address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name =
        dwfl_module_addrinfo(lines->file, address, &offset, &symbol, NULL, NULL, NULL);
    if (!name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || offset >= symbol.st_size)
        return (ts_host_variable){0};
    return (ts_host_variable){name, symbol.st_size, offset};
}

// The one operation of a location that is that simple, or NULL.
static const Dwarf_Op *simple_location(Dwarf_Die *entry, unsigned name, uint8_t operation)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *steps;
    size_t count;
    return dwarf_attr(entry, name, &attribute) && !dwarf_getlocation(&attribute, &steps, &count) &&
                   count == 1 && steps->atom == operation
               ? steps
               : NULL;
}

// Until its declaration, a variable's bytes may serve a temporary.
static ts_host_variable local_in(Dwarf_Die *scope, Dwarf_Word line, int64_t offset)
{
    Dwarf_Die entry, type;
    for (int last = dwarf_child(scope, &entry); !last; last = dwarf_siblingof(&entry, &entry)) {
        const Dwarf_Op *place = simple_location(&entry, DW_AT_location, DW_OP_fbreg);
        Dwarf_Attribute attribute;
        Dwarf_Word size;
        int declared;
        if (place && dwarf_diename(&entry) && !dwarf_decl_line(&entry, &declared) &&
            (Dwarf_Word)declared <= line &&
            dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) &&
            !dwarf_aggregate_size(&type, &size) && (uint64_t)offset - place->number < size)
            return (ts_host_variable){dwarf_diename(&entry), size,
                                      (uint64_t)offset - place->number};
    }
    return (ts_host_variable){0};
}

ts_host_variable ts_host_local_at(ts_host_lines *lines, uint64_t address, int64_t offset)
{
    int number = 0;
    dwfl_lineinfo(dwfl_module_getsrc(lines->file, address), NULL, &number, NULL, NULL, NULL);
    Dwarf_Word line = (Dwarf_Word)number;
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(lines->file, address, &bias), *scopes = NULL;
    int depth = unit ? find_scopes(unit, address - bias, &scopes) : 0;
    ts_host_variable found = {0};
    bool counts_from_end = false;
    for (int i = 0; i < depth; i++) {
        found = found.size ? found : local_in(&scopes[i], line, offset);
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            line = number_of(&scopes[i], DW_AT_call_line);
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
            counts_from_end = simple_location(&scopes[i], DW_AT_frame_base, DW_OP_call_frame_cfa);
            break;
        }
    }
    free(scopes);
    return counts_from_end ? found : (ts_host_variable){0};
}
