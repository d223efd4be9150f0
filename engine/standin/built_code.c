#include "standin/built_code.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin/call_site.h"
#include "standin/host_accesses.h"
#include "standin/host_threads.h"
#include "standin/process.h"
#include "toolchain/elf_file.h"

// As own_build_hooks.h has it.
struct tilestep_hooks {
    void (*access)(const volatile void *address, size_t size, int writes, const void *code);
    void (*meet)(const volatile void *object);
};

static TS_VECTOR(struct tilestep_hooks *) hooked_files;
static bool hooks_accesses;

// The loader may or may not have made an address in the dynamic section absolute.
static uintptr_t dynamic_entry(const struct link_map *file, long tag)
{
    bool is_address = tag != DT_PLTRELSZ && tag != DT_RELASZ;
    for (const ElfW(Dyn) *entry = file->l_ld; entry && entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr +
                   (is_address && entry->d_un.d_ptr < file->l_addr ? file->l_addr : 0);
    return 0;
}

static void fill_slot(void **slot, void *function)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (!mprotect((char *)slot - (uintptr_t)slot % page, page, PROT_READ | PROT_WRITE))
        *slot = function;
}

// A slot outside the table of calls may be a variable that has been given another value since.
static void redirect(const struct link_map *file, long table, long size, call_finder *find)
{
    const ElfW(Rela) *uses = as_pointer(dynamic_entry(file, table));
    const ElfW(Sym) *symbols = as_pointer(dynamic_entry(file, DT_SYMTAB));
    const char *names = as_pointer(dynamic_entry(file, DT_STRTAB));
    size_t count = dynamic_entry(file, size) / sizeof *uses;
    for (size_t i = 0; uses && symbols && names && i < count; i++) {
        size_t symbol = ELF64_R_SYM(uses[i].r_info);
        const char *name = names + symbols[symbol].st_name;
        void *other = symbol ? find(name) : NULL;
        void **slot = as_pointer(file->l_addr + uses[i].r_offset);
        if (other && (table == DT_JMPREL || *slot == dlsym(RTLD_DEFAULT, name)))
            fill_slot(slot, other);
    }
}

static void redirect_calls(const struct link_map *file, call_finder *find)
{
    redirect(file, DT_JMPREL, DT_PLTRELSZ, find);
}

void redirect_every_use(const struct link_map *file, call_finder *find)
{
    redirect_calls(file, find);
    redirect(file, DT_RELA, DT_RELASZ, find);
}

const struct link_map *first_loaded_file(void)
{
    const struct link_map *file = file_with((void *)first_loaded_file);
    while (file->l_prev)
        file = file->l_prev;
    return file;
}

static void *find_wrapper(const char *name)
{
    char wrapper[128];
    snprintf(wrapper, sizeof wrapper, "__wrap_%s", name);
    void *found =
        dlsym(dlopen(file_with((void *)find_wrapper)->l_name, RTLD_NOW | RTLD_NOLOAD), wrapper);
    dlerror(); // the program is not to find this look-up's error
    return found;
}

void hook_library_calls(const void *address)
{
    if (file_with(address))
        redirect_calls(file_with(address), find_wrapper);
}

static void *find_exit(const char *name)
{
    return !strcmp(name, "_exit") || !strcmp(name, "_Exit") ? (void *)runtime_exit : NULL;
}

void hook_sudden_exits(void)
{
    const struct link_map *own = file_with((void *)find_exit);
    for (const struct link_map *file = first_loaded_file(); file; file = file->l_next)
        if (file != own)
            redirect_calls(file, find_exit);
}

static void note_access(const volatile void *address, size_t size, int writes, const void *code)
{
    note_host_access(address, size, writes, code);
}

void tilestep_join_hooks(struct tilestep_hooks *hooks)
{
    *hooks = (struct tilestep_hooks){hooks_accesses ? note_access : NULL, meet_at};
    dlopen(file_with(hooks)->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    TS_PUSH(hooked_files, hooks);
    hook_library_calls(hooks);
}

void hook_accesses(void)
{
    for (size_t i = 0; !hooks_accesses && i < hooked_files.count; i++)
        hooked_files.items[i]->access = note_access;
    hooks_accesses = true;
}

bool host_code_is_unwatched(void)
{
    return runtime.spec.command_process && !hooked_files.count &&
           ts_elf_facts_of("/proc/self/exe").has_kernels;
}
