#include "toolchain/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNTIME "libcudart.so."

typedef void section_reader(Elf *file, Elf_Scn *section, const GElf_Shdr *header, void *context);

static void read_sections(const char *path, section_reader *take, void *context)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *file = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));)
        if (gelf_getshdr(section, &header))
            take(file, section, &header, context);
    elf_end(file);
    close(descriptor);
}

static const char *text_at(Elf *file, size_t section, size_t offset)
{
    const char *text = elf_strptr(file, section, offset);
    return text ? text : "";
}

static void take_facts(Elf *file, Elf_Scn *section, const GElf_Shdr *header, void *context)
{
    ts_elf_facts *facts = context;
    size_t names = 0;
    elf_getshdrstrndx(file, &names);
    facts->has_kernels |= !strcmp(text_at(file, names, header->sh_name), ".nv_fatbin");
    Elf_Data *data = header->sh_type == SHT_DYNAMIC ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *needed =
            entry.d_tag == DT_NEEDED ? text_at(file, header->sh_link, entry.d_un.d_val) : "";
        if (!strncmp(needed, RUNTIME, strlen(RUNTIME)))
            facts->runtime_version = (uint32_t)strtoul(needed + strlen(RUNTIME), NULL, 10);
    }
}

ts_elf_facts ts_elf_facts_of(const char *path)
{
    ts_elf_facts facts = {0};
    read_sections(path, take_facts, &facts);
    return facts;
}

static void take_exports(Elf *file, Elf_Scn *section, const GElf_Shdr *header, void *names)
{
    Elf_Data *data = header->sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            ts_buffer_printf(names, "%s\n", text_at(file, header->sh_link, symbol.st_name));
}

void ts_elf_exports(const char *path, ts_buffer *names)
{
    read_sections(path, take_exports, names);
}
