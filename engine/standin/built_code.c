#include "standin/built_code.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin/host_accesses.h"
#include "standin/host_threads.h"
#include "standin/process.h"
#include "toolchain/elf_file.h"

// As own_build_hooks.h has it.
struct tilestep_hooks {
    void (*access)(const volatile void *address, size_t size, int writes, const void *code);
    void (*meet)(const volatile void *object);
};

static bool has_hooks;

// The loader may or may not have made an address in the dynamic section absolute.
static uintptr_t dynamic_entry(const struct link_map *file, long tag)
{
    for (const ElfW(Dyn) *entry = file->l_ld; entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr +
                   (tag != DT_PLTRELSZ && entry->d_un.d_ptr < file->l_addr ? file->l_addr : 0);
    return 0;
}

static void fill_slot(void **slot, void *function)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (!mprotect((char *)slot - (uintptr_t)slot % page, page, PROT_READ | PROT_WRITE))
        *slot = function;
}

void hook_library_calls(const void *address)
{
    Dl_info own, unused;
    struct link_map *file;
    if (!dladdr1(address, &unused, (void **)&file, RTLD_DL_LINKMAP) ||
        !dladdr((void *)hook_library_calls, &own))
        return;
    void *standin = dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    const ElfW(Rela) *calls = as_pointer(dynamic_entry(file, DT_JMPREL));
    const ElfW(Sym) *symbols = as_pointer(dynamic_entry(file, DT_SYMTAB));
    const char *names = as_pointer(dynamic_entry(file, DT_STRTAB));
    for (size_t i = 0; standin && i < dynamic_entry(file, DT_PLTRELSZ) / sizeof *calls; i++) {
        char name[128];
        snprintf(name, sizeof name, "__wrap_%s",
                 names + symbols[ELF64_R_SYM(calls[i].r_info)].st_name);
        void *wrapper = dlsym(standin, name);
        if (wrapper)
            fill_slot(as_pointer(file->l_addr + calls[i].r_offset), wrapper);
    }
    dlerror(); // the program is not to find these look-ups' errors
}

static void note_access(const volatile void *address, size_t size, int writes, const void *code)
{
    note_host_access(address, size, writes, code);
}

void tilestep_join_hooks(struct tilestep_hooks *hooks)
{
    *hooks = (struct tilestep_hooks){note_access, meet_at};
    has_hooks = true;
    hook_library_calls(hooks);
}

bool host_code_is_unwatched(void)
{
    return runtime.spec.command_process && !has_hooks &&
           ts_elf_facts_of("/proc/self/exe").has_kernels;
}
