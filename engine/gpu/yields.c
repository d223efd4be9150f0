// Keeps the probe from splitting warps.
//
// The assembler begins every function that has an atomic or a volatile load with a YIELD, in case
// it is part of a spin loop. A YIELD inside a branch lets the warp's other lanes leave the point at
// which they were waiting for it, so a probed warp would never come together again. PTX cannot ask
// for it to be left out, so it is turned into a NOP here, as NVIDIA's own R_CUDA_YIELD relocations
// do. The kernel's own YIELDs stay, and so do those of the probe's functions that really wait.
#include <elf.h>
#include <string.h>

#include "gpu/instrument.h"

// The encoding is the same from sm_70 to sm_90. Later GPUs' code is made anew from another form.
typedef struct machine_instruction {
    uint64_t low, high;
} machine_instruction;
static const uint64_t yield = 0x7946, nop = 0x7918, yield_predicate = 0xfULL << (87 - 64);

static bool is_probe_that_never_waits(const char *section_name)
{
    return strstr(section_name, ".text.") == section_name && strstr(section_name, "__tilestep_") &&
           !strstr(section_name, "__tilestep_wait_");
}

static void remove_yields(uint8_t *code, size_t size)
{
    machine_instruction instruction;
    for (size_t at = 0; at + sizeof instruction <= size; at += sizeof instruction) {
        memcpy(&instruction, code + at, sizeof instruction);
        if (instruction.low != yield)
            continue;
        instruction = (machine_instruction){nop, instruction.high & ~yield_predicate};
        memcpy(code + at, &instruction, sizeof instruction);
    }
}

void ts_remove_probe_yields(void *image, size_t size)
{
    uint8_t *bytes = image;
    const Elf64_Ehdr *header = image;
    if (size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(bytes + header->e_shoff);
    const char *names = (const char *)bytes + sections[header->e_shstrndx].sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (is_probe_that_never_waits(names + sections[i].sh_name))
            remove_yields(bytes + sections[i].sh_offset, sections[i].sh_size);
}
