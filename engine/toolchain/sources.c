// Makes nvcc's PTX stand alone: with the user's files beside it, and no absolute paths in it.
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "ptx/lexer.h"
#include "toolchain/nvcc.h"

typedef struct gatherer {
    ts_arena arena;
    char *here, *main_file; // real paths
    bool is_ptx_file;       // so the names in it are not the compiler's word
    bool is_built;          // the main file is only a name in the folder where tilestep started
    TS_VECTOR(ts_source) sources;
    TS_VECTOR(const char *) real_paths; // of the sources
    const ts_source *texts;
    size_t text_count;
} gatherer;

// Folders of headers are known by what they hold, since a user's may have any name.
static bool is_library_folder(const char *folder, int length)
{
    static const char *const landmarks[] = {
        "crt/host_config.h",  "bits/stl_algobase.h",  "bits/libc-header-start.h",
        "__algorithm/sort.h", "ATen/ATen.h",          "opencl-c-base.h",
        "cupy/complex.cuh",   "language/standard.py", "cudadrv/nvvm.py",
        "np/arraymath.py"};
    bool found = false;
    for (size_t i = 0; !found && i < TS_COUNT(landmarks); i++) {
        char *path = ts_format("%.*s/%s", length, folder, landmarks[i]);
        found = ts_is_file(path);
        free(path);
    }
    return found;
}

bool ts_is_library_file(const char *path)
{
    char *real = realpath(path, NULL);
    bool found =
        real && (strstr(real, "/usr/include/") == real || strstr(real, "/usr/lib/") == real);
    for (const char *slash = real; slash && !found; slash = strchr(slash + 1, '/'))
        found = is_library_folder(real, (int)(slash - real));
    free(real);
    return found;
}

// nvcc writes a question mark for each byte of a name that is not UTF-8. The caller frees it.
static char *real_path_of(const char *path)
{
    char *real = realpath(path, NULL);
    if (real || !strchr(path, '?'))
        return real;
    ts_buffer pattern = {0};
    glob_t matches = {0};
    for (const char *at = path; *at; at++)
        ts_buffer_printf(&pattern,
                         *at == '?'            ? "[! -~]"
                         : strchr("*[\\", *at) ? "\\%c"
                                               : "%c",
                         *at);
    if (!glob(pattern.data, 0, NULL, &matches) && matches.gl_pathc == 1)
        real = realpath(matches.gl_pathv[0], NULL);
    globfree(&matches);
    free(pattern.data);
    return real;
}

static bool looks_like_source(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && (extension[1] == 'c' || extension[1] == 'h') && strlen(extension) <= 4 &&
           strspn(extension + 1, "chupx") == strlen(extension + 1);
}

// A build's folder lies beside or within its sources. Beyond that a path would tell too much.
static const char *path_from_build_folder(gatherer *gatherer, const char *real)
{
    static const char ups[] = "../../../";
    const char *folder = gatherer->main_file, *start = ups + strlen(ups);
    for (size_t length = (size_t)(ts_file_name(folder) - folder); length > 1;) {
        if (!strncmp(real, folder, length))
            return ts_arena_format(&gatherer->arena, "%s%s", start, real + length);
        if (start == ups)
            break;
        start -= strlen("../");
        while (--length && folder[length - 1] != '/')
            continue;
    }
    return ts_file_name(real);
}

// From the working folder, so that an editor can open it; else from the main file's.
static const char *relative_path(gatherer *gatherer, const char *real)
{
    if (gatherer->is_built)
        return path_from_build_folder(gatherer, real);
    size_t here = gatherer->here ? strlen(gatherer->here) : 0;
    size_t main_folder = (size_t)(ts_file_name(gatherer->main_file) - gatherer->main_file);
    if (here && !strncmp(real, gatherer->here, here) && real[here] == '/')
        return real + here + 1;
    return strncmp(real, gatherer->main_file, main_folder) ? ts_file_name(real)
                                                           : real + main_folder;
}

char *ts_source_name(const char *source, const char *path)
{
    gatherer places = {.here = realpath(".", NULL),
                       .main_file = ts_copy_text(source),
                       .is_built = ts_language_of(source) == TS_NO_LANGUAGE};
    char *real = ts_is_library_file(path) ? NULL : real_path_of(path);
    char *name = real ? ts_copy_text(relative_path(&places, real)) : NULL;
    free(real);
    free(places.here);
    free(places.main_file);
    ts_arena_free(&places.arena);
    return name;
}

static const ts_source *text_named(const gatherer *gatherer, const char *path)
{
    for (size_t i = 0; i < gatherer->text_count; i++)
        if (!strcmp(ts_file_name(gatherer->texts[i].path), ts_file_name(path)))
            return &gatherer->texts[i];
    return NULL;
}

// Returns the name that the file goes by. One that cannot be read, as #line may name, has no text.
static const char *add_source(gatherer *gatherer, const char *real)
{
    const ts_source *given = text_named(gatherer, real);
    real = given ? given->path : real;
    const char *path = relative_path(gatherer, real);
    for (size_t i = 0; i < gatherer->sources.count; i++) {
        if (!strcmp(gatherer->real_paths.items[i], real))
            return gatherer->sources.items[i].path;
        if (!strcmp(gatherer->sources.items[i].path, path))
            path = ts_arena_format(&gatherer->arena, "%zu/%s", gatherer->sources.count, path);
    }
    ts_buffer text = {0};
    ts_error error = {0};
    if (given)
        ts_buffer_add(&text, given->text, given->size);
    else if (!ts_read_file(real, TS_MAX_SOURCE_BYTES, &text, &error))
        ts_buffer_clear(&text);
    const char *start = ts_without_bom(ts_buffer_text(&text));
    size_t size = text.size - (size_t)(start - ts_buffer_text(&text));
    path = ts_arena_format(&gatherer->arena, "%s", path);
    char *kept = ts_arena_copy(&gatherer->arena, start, size);
    for (char *end = kept; (end = strchr(end, '\r')); end++) // alone, it ends a line for nvcc too
        *end = end[1] == '\n' ? '\r' : '\n';
    TS_PUSH(gatherer->sources, (ts_source){path, kept, size});
    TS_PUSH(gatherer->real_paths, ts_arena_format(&gatherer->arena, "%s", real));
    ts_error_clear(&error);
    free(text.data);
    return path;
}

// Code is the user's unless it is known to be a library's. A PTX file may be a stranger's, and come
// from another machine, so it gets only such sources as are here.
static bool is_users(const gatherer *gatherer, const char *real)
{
    if (!strcmp(real, gatherer->main_file))
        return true;
    if (gatherer->is_ptx_file && !(ts_is_file(real) && looks_like_source(real)))
        return false;
    bool is_generated = strstr(real, "/tmpxft_") || *ts_file_name(real) == '<';
    return !is_generated && !ts_is_library_file(real);
}

static void add_file_name(gatherer *gatherer, const char *path, ts_buffer *ptx)
{
    char *real = real_path_of(path);
    const char *file = real ? real : path;
    const char *name = is_users(gatherer, file) ? add_source(gatherer, file) : NULL;
    free(real);
    ts_buffer_printf(ptx, "\"%s", name ? "" : "<library>/");
    for (const char *at = name ? name : ts_file_name(path); *at; at++) {
        bool is_plain = *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';
        ts_buffer_printf(ptx, is_plain ? "%c" : "\\%03o", (unsigned char)*at);
    }
    ts_buffer_printf(ptx, "\"");
}

typedef struct rewriter {
    ts_lexer lexer;
    const char *copied;
    ts_buffer *ptx;
} rewriter;

static void drop_token(rewriter *rewriter, const ts_token *token)
{
    ts_buffer_add(rewriter->ptx, rewriter->copied, (size_t)(token->text - rewriter->copied));
    rewriter->copied = token->text + token->length;
}

static bool mentions(const ts_token *token, const char *word)
{
    const char *found = memchr(token->text, *word, token->length);
    return found && !strncmp(found, word, strlen(word));
}

// A unit's first entry spells the file's path in bytes, then points to its lines, then spells the
// folder's. Offsets count on their length, so from its first slash each path turns into dots.
static void blank_unit_paths(rewriter *rewriter)
{
    bool in_bytes = false, in_path = false, in_folder = false;
    for (ts_token token = ts_next_token(&rewriter->lexer);
         token.kind != TS_TOKEN_END && !ts_token_is(&token, ".b64") && !ts_token_is(&token, "}");
         token = ts_next_token(&rewriter->lexer)) {
        in_folder |= ts_token_is(&token, ".debug_line");
        if (token.kind == TS_TOKEN_DIRECTIVE)
            in_bytes = ts_token_is(&token, ".b8");
        if (token.kind != TS_TOKEN_NUMBER || !in_bytes)
            continue;
        long byte = strtol(token.text, NULL, 0);
        if (in_folder && !byte)
            return;
        in_path = byte == '/' || (in_path && byte);
        if (in_path) {
            drop_token(rewriter, &token);
            ts_buffer_printf(rewriter->ptx, "%d", '.');
        }
    }
}

// Cooperative groups keep the state of tiles wider than a warp in shared memory that the driver
// reserves. As a variable it gets a region, and so both back ends can check and report its use.
static void declare_reserved_shared(rewriter *rewriter, const ts_token *token)
{
    static const char special[] = "%reserved_smem_offset_1";
    if (ts_token_is(token, special)) {
        drop_token(rewriter, token);
        ts_buffer_printf(rewriter->ptx, "__reserved_shared");
    } else if (ts_token_is(token, ".address_size") && strstr(token->text, special)) {
        ts_token size = ts_next_token(&rewriter->lexer);
        drop_token(rewriter, &size);
        ts_buffer_printf(rewriter->ptx, "%.*s .shared .align 8 .b8 __reserved_shared[288];",
                         (int)size.length, size.text);
    }
}

static void rewrite_paths(gatherer *gatherer, const char *original, ts_buffer *ptx)
{
    rewriter rewriter = {{original, 1}, original, ptx};
    bool in_units = false;
    for (ts_token token; (token = ts_next_token(&rewriter.lexer)).kind != TS_TOKEN_END;) {
        if (ts_token_is(&token, ".section")) {
            in_units = mentions((ts_token[]){ts_next_token(&rewriter.lexer)}, "debug_info");
        } else if (in_units && mentions(&token, "debug_abbrev")) { // in each unit's header
            blank_unit_paths(&rewriter);
        } else if (ts_token_is(&token, ".b8") && in_units) { // millions of them
            rewriter.lexer.next += strspn(rewriter.lexer.next, "0123456789, \n");
            while (!strncmp(rewriter.lexer.next, ".b8 ", strlen(".b8 ")))
                rewriter.lexer.next += strspn(rewriter.lexer.next + 2, "0123456789, \n") + 2;
        } else if (ts_token_is(&token, ".file")) {
            ts_next_token(&rewriter.lexer);
            token = ts_next_token(&rewriter.lexer);
            if (token.kind != TS_TOKEN_STRING)
                continue;
            drop_token(&rewriter, &token);
            add_file_name(gatherer, ts_token_string(&token, &gatherer->arena), ptx);
        } else {
            declare_reserved_shared(&rewriter, &token);
        }
    }
    ts_buffer_add(ptx, rewriter.copied, strlen(rewriter.copied));
}

// From the header's "Cuda compilation tools, release 13.0, V13.0.88".
static const char *toolkit_version(const char *ptx, ts_arena *arena)
{
    const char *release = strstr(ptx, "Cuda compilation tools"), *mark = ", V";
    const char *version = release ? strstr(release, mark) : NULL;
    if (!version)
        return "";
    version += strlen(mark);
    return ts_arena_copy(arena, version, strspn(version, "0123456789."));
}

ts_module *ts_module_from_ptx(const char *source, const char *ptx, const char *debug_ptx,
                              ts_error *error)
{
    return ts_module_from_texts(source, ptx, debug_ptx, NULL, 0, error);
}

ts_module *ts_module_from_texts(const char *source, const char *ptx, const char *debug_ptx,
                                const ts_source *texts, size_t text_count, ts_error *error)
{
    bool is_built = ts_language_of(source) == TS_NO_LANGUAGE;
    gatherer gatherer = {.here = realpath(".", NULL),
                         .main_file =
                             is_built ? ts_format("%s.ptx", source) : realpath(source, NULL),
                         .is_built = is_built,
                         .texts = texts,
                         .text_count = text_count,
                         .is_ptx_file = ts_has_suffix(source, ".ptx")};
    if (!gatherer.main_file)
        gatherer.main_file = ts_copy_text(source);
    if (!gatherer.is_ptx_file && !is_built)
        add_source(&gatherer, gatherer.main_file);
    ts_buffer text = {0}, debug_text = {0};
    rewrite_paths(&gatherer, ptx, &text);
    if (debug_ptx)
        rewrite_paths(&gatherer, debug_ptx, &debug_text);
    if (!gatherer.sources.count)
        TS_PUSH(gatherer.sources,
                (ts_source){relative_path(&gatherer, gatherer.main_file), text.data, text.size});
    ts_module_input input = {.ptx = text.data,
                             .ptx_size = text.size,
                             .debug_ptx = debug_text.data,
                             .debug_ptx_size = debug_text.size,
                             .sources = gatherer.sources.items,
                             .source_count = (uint32_t)gatherer.sources.count,
                             .toolkit = toolkit_version(ptx, &gatherer.arena)};
    ts_module *module = ts_module_read(&input, error);
    free(text.data);
    free(debug_text.data);
    free(gatherer.sources.items);
    free(gatherer.real_paths.items);
    free(gatherer.here);
    free(gatherer.main_file);
    ts_arena_free(&gatherer.arena);
    return module;
}
