// nvcc's own flags, as people paste them from their build.
#include <string.h>

#include "cli/commands.h"

typedef enum flag_use {
    PASS,   // to nvcc
    IGNORE, // tilestep decides that itself
    ARCH,
} flag_use;

// Each may have one dash or two.
static const struct nvcc_flag {
    const char *name;
    bool takes_value;
    flag_use use;
} flags[] = {
    {"std", true, PASS},
    {"use_fast_math", false, PASS},
    {"fmad", true, PASS},
    {"ftz", true, PASS},
    {"prec-div", true, PASS},
    {"prec-sqrt", true, PASS},
    {"default-stream", true, PASS},
    {"include", true, PASS},
    {"isystem", true, PASS},
    {"ccbin", true, PASS},
    {"Xcompiler", true, PASS},
    {"Xlinker", true, PASS},
    {"O0", false, PASS},
    {"O1", false, PASS},
    {"O2", false, PASS},
    {"O3", false, PASS},
    {"expt-relaxed-constexpr", false, IGNORE},
    {"expt-extended-lambda", false, IGNORE},
    {"extended-lambda", false, IGNORE},
    {"lineinfo", false, IGNORE},
    {"g", false, IGNORE},
    {"G", false, IGNORE},
    {"w", false, IGNORE},
    {"rdc", true, IGNORE},
    {"Xptxas", true, IGNORE},
    {"maxrregcount", true, IGNORE},
    {"arch", true, ARCH},
    {"gencode", true, ARCH},
};

const cli_option cli_nvcc_option = {"nvcc", 0, "FLAG", ""};
static const cli_option arch_option = {"arch", 0, "sm_NN", ""};

static const struct nvcc_flag *flag_named(const char *name, size_t length)
{
    for (size_t i = 0; i < TS_COUNT(flags); i++)
        if (strlen(flags[i].name) == length && !strncmp(flags[i].name, name, length))
            return &flags[i];
    return NULL;
}

int cli_take_nvcc_flag(char *const *words, cli_arguments *arguments)
{
    const char *name = words[0] + strspn(words[0], "-");
    size_t length = strcspn(name, "=");
    const struct nvcc_flag *flag = name == words[0] ? NULL : flag_named(name, length);
    const char *value = name[length] ? name + length + 1 : words[1];
    if (!flag || (flag->takes_value ? !value : name[length]))
        return 0;
    ts_arena *arena = &arguments->arena;
    if (flag->use == ARCH) { // -gencode's is arch=compute_80,code=sm_80
        value += strncmp(value, "arch=", strlen("arch=")) ? 0 : strlen("arch=");
        TS_PUSH(arguments->given,
                (cli_given){&arch_option, ts_arena_copy(arena, value, strcspn(value, ","))});
    } else if (flag->use == PASS) {
        TS_PUSH(arguments->given,
                (cli_given){&cli_nvcc_option,
                            flag->takes_value ? ts_arena_format(arena, "-%s=%s", flag->name, value)
                                              : ts_arena_format(arena, "-%s", flag->name)});
    }
    return flag->takes_value && !name[length] ? 2 : 1;
}
