#include "toolchain/inputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/paths.h"
#include "toolchain/cache.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

typedef struct survey {
    ts_argv folders; // in which the user has headers looked for
    ts_names probed;
    ts_buffer key, path;
    ts_arena arena;
} survey;

// Flags spell a folder in many ways (-IX, -I X, --include-path=X,Y), so any word that names one
// counts. One too many costs only a few look-ups.
static void take_folders(survey *found, const char *words, const char *separators)
{
    while (words && *(words += strspn(words, separators))) {
        size_t length = strcspn(words, separators), flag = strncmp(words, "-I", 2) ? 0 : 2;
        const char *folder = ts_arena_copy(&found->arena, words + flag, length - flag);
        if (ts_is_folder(folder))
            TS_PUSH(found->folders, folder);
        words += length;
    }
}

static void find_folders(survey *found, const ts_argv *command)
{
    for (size_t i = 1; i < command->count && command->items[i]; i++)
        take_folders(found, command->items[i], ",=");
    for (const char *const *name = ts_nvcc_settings; *name; name++)
        take_folders(found, getenv(*name), strstr(*name, "PATH") ? ":" : " ,=");
}

static void probe(survey *found, const char *folder, int folder_length, const char *name,
                  int length)
{
    ts_buffer_clear(&found->path);
    ts_buffer_printf(&found->path, "%.*s/%.*s", folder_length, folder, length, name);
    if (ts_is_file(found->path.data))
        ts_buffer_add(&found->key, found->path.data, found->path.size + 1);
}

static void probe_folders(survey *found, const char *name, size_t length)
{
    if (!found->folders.count || ts_names_get(&found->probed, name, length) != TS_NONE)
        return;
    ts_names_set(&found->probed, ts_arena_copy(&found->arena, name, length), length, 0);
    for (size_t i = 0; i < found->folders.count; i++)
        probe(found, found->folders.items[i], (int)strlen(found->folders.items[i]), name,
              (int)length);
}

static void probe_beside(survey *found, const char *file, const char *name, size_t length)
{
    int folder_length = (int)(ts_file_name(file) - file);
    probe(found, folder_length ? file : ".", TS_MAX(folder_length, 1), name, (int)length);
}

// A header that appears where #include or __has_include looks first changes the build, though no
// file that went into it has changed.
static void probe_includes(survey *found, const char *file, const char *text)
{
    for (const char *at = text; (at = strstr(at, "include"));) {
        at += strlen("include");
        at += strspn(at, " \t(");
        if (*at != '"' && *at != '<')
            continue;
        size_t length = strcspn(at + 1, "\">\n");
        if (*at == '"')
            probe_beside(found, file, at + 1, length);
        probe_folders(found, at + 1, length);
    }
}

// Takes the next file name of a make rule, in which a backslash protects a space.
static bool next_dependency(const char **rule, ts_buffer *name)
{
    const char *at = *rule;
    ts_buffer_clear(name);
    while (*at == ' ' || *at == '\n' || (at[0] == '\\' && at[1] == '\n'))
        at++;
    for (; *at && *at != ' ' && *at != '\n'; at++) {
        at += at[0] == '\\' && (at[1] == ' ' || at[1] == '#');
        ts_buffer_add(name, at, 1);
    }
    *rule = at;
    return name->size;
}

static bool take_file(survey *found, const char *file, struct timespec *newest)
{
    ts_buffer contents = {0};
    ts_error unused = {0};
    struct stat status;
    bool readable =
        !stat(file, &status) && ts_read_file(file, TS_MAX_PTX_BYTES, &contents, &unused);
    if (readable) {
        ts_add_hash(&found->key, contents.data, contents.size);
        probe_includes(found, file, contents.data);
        if (ts_is_later(status.st_mtim, *newest))
            *newest = status.st_mtim;
    }
    ts_error_clear(&unused);
    free(contents.data);
    return readable;
}

bool ts_hash_inputs(const char *rule_path, const ts_argv *command, ts_buffer *hash,
                    struct timespec *newest)
{
    survey found = {0};
    ts_buffer rule = {0}, name = {0};
    ts_error unused = {0};
    bool readable = ts_read_file(rule_path, TS_MAX_SOURCE_BYTES, &rule, &unused);
    const char *at = readable ? strchr(rule.data, ':') : NULL, *source = NULL;
    find_folders(&found, command);
    for (at = at ? at + 1 : ""; readable && next_dependency(&at, &name);) {
        readable = take_file(&found, name.data, newest);
        // A macro may have named it, in which case no #include spells it out.
        const char *header = ts_file_name(name.data);
        source = source ? source : ts_arena_copy(&found.arena, name.data, name.size);
        probe_beside(&found, source, header, strlen(header));
        probe_folders(&found, header, strlen(header));
    }
    ts_add_hash(hash, found.key.data, found.key.size);
    ts_error_clear(&unused);
    ts_names_free(&found.probed);
    ts_arena_free(&found.arena);
    free(found.folders.items);
    free(found.key.data);
    free(found.path.data);
    free(rule.data);
    free(name.data);
    return readable && source;
}
