#include "lesson/exercise.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "lesson/document.h"

#define BUILT_IN_FOLDER "scenarios/exercises"

enum { FORMAT = 1, MAX_CASES = 256, MAX_EXTENSIONS = 8, DEFAULT_POSITION = 1000 };

#define CASE_KEYS TS_LAUNCH_KEYS, "steps", "budget", "hidden"

static const char *path_of(ts_arena *arena, const char *name, const char *folder, ts_error *error)
{
    if (ts_is_scenario_path(name))
        return ts_path_in(arena, folder, ts_arena_format(arena, "%s", name));
    char *shipped = strchr(name, '/') ? NULL : ts_shipped_path(BUILT_IN_FOLDER);
    const char *path = shipped ? ts_arena_format(arena, "%s/%s.yaml", shipped, name) : NULL;
    free(shipped);
    if (path && ts_is_file(path))
        return path;
    ts_error_set(error, "'%s' is no exercise or .yaml file; 'tilestep exercise' lists them", name);
    return NULL;
}

static void read_case_keys(ts_document *document, ts_node map, ts_exercise_case *each)
{
    static const char *const expenses[TS_EXPENSES + 1] = {
        "global-loads", "shared-loads", "global-atomics", "bank-conflicts", "wasted-sectors"};
    ts_read_job_spec(document, map, &each->spec);
    each->is_hidden =
        ts_node_flag(document, ts_node_member(document, map, "hidden"), each->is_hidden);
    ts_node budget = ts_node_member(document, map, "budget");
    if (ts_node_is_map(document, budget, "a budget", expenses))
        for (ts_expense kind = 0; kind < TS_EXPENSES; kind++)
            each->budget[kind] = ts_node_number(
                document, ts_node_member(document, budget, expenses[kind]), 0, each->budget[kind]);
}

static void read_cases(ts_document *document, ts_node root, ts_exercise *exercise)
{
    static const char *const keys[] = {"name", CASE_KEYS, NULL};
    read_case_keys(document, root, &exercise->common);
    ts_node list = ts_node_member(document, root, "cases");
    size_t count = ts_node_item_count(document, list);
    if (!(exercise->cases.count + count) || exercise->cases.count + count > MAX_CASES)
        ts_document_reject(document, list ? list : root, "an exercise needs from 1 to %d 'cases'",
                           MAX_CASES);
    for (size_t i = 0; i < count && !document->failed; i++) {
        ts_node map = ts_node_item(document, list, i);
        ts_exercise_case each = exercise->common;
        if (!ts_node_is_map(document, map, "a case", keys))
            return;
        each.name =
            ts_node_text(document, ts_node_member(document, map, "name"),
                         ts_arena_format(document->arena, "case %zu", exercise->cases.count + 1));
        if (ts_exercise_case_named(exercise, each.name))
            ts_document_reject(document, map, "two cases are named '%s'", each.name);
        read_case_keys(document, map, &each);
        TS_PUSH(exercise->cases, each);
    }
}

static void read_tolerance(ts_document *document, ts_node node, bool *is_given, double *tolerance)
{
    const char *text = ts_node_text(document, node, NULL);
    if (!text)
        return;
    char *end;
    *is_given = true;
    *tolerance = strtod(text, &end);
    if (end == text || *end || *tolerance < 0 || !isfinite(*tolerance))
        ts_document_reject(document, node, "a tolerance is a number such as 1e-3");
}

static void read_path(ts_document *document, ts_node root, const char *key, const char *folder,
                      const char **path)
{
    const char *given = ts_node_text(document, ts_node_member(document, root, key), NULL);
    if (given)
        *path = ts_path_in(document->arena, folder, given);
    else if (!*path)
        ts_document_reject(document, root, "'%s', a kernel's file, is missing", key);
}

static bool read_file(ts_exercise *exercise, const char *path, int depth, ts_error *error);

// What the file extends is read first, and then its own keys override that.
static void read_base(ts_document *document, ts_node node, const char *folder, int depth,
                      ts_exercise *exercise)
{
    const char *name = ts_node_text(document, node, NULL);
    if (!name)
        return;
    ts_error mistake = {0};
    const char *path = path_of(document->arena, name, folder, &mistake);
    if (depth == MAX_EXTENSIONS)
        ts_document_reject(document, node, "the exercises extend one another in a circle");
    else if (!path || !read_file(exercise, path, depth + 1, &mistake))
        ts_document_reject(document, node, "%s", mistake.message);
    ts_error_clear(&mistake);
}

static void read_root(ts_document *document, ts_node root, int depth, ts_exercise *exercise)
{
    static const char *const keys[] = {"format",  "title",     "lesson",  "position", "extends",
                                       "start",   "reference", "compare", "rtol",     "atol",
                                       CASE_KEYS, "cases",     NULL};
    ts_node format = ts_node_member(document, root, "format");
    if (ts_node_number(document, format, 1, 0) != FORMAT)
        ts_document_reject(document, format ? format : root,
                           "this tilestep reads exercises that start with 'format: %d'", FORMAT);
    if (!ts_node_is_map(document, root, "an exercise", keys))
        return;
    const char *file = ts_file_name(document->name);
    const char *folder =
        file == document->name
            ? NULL
            : ts_arena_copy(document->arena, document->name, (size_t)(file - 1 - document->name));
    read_base(document, ts_node_member(document, root, "extends"), folder, depth, exercise);
    exercise->title =
        ts_node_text(document, ts_node_member(document, root, "title"), exercise->title);
    exercise->lesson =
        ts_node_text(document, ts_node_member(document, root, "lesson"), exercise->lesson);
    exercise->position =
        ts_node_number(document, ts_node_member(document, root, "position"), 0, exercise->position);
    read_path(document, root, "start", folder, &exercise->start);
    read_path(document, root, "reference", folder, &exercise->reference);
    ts_node compare = ts_node_member(document, root, "compare");
    if (compare)
        exercise->compared = ts_node_texts(document, compare);
    read_tolerance(document, ts_node_member(document, root, "rtol"), &exercise->has_rtol,
                   &exercise->rtol);
    read_tolerance(document, ts_node_member(document, root, "atol"), &exercise->has_atol,
                   &exercise->atol);
    exercise->common.spec.folder = folder;
    read_cases(document, root, exercise);
}

static bool read_file(ts_exercise *exercise, const char *path, int depth, ts_error *error)
{
    ts_buffer text = {0};
    ts_document document = {.name = path, .arena = &exercise->arena, .error = error};
    ts_node root = ts_read_yaml(path, &text, error) ? ts_document_open(&document, text.data) : NULL;
    if (root) {
        read_root(&document, root, depth, exercise);
        ts_document_close(&document);
    }
    free(text.data);
    return root && !document.failed;
}

ts_exercise *ts_exercise_open(const char *name, ts_error *error)
{
    ts_exercise *exercise = ts_alloc(1, sizeof *exercise);
    exercise->path = path_of(&exercise->arena, name, NULL, error);
    exercise->is_built_in = !ts_is_scenario_path(name);
    const char *file = ts_file_name(name);
    exercise->name = exercise->title =
        ts_arena_copy(&exercise->arena, file,
                      exercise->is_built_in ? strlen(file) : (size_t)(strrchr(file, '.') - file));
    exercise->lesson = "";
    exercise->position = DEFAULT_POSITION;
    for (ts_expense kind = 0; kind < TS_EXPENSES; kind++)
        exercise->common.budget[kind] = TS_NONE;
    if (exercise->path && read_file(exercise, exercise->path, 0, error))
        return exercise;
    ts_exercise_close(exercise);
    return NULL;
}

void ts_exercise_close(ts_exercise *exercise)
{
    if (!exercise)
        return;
    free(exercise->cases.items);
    ts_arena_free(&exercise->arena);
    free(exercise);
}

const ts_exercise_case *ts_exercise_case_named(const ts_exercise *exercise, const char *name)
{
    for (size_t i = 0; i < exercise->cases.count; i++)
        if (!strcmp(exercise->cases.items[i].name, name))
            return &exercise->cases.items[i];
    return NULL;
}

static int compare_positions(const void *left, const void *right)
{
    const ts_exercise *a = *(ts_exercise *const *)left, *b = *(ts_exercise *const *)right;
    return a->position == b->position  ? strcmp(a->name, b->name)
           : a->position < b->position ? -1
                                       : 1;
}

static bool read_folder(ts_exercises *all, const char *folder, ts_error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return ts_fail(error, "cannot open %s: %s", folder, strerror(errno));
    bool is_sound = true;
    for (struct dirent *file; is_sound && (file = readdir(listing));) {
        if (file->d_name[0] == '.' || !ts_is_scenario_path(file->d_name))
            continue;
        char *path = ts_format("%s/%s", folder, file->d_name);
        ts_exercise *exercise = ts_exercise_open(path, error);
        is_sound = exercise;
        if (exercise)
            TS_PUSH(*all, exercise);
        free(path);
    }
    closedir(listing);
    if (all->count)
        qsort(all->items, all->count, sizeof(ts_exercise *), compare_positions);
    return is_sound && (all->count || ts_fail(error, "%s holds no exercise (.yaml)", folder));
}

bool ts_exercises_read(ts_exercises *all, const char *folder, ts_error *error)
{
    *all = (ts_exercises){0};
    char *place = folder ? ts_copy_text(folder) : ts_shipped_path(BUILT_IN_FOLDER);
    bool was_read = place ? read_folder(all, place, error)
                          : ts_fail(error, BUILT_IN_FOLDER " is missing from this installation");
    free(place);
    return was_read;
}

void ts_exercises_free(ts_exercises *all)
{
    for (size_t i = 0; i < all->count; i++)
        ts_exercise_close(all->items[i]);
    free(all->items);
}

const char *ts_exercise_answered_by(const char *path, ts_arena *arena)
{
    ts_buffer text = {0};
    ts_error unread = {0};
    const char *mark = ts_read_file(path, TS_MAX_SOURCE_BYTES, &text, &unread)
                           ? strstr(text.data, TS_ANSWER_MARK)
                           : NULL;
    const char *name = NULL;
    if (mark) {
        mark += strlen(TS_ANSWER_MARK);
        size_t length = strcspn(mark, "\r\n");
        while (length && strchr(" \t", mark[length - 1]))
            length--;
        name = ts_arena_copy(arena, mark, length);
    }
    ts_error_clear(&unread);
    free(text.data);
    return name;
}
