// The instructions whose effects a check can account for. Whatever else a thread executes makes the
// check incomplete.
#include <stdlib.h>
#include <string.h>

#include "ptx/operation.h"

// They touch no memory that a kernel can write, and order nothing. Those that do are known by
// having a site. In the order of strcmp.
static const char *const inert[] = {
    "abs",
    "activemask",
    "add",
    "addc",
    "alloca",
    "and",
    "applypriority",
    "bfe",
    "bfi",
    "bfind",
    "bmsk",
    "bra",
    "brev",
    "brx",
    "clz",
    "cnot",
    "copysign",
    "cos",
    "createpolicy",
    "cvt",
    "cvta",
    "div",
    "dp2a",
    "dp4a",
    "ex2",
    "fma",
    "fns",
    "getctarank",
    "griddepcontrol",
    "isspacep",
    "istypep",
    "lg2",
    "lop3",
    "mad",
    "mad24",
    "madc",
    "mapa",
    "max",
    "min",
    "mov",
    "mul",
    "mul24",
    "nanosleep",
    "neg",
    "not",
    "or",
    "pmevent",
    "popc",
    "prefetch",
    "prefetchu",
    "prmt",
    "rcp",
    "rem",
    "ret",
    "rsqrt",
    "sad",
    "selp",
    "set",
    "setmaxnreg",
    "setp",
    "shf",
    "shl",
    "shr",
    "sin",
    "slct",
    "sqrt",
    "stackrestore",
    "stacksave",
    "sub",
    "subc",
    "suq",
    "szext",
    "tanh",
    "testp",
    "txq",
    "vabsdiff",
    "vabsdiff2",
    "vabsdiff4",
    "vadd",
    "vadd2",
    "vadd4",
    "vavrg2",
    "vavrg4",
    "vmad",
    "vmax",
    "vmax2",
    "vmax4",
    "vmin",
    "vmin2",
    "vmin4",
    "vset",
    "vset2",
    "vset4",
    "vshl",
    "vshr",
    "vsub",
    "vsub2",
    "vsub4",
    "xor",
};

static int compare_opcodes(const void *opcode, const void *entry)
{
    return strcmp(opcode, *(const char *const *)entry);
}

bool ts_is_known_instruction(const ts_module *module, const ts_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    if (bsearch(opcode, inert, TS_COUNT(inert), sizeof *inert, compare_opcodes))
        return true;
    ts_site site = {0};
    ts_call call;
    if (ts_describe_operation(module, instruction, &site))
        return site.kind != TS_EVENT_CALL || !ts_call_parts(instruction, &call) ||
               call.callee->kind != TS_OPERAND_FUNCTION ||
               module->functions[call.callee->index].is_defined;
    if (!strcmp(opcode, "ld") || !strcmp(opcode, "st"))
        return site.space == TS_SPACE_PARAM;
    if (!strcmp(opcode, "tensormap")) // Triton builds its descriptors in memory that is its own
        return module->dialect == TS_DIALECT_TRITON;
    if (!strcmp(opcode, "mbarrier"))
        return ts_has_modifier(instruction, "pending_count");
    return !strcmp(opcode, "cp") && ts_has_modifier(instruction, "prefetch");
}

bool ts_is_blackwell_instruction(const ts_instruction *instruction)
{
    return ts_has_opcode(instruction, "tcgen05") ||
           ts_has_opcode(instruction, "clusterlaunchcontrol");
}
