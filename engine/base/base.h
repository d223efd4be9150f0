// Memory, growable arrays, errors and files: what every other module builds on.
#ifndef TILESTEP_BASE_BASE_H
#define TILESTEP_BASE_BASE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TS_NONE UINT32_MAX // an index that names nothing
#define TS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
// Each argument is evaluated once. The counter keeps the names of nested uses apart.
#define TS_MIN(a, b) TS_PICK(a, <, b, __COUNTER__)
#define TS_MAX(a, b) TS_PICK(a, >, b, __COUNTER__)
#define TS_PICK(a, beats, b, counter) TS_PICK_NUMBERED(a, beats, b, counter)
#define TS_PICK_NUMBERED(a, beats, b, n)                                                           \
    ({                                                                                             \
        __typeof__((a) + (b)) left##n = (a), right##n = (b);                                       \
        left##n beats right##n ? left##n : right##n;                                               \
    })
// Bisects: the first `index` below `count` for which `is_before` is false, or `count`.
#define TS_LOWER_BOUND(index, count, is_before)                                                    \
    ({                                                                                             \
        size_t index##_low = 0, index##_high = (count);                                            \
        while (index##_low < index##_high) {                                                       \
            const size_t(index) = (index##_low + index##_high) / 2;                                \
            if (is_before)                                                                         \
                index##_low = (index) + 1;                                                         \
            else                                                                                   \
                index##_high = (index);                                                            \
        }                                                                                          \
        index##_low;                                                                               \
    })
#define TS_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

static inline uint64_t ts_round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

// These abort when memory runs out, so a size that comes from input is held to bounds.h first.
void *ts_alloc(size_t count, size_t size) __attribute__((returns_nonnull)); // zeroed
void *ts_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *ts_copy(const void *bytes, size_t size); // with a NUL after the last byte
char *ts_copy_text(const char *text);          // NULL for NULL
char *ts_format(const char *format, ...) TS_PRINTF(1);
bool ts_has_suffix(const char *text, const char *suffix); // in either letter case
bool ts_text_holds(const char *text, size_t length, const char *word);
bool ts_is_word_letter(char letter);                          // of a C name
const char *ts_find_word(const char *text, const char *word); // not within a longer one; or NULL
// Past the C comment or string that starts at `at`; or `at`, if none does.
const char *ts_skip_comment_or_string(const char *at);
const char *ts_without_bom(const char *text); // past a UTF-8 byte order mark, if it has one

// A growable array. Zeroed it is empty; free `items` when done.
#define TS_VECTOR(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
// `value` must not point into the vector, which may move.
#define TS_PUSH(vector, ...)                                                                       \
    do {                                                                                           \
        (vector).items = ts_grow((vector).items, &(vector).capacity, (vector).count + 1,           \
                                 sizeof *(vector).items);                                          \
        (vector).items[(vector).count] = (__VA_ARGS__);                                            \
        (vector).count++;                                                                          \
    } while (0)
void *ts_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

// Many allocations that die together. Zeroed it is empty.
typedef struct ts_arena {
    struct ts_arena_page *page;
    size_t bytes; // that its pages take
} ts_arena;
void *ts_arena_alloc(ts_arena *arena, size_t count, size_t size);     // zeroed
void *ts_arena_copy(ts_arena *arena, const void *bytes, size_t size); // NUL-terminated
char *ts_arena_format(ts_arena *arena, const char *format, ...) TS_PRINTF(2);
void ts_arena_adopt(ts_arena *arena, ts_arena *other); // leaves `other` empty
void ts_arena_free(ts_arena *arena);

// Growable bytes, with a NUL after the last one. Zeroed it is empty; free `data` when done.
typedef struct ts_buffer {
    char *data;
    size_t size, capacity;
} ts_buffer;
void *ts_buffer_extend(ts_buffer *buffer, size_t size); // returns the new, unset bytes
void ts_buffer_add(ts_buffer *buffer, const void *bytes, size_t size);
void ts_buffer_printf(ts_buffer *buffer, const char *format, ...) TS_PRINTF(2);
void ts_buffer_vprintf(ts_buffer *buffer, const char *format, va_list arguments);
void ts_buffer_replace(ts_buffer *text, const char *old, const char *fresh); // everywhere
void ts_buffer_clear(ts_buffer *buffer);
const char *ts_buffer_text(const ts_buffer *buffer); // "" when empty

// A map from names to indices. It keeps the names' pointers, not copies. Zeroed it is empty.
typedef struct ts_names {
    struct ts_name_slot *slots;
    size_t count, capacity;
} ts_names;
void ts_names_set(ts_names *names, const char *name, size_t length, uint32_t index);
uint32_t ts_names_get(const ts_names *names, const char *name, size_t length); // or TS_NONE
void ts_names_free(ts_names *names);

// Why a call failed, in words for the user. Zeroed it is no error.
typedef struct ts_error {
    char *message;
} ts_error;
// Sets the message, which may quote the one it replaces, and returns false.
#define ts_fail(error, ...) (ts_error_set(error, __VA_ARGS__), false)
void ts_error_set(ts_error *error, const char *format, ...) TS_PRINTF(2);
void ts_error_clear(ts_error *error);

bool ts_read_file(const char *path, size_t limit, ts_buffer *contents, ts_error *error);
bool ts_write_all(int descriptor, const void *bytes, size_t size); // errno says why not

// For tilestep's own files, as in the cache. What a user names goes through output.h.
bool ts_write_file(const char *path, const void *bytes, size_t size, ts_error *error);
bool ts_make_folders(const char *path, ts_error *error);

// Runs a program from an argument list, never through a shell, and collects both its outputs.
// Returns its exit status, or -1 with errno set if it could not start.
int ts_spawn(const char *const *arguments, ts_buffer *output);

double ts_seconds(void);      // monotonic
uint32_t ts_core_count(void); // that this process may use

#endif
