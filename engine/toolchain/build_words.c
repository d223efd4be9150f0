// Changes a build's commands so that device code has PTX and debug information, host code has
// hooks, and the CUDA runtime is the shared one.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "toolchain/machine.h"
#include "toolchain/own_build.h"
#include "toolchain/stub_library.h"

enum { HOPPER = 90, FIRST_GCC_WITHOUT_CALL_HOOKS = 11 };

// Whether the word is one of nvcc's flags in a list such as " G device-debug ", with any value.
static bool is_flag(const char *word, const char *names)
{
    const char *name = word + strspn(word, "-");
    char *spaced = ts_format(" %.*s ", (int)strcspn(name, "="), name);
    bool found = name != word && strstr(names, spaced);
    free(spaced);
    return found;
}

// Moves past the flag's value, which follows an = or is the next word.
static const char *take_value(char *const **word)
{
    const char *equals = strchr(**word, '=');
    return equals ? equals + 1 : (*word)[1] ? *++*word : "";
}

static char *without_lto(const char *value, ts_arena *arena)
{
    char *text = ts_arena_format(arena, "%s", value);
    for (char *lto; (lto = strstr(text, "lto_"));)
        text = ts_arena_format(arena, "%.*ssm_%s", (int)(lto - text), text, lto + strlen("lto_"));
    return text;
}

static void add_gencode(const char *value, ts_argv *changed, ts_arena *arena)
{
    const char *arch = strstr(value, "compute_");
    int length = 0;
    while (arch && (isalnum((unsigned char)arch[length]) || arch[length] == '_'))
        length++;
    TS_ADD_WORDS(changed, "-gencode", without_lto(value, arena));
    if (arch)
        TS_ADD_WORDS(changed, "-gencode",
                     ts_arena_format(arena, "arch=%.*s,code=%.*s", length, arch, length, arch));
}

static void add_only_arch(const char *arch, ts_argv *changed, ts_arena *arena)
{
    add_gencode(ts_arena_format(arena, "arch=compute_%s,code=sm_%s", arch, arch), changed, arena);
}

typedef struct architectures {
    const char *arch, *code;
} architectures;

// -arch=sm_80 has PTX by itself. `native`, and -arch with -code, do not.
static void add_arch(architectures given, ts_argv *changed, ts_arena *arena)
{
    if (given.arch && !strcmp(given.arch, "native")) {
        uint32_t native = ts_this_machine().arch;
        given.arch = ts_arena_format(arena, "sm_%u", native ? native : HOPPER);
    }
    // Plain -arch=sm_90a would make PTX for sm_90 as well, which lacks some instructions.
    if (given.arch && !given.code && !strncmp(given.arch, "sm_", strlen("sm_")) &&
        isalpha((unsigned char)strchr(given.arch, '\0')[-1])) {
        add_only_arch(given.arch + strlen("sm_"), changed, arena);
        return;
    }
    if (given.arch)
        TS_ADD_WORDS(changed, "-arch", without_lto(given.arch, arena));
    if (given.code)
        TS_ADD_WORDS(changed, "-code", without_lto(given.code, arena));
    if (given.code && given.arch && !strstr(given.code, "compute_"))
        TS_ADD_WORDS(changed, "-code", given.arch);
}

// ptxas refuses to optimise debug code, and such code uses the stack that a build may forbid.
static void add_ptxas_options(const char *value, ts_argv *changed, ts_arena *arena)
{
    char *rest;
    ts_buffer kept = {0};
    for (char *part = strtok_r(ts_arena_format(arena, "%s", value), ", ", &rest); part;
         part = strtok_r(NULL, ", ", &rest))
        if (strncmp(part, "-O", 2) != 0 && !strstr(part, "-opt-level=") && !strstr(part, "-warn-"))
            ts_buffer_printf(&kept, "%s%s", kept.size ? "," : "", part);
    if (kept.size)
        TS_ADD_WORDS(changed, "-Xptxas", ts_arena_copy(arena, kept.data, kept.size));
    free(kept.data);
}

static bool makes_other_things(char *const *words)
{
    while (*words && !is_flag(*words, " E preprocess M MM generate-dependencies ptx cubin optix-ir "
                                      "V version h help code-ls arch-ls list-gpu-arch "
                                      "list-gpu-code "))
        words++;
    return *words;
}

bool ts_change_nvcc_words(char *const *words, bool optimize, const char *arch, ts_argv *changed,
                          ts_arena *arena)
{
    if (makes_other_things(words)) {
        ts_add_words(changed, (const char *const *)words);
        return false;
    }
    architectures given = {0};
    for (char *const *word = words; *word; word++) {
        if (is_flag(*word, " gencode generate-code ")) {
            const char *value = take_value(&word);
            if (!*arch)
                add_gencode(value, changed, arena);
        } else if (is_flag(*word, " arch gpu-architecture ")) {
            given.arch = take_value(&word);
        } else if (is_flag(*word, " code gpu-code ")) {
            const char *value = take_value(&word);
            given.code = given.code ? ts_arena_format(arena, "%s,%s", given.code, value) : value;
        } else if (!optimize && is_flag(*word, " Xptxas ptxas-options ")) {
            add_ptxas_options(take_value(&word), changed, arena);
        } else if (is_flag(*word, " dopt ")) {
            take_value(&word);
        } else if (is_flag(*word, " Xcompiler compiler-options Xlinker linker-options Xnvlink "
                                  "Xcudafe Xfatbin ") &&
                   !strchr(*word, '=') && word[1]) { // the next word is another tool's
            TS_PUSH(*changed, *word++);
            TS_PUSH(*changed, *word);
        } else if (!is_flag(*word, " G device-debug lineinfo generate-line-info dlto "
                                   "dlink-time-opt ")) {
            TS_PUSH(*changed, *word);
        }
    }
    if (*arch)
        add_only_arch(arch, changed, arena);
    else
        add_arch(given, changed, arena);
    TS_ADD_WORDS(changed, "-g", optimize ? "-lineinfo" : "-G");
    return true;
}

static bool starts_with(const char *word, const char *start)
{
    return !strncmp(word, start, strlen(start));
}

static bool has_cuda_headers(const char *folder, ts_arena *arena)
{
    return ts_is_file(ts_arena_format(arena, "%s/cuda_runtime_api.h", folder));
}

// It is the name of the compiler's folder.
static long gcc_version(const char *path)
{
    const char *folder = ts_file_name(path) - 1;
    while (folder > path && folder[-1] != '/')
        folder--;
    return strtol(folder, NULL, 10);
}

void ts_add_gcc_words(const char *path, char *const *words, ts_argv *more, ts_arena *arena)
{
    bool sees_cuda = false, has_lines = false, cannot_hook = false;
    for (char *const *word = words; *word; word++) {
        if (word[1] && (!strcmp(*word, "-I") || !strcmp(*word, "-isystem")))
            sees_cuda |= has_cuda_headers(word[1], arena);
        sees_cuda |= !strcmp(*word, "CUDA_DOUBLE_MATH_FUNCTIONS") ||
                     !strcmp(*word, "__CUDACC__"); // as nvcc defines
        has_lines |= starts_with(*word, "-g");
        cannot_hook |= !strcmp(*word, "-E") || !strcmp(*word, "-fpreprocessed") ||
                       starts_with(*word, "-fsanitize=") || starts_with(*word, "-flto");
    }
    if (sees_cuda) // or the C library's headers would hide copies
        TS_PUSH(*more, "-U_FORTIFY_SOURCE");
    char *hooks =
        sees_cuda && !cannot_hook ? ts_shipped_path("runtime/standin/own_build_hooks.h") : NULL;
    if (hooks)
        TS_ADD_WORDS(more, "-fsanitize=thread", "-U__SANITIZE_THREAD__", "-Wno-tsan",
                     "-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset",
                     "-fno-builtin-memcmp", "-include", ts_arena_format(arena, "%s", hooks),
                     has_lines ? NULL : "-gdwarf-4");
    if (hooks && gcc_version(path) >= FIRST_GCC_WITHOUT_CALL_HOOKS)
        TS_PUSH(*more, "--param=tsan-instrument-func-entry-exit=0");
    free(hooks);
}

typedef struct link_survey {
    bool uses_runtime, cannot_share;
    char *runtime;
} link_survey;

static void survey_word(link_survey *found, const char *word, ts_arena *arena)
{
    const char *name = ts_file_name(word);
    bool is_library = !strncmp(name, "libcudart", strlen("libcudart"));
    found->uses_runtime |= is_library || !strncmp(word, "-lcudart", strlen("-lcudart"));
    found->cannot_share |= !strcmp(word, "-static") || !strcmp(word, "-r");
    if (!found->runtime && is_library)
        found->runtime =
            ts_shared_runtime_in(ts_arena_format(arena, "%.*s.", (int)(name - word), word));
    else if (!found->runtime && !strncmp(word, "-L", 2))
        found->runtime = ts_shared_runtime_in(word + 2);
}

static void survey_response_file(link_survey *found, const char *path, ts_arena *arena)
{
    ts_buffer text = {0};
    ts_error unused = {0};
    char *rest;
    if (ts_read_file(path, TS_MAX_SOURCE_BYTES, &text, &unused))
        for (char *word = strtok_r(text.data, " \n\"", &rest); word;
             word = strtok_r(NULL, " \n\"", &rest))
            survey_word(found, word, arena);
    ts_error_clear(&unused);
    free(text.data);
}

// With the shared runtime first, the linker takes nothing from the static one.
bool ts_change_linker_words(char *const *words, ts_argv *changed, ts_arena *arena)
{
    link_survey found = {0};
    for (char *const *word = words; *word; word++) {
        if (**word == '@')
            survey_response_file(&found, *word + 1, arena);
        else
            survey_word(&found, *word, arena);
    }
    if (found.uses_runtime && !found.runtime)
        found.runtime = ts_find_shared_runtime();
    bool changes = found.uses_runtime && !found.cannot_share && found.runtime;
    if (changes)
        TS_ADD_WORDS(changed, "--push-state", "--no-as-needed",
                     ts_arena_format(arena, "%s", found.runtime), "--pop-state");
    ts_add_words(changed, (const char *const *)words);
    if (changes)
        TS_ADD_WORDS(changed, "-rpath",
                     ts_arena_copy(arena, found.runtime,
                                   (size_t)(ts_file_name(found.runtime) - found.runtime - 1)));
    free(found.runtime);
    return changes;
}
