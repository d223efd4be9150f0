// The @FILE of an argument: a NumPy array, or raw bytes. Its contents say which, not its name.
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "job/contents.h"

enum { FEWEST_TEXT_BYTES = 8 };

static bool starts_with(const ts_buffer *file, const char *magic)
{
    return !strncmp(file->data, magic, strlen(magic));
}

// Lines of numbers, under a heading or not. No array of wider elements looks like that by chance.
static bool is_table_of_numbers(const ts_buffer *file)
{
    const char *text = ts_without_bom(file->data), *second_line = strchr(text, '\n');
    const char *numbers = second_line && second_line[1] ? second_line : text;
    size_t length = strspn(numbers, "0123456789.eE+-,;\"[] \t\r\n");
    return file->size >= FEWEST_TEXT_BYTES && numbers + length == file->data + file->size &&
           strpbrk(numbers, "0123456789") && strpbrk(numbers, ",; \t\n");
}

static bool is_packaged(const char *path)
{
    static const char *const suffixes[] = {".pt",  ".pth", ".pkl", ".safetensors", ".h5",  ".hdf5",
                                           ".mat", ".gz",  ".xz",  ".zst",         ".json"};
    for (size_t i = 0; i < TS_COUNT(suffixes); i++)
        if (ts_has_suffix(path, suffixes[i]))
            return true;
    return false;
}

static bool read_raw(const char *path, const ts_buffer *file, const ts_type *element,
                     ts_arena *arena, ts_contents *contents, ts_error *error)
{
    if (ts_has_suffix(path, ".csv") || ts_has_suffix(path, ".tsv") || ts_has_suffix(path, ".txt") ||
        (element->size > 1 && is_table_of_numbers(file)))
        return ts_fail(error, "@FILE takes .npy or raw bytes, not text");
    if (is_packaged(path))
        return ts_fail(error, "@FILE takes .npy, .npz or raw bytes; save it with numpy.save");
    if (!file->size || file->size % element->size)
        return ts_fail(error, "its %zu bytes are not a whole number of %s", file->size,
                       element->name);
    contents->size = file->size;
    contents->bytes = ts_arena_copy(arena, file->data, file->size);
    return true;
}

bool ts_data_file_read(const ts_contents_request *request, ts_arena *arena, ts_contents *contents,
                       ts_error *error)
{
    const char *given = request->value + 1, *home = getenv("HOME"), *member = NULL;
    if (home && !strncmp(given, "~/", 2)) // no shell expands it after an @
        given = ts_arena_format(arena, "%s%s", home, given + 1);
    const char *path = ts_path_in(arena, request->folder, given), *colon = strrchr(path, ':');
    if (colon && !ts_is_file(path) &&
        ts_is_file(ts_arena_copy(arena, path, (size_t)(colon - path)))) {
        member = colon + 1;
        path = ts_arena_copy(arena, path, (size_t)(colon - path));
    }
    ts_buffer file = {0}, array = {0};
    bool made = ts_read_file(path, TS_MAX_ALLOCATION_BYTES, &file, error);
    if (made && (starts_with(&file, "PK\3\4") || ts_has_suffix(path, ".npz") || member))
        made = ts_npz_extract(&file, member ? member : request->name, !member, &array, error) &&
               ts_npy_read(&array, request->element, arena, contents, error);
    else if (made && (starts_with(&file, TS_NPY_MAGIC) || ts_has_suffix(path, ".npy")))
        made = ts_npy_read(&file, request->element, arena, contents, error);
    else if (made)
        made = read_raw(path, &file, request->element, arena, contents, error);
    free(file.data);
    free(array.data);
    return made;
}
