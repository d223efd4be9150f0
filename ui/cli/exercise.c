// `tilestep exercise`: lists the exercises, or copies one's starting file.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "cli/outputs.h"
#include "job/parameters.h"

static bool list_exercises(const char *folder, ts_error *error)
{
    ts_exercises all;
    bool was_read = ts_exercises_read(&all, folder, error);
    for (size_t i = 0; was_read && i < all.count; i++) {
        const ts_exercise *each = all.items[i];
        char *row =
            ts_format("%-18s  %.*s%s%s%s\n", folder ? each->path : each->name,
                      (int)strcspn(each->title, "\n"), each->title, *each->lesson ? " (after " : "",
                      each->lesson, *each->lesson ? ")" : "");
        cli_put_text(row, stdout);
        free(row);
    }
    ts_exercises_free(&all);
    return was_read;
}

// A teacher's file beside the answer is named so that the two can be moved together.
static void add_mark(const ts_exercise *exercise, const char *folder, ts_buffer *text)
{
    char *path = realpath(exercise->path, NULL), *base = realpath(folder ? folder : ".", NULL);
    const char *name = exercise->is_built_in || !path ? exercise->name : path;
    if (path && name == path && base && !strncmp(path, base, strlen(base)) &&
        path[strlen(base)] == '/')
        name += strlen(base) + 1;
    ts_buffer_printf(text, TS_ANSWER_MARK "%s\n", name);
    free(path);
    free(base);
}

static bool copy_start(const ts_exercise *exercise, const char *folder, ts_error *error)
{
    ts_arena arena = {0};
    const char *path = ts_path_in(&arena, folder, ts_arena_format(&arena, "%s.cu", exercise->name));
    ts_buffer start = {0}, text = {0}, word = {0};
    ts_add_shell_word(&word, path);
    bool copied =
        (access(path, F_OK) ||
         ts_fail(error, "%s is already there, and stays as it is. Open it with: tilestep%s", path,
                 word.data)) &&
        ts_read_file(exercise->start, TS_MAX_SOURCE_BYTES, &start, error) &&
        (!folder || ts_make_folders(folder, error));
    if (copied) {
        add_mark(exercise, folder, &text);
        ts_buffer_printf(&text, "%s", ts_without_bom(start.data));
        copied = ts_write_output(path, TS_OUTPUT_NEW, text.data, text.size, error);
    }
    if (copied)
        cli_say("wrote %s; its comments say what to do. Open it with: tilestep%s\n"
                "There, e edits it, and each save runs it again.",
                path, word.data);
    free(start.data);
    free(text.data);
    free(word.data);
    ts_arena_free(&arena);
    return copied;
}

static int run_exercise(const cli_arguments *arguments, ts_error *error)
{
    ts_texts operands = arguments->operands;
    if (!operands.count)
        return list_exercises(NULL, error) ? EXIT_SUCCESS : EXIT_TROUBLE;
    ts_exercise *exercise = ts_exercise_open(operands.items[0], error);
    bool is_done =
        exercise && copy_start(exercise, operands.count > 1 ? operands.items[1] : NULL, error);
    if (!exercise && operands.count == 1 && ts_is_folder(operands.items[0])) {
        ts_error_clear(error);
        is_done = list_exercises(operands.items[0], error);
    }
    ts_exercise_close(exercise);
    return is_done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const cli_command exercise_command = {
    .name = "exercise",
    .operands = "[NAME [FOLDER]]",
    .summary = "list the exercises, or copy one to work on",
    .details =
        "NAME is a built-in exercise or a teacher's .yaml file; a folder of those is listed.\n"
        "The copy is NAME.cu, in FOLDER or here. It never replaces a file.",
    .max_operands = 2,
    .run = run_exercise,
};
