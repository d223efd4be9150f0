#include "toolchain/native_ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "ptx/lexer.h"
#include "toolchain/cache.h"
#include "toolchain/nvcc.h"

// A fat binary drops comments and spaces, so only the tokens count.
static char *path_of_twin(const char *debug_ptx)
{
    ts_buffer tokens = {0}, path = {0};
    ts_lexer lexer = {debug_ptx, 1};
    for (ts_token token; (token = ts_next_token(&lexer)).kind != TS_TOKEN_END;)
        ts_buffer_add(&tokens, token.text, token.length);
    char *cache = ts_cache_folder();
    ts_buffer_printf(&path, "%s/", cache);
    ts_add_hash(&path, tokens.data, tokens.size);
    ts_buffer_printf(&path, ".native.ptx");
    free(cache);
    free(tokens.data);
    return path.data;
}

static char *text_of(const char *path)
{
    ts_buffer text = {0};
    ts_error error = {0};
    if (ts_read_file(path, TS_MAX_PTX_BYTES, &text, &error))
        return text.data;
    ts_error_clear(&error);
    free(text.data);
    return NULL;
}

char *ts_cached_native_ptx(const char *debug_ptx)
{
    char *path = path_of_twin(debug_ptx), *ptx = ts_cache_use(path) ? text_of(path) : NULL;
    free(path);
    return ptx;
}

static const char *value_of(char *const *words, const char *flag)
{
    while (*words && strcmp(*words, flag) != 0)
        words++;
    return *words && words[1] ? words[1] : "";
}

static int run_cicc(const char *path, char *const *words, const char *twin)
{
    ts_argv command = {0};
    ts_buffer messages = {0};
    TS_PUSH(command, path);
    for (char *const *word = words + 1; *word; word++) {
        if (twin && !strcmp(word[-1], "-o"))
            TS_PUSH(command, twin);
        else if (!twin || (strcmp(*word, "-g") != 0 && strcmp(*word, "-O0") != 0 &&
                           strcmp(*word, "--debug_mode") != 0))
            TS_PUSH(command, *word);
    }
    TS_PUSH(command, NULL);
    int status = ts_spawn(command.items, &messages);
    if (!twin)
        ts_write_all(STDERR_FILENO, messages.data, messages.size);
    free(messages.data);
    free(command.items);
    return status < 0 ? EXIT_FAILURE : status;
}

// The twin goes first, since both write the files that the host's compiler then reads.
int ts_run_cicc_with_twin(const char *path, char *const *words, uint32_t arch)
{
    const char *target = value_of(words, "-arch");
    char *cache = ts_cache_folder(), *fresh = ts_format("%s/%032ld.part", cache, (long)getpid());
    ts_error error = {0};
    bool has_twin = *value_of(words, "-O0") &&
                    strtoul(target + strcspn(target, "0123456789"), NULL, 10) <= arch &&
                    ts_make_folders(cache, &error) && !run_cicc(path, words, fresh);
    int status = run_cicc(path, words, NULL);
    char *debug_ptx = has_twin && !status ? text_of(value_of(words, "-o")) : NULL;
    char *twin = debug_ptx ? path_of_twin(debug_ptx) : NULL;
    if (twin && !rename(fresh, twin))
        ts_cache_trim();
    else
        unlink(fresh);
    ts_error_clear(&error);
    free(twin);
    free(debug_ptx);
    free(fresh);
    free(cache);
    return status;
}
