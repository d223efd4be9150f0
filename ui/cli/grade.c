// `tilestep grade`: marks answers to an exercise, and prints the marks as text, JSON or CSV.
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/command.h"
#include "schedule/grading.h"

enum { EXIT_FAILED = 1, DEFAULT_SECONDS = 60, MAX_SECONDS = 86400, MAX_JOBS = 256 };

typedef TS_VECTOR(ts_grade) grade_list;

// Links to folders are not followed.
static bool add_folder(grade_list *grades, const char *folder, ts_arena *arena, ts_error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return ts_fail(error, "cannot open %s: %s", folder, strerror(errno));
    bool is_sound = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        const char *path =
            ts_arena_format(arena, "%s%s%s", folder, ts_has_suffix(folder, "/") ? "" : "/", name);
        struct stat status;
        if (*name != '.' && !lstat(path, &status) && S_ISDIR(status.st_mode))
            is_sound = is_sound && add_folder(grades, path, arena, error);
        else if (*name != '.' && ts_has_suffix(name, ".cu"))
            TS_PUSH(*grades, (ts_grade){path});
        free(entries[i]);
    }
    free(entries);
    return is_sound;
}

static bool find_answers(ts_texts names, grade_list *grades, ts_arena *arena, ts_error *error)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        size_t before = grades->count;
        if (lstat(name, &(struct stat){0}))
            return ts_fail(error, "cannot open %s: %s", name, strerror(errno));
        if (!ts_is_folder(name))
            TS_PUSH(*grades, (ts_grade){name});
        else if (!add_folder(grades, name, arena, error))
            return false;
        if (grades->count == before)
            return ts_fail(error, "%s holds no answer (.cu)", name);
    }
    return true;
}

typedef struct reason {
    const char *text;
    int length; // 0 past the last
} reason;

static reason reason_at(const char *text)
{
    return (reason){text, (int)strcspn(text, "\n")};
}

static reason first_reason(const ts_grade *grade)
{
    return reason_at(ts_buffer_text(&grade->reasons));
}

static reason next_reason(reason before)
{
    return reason_at(before.text + before.length + 1);
}

// A line break in a name could pass for another answer's mark.
static void add_on_one_line(const char *name, ts_buffer *text)
{
    for (; *name; name++)
        ts_buffer_add(text, *name == '\n' ? "\\n" : name, *name == '\n' ? 2 : 1);
}

static void add_text(const grade_list *grades, size_t passed, ts_buffer *text)
{
    for (const ts_grade *grade = grades->items; grade < grades->items + grades->count; grade++) {
        ts_buffer_printf(text, "%s  ", grade->passed ? "pass" : "FAIL");
        add_on_one_line(grade->path, text);
        ts_buffer_printf(text, "\n");
        for (reason each = first_reason(grade); each.length; each = next_reason(each))
            ts_buffer_printf(text, "      %.*s\n", each.length, each.text);
    }
    ts_buffer_printf(text, "%zu of %zu passed, on the simulator\n", passed, grades->count);
}

// A spreadsheet takes a cell that starts with one of these for a formula, even in quotes.
static void add_cell(const char *cell, ts_buffer *csv)
{
    char first = cell[strspn(cell, " \t\r\n")];
    ts_buffer_printf(csv, "\"%s", first && strchr("=+-@", first) ? "'" : "");
    for (; *cell; cell++)
        ts_buffer_add(csv, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
    ts_buffer_printf(csv, "\"");
}

static void add_csv(const grade_list *grades, ts_buffer *csv)
{
    ts_buffer_printf(csv, "file,passed,reasons\n");
    ts_buffer cell = {0};
    for (const ts_grade *grade = grades->items; grade < grades->items + grades->count; grade++) {
        ts_buffer_clear(&cell);
        add_on_one_line(grade->path, &cell);
        add_cell(ts_buffer_text(&cell), csv);
        ts_buffer_printf(csv, ",%s,", grade->passed ? "true" : "false");
        ts_buffer_clear(&cell);
        for (reason each = first_reason(grade); each.length; each = next_reason(each))
            ts_buffer_printf(&cell, "%s%.*s", cell.size ? " | " : "", each.length, each.text);
        add_cell(ts_buffer_text(&cell), csv);
        ts_buffer_printf(csv, "\n");
    }
    free(cell.data);
}

static void add_json(const ts_exercise *exercise, const grade_list *grades, ts_buffer *json)
{
    ts_json_open(json, NULL, '{');
    ts_json_text(json, "exercise", exercise->name);
    ts_json_open(json, "results", '[');
    for (const ts_grade *grade = grades->items; grade < grades->items + grades->count; grade++) {
        ts_json_open(json, NULL, '{');
        ts_json_text(json, "file", grade->path);
        ts_json_bool(json, "passed", grade->passed);
        ts_json_open(json, "reasons", '[');
        for (reason each = first_reason(grade); each.length; each = next_reason(each))
            ts_json_sized_text(json, NULL, each.text, (size_t)each.length);
        ts_json_close(json, ']');
        ts_json_close(json, '}');
    }
    ts_json_close(json, ']');
    ts_json_close(json, '}');
}

static int print_grades(const cli_arguments *arguments, const ts_exercise *exercise,
                        const grade_list *grades)
{
    size_t passed = 0;
    for (size_t i = 0; i < grades->count; i++)
        passed += grades->items[i].passed;
    ts_buffer out = {0};
    if (cli_value(arguments, "json")) {
        add_json(exercise, grades, &out);
        ts_json_print(&out, stdout);
    } else {
        if (cli_value(arguments, "csv"))
            add_csv(grades, &out);
        else
            add_text(grades, passed, &out);
        cli_put_text(out.data, stdout);
    }
    free(out.data);
    return passed == grades->count ? EXIT_SUCCESS : EXIT_FAILED;
}

static int run_grade(const cli_arguments *arguments, ts_error *error)
{
    uint64_t jobs = (uint64_t)TS_MIN(TS_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1), MAX_JOBS);
    uint64_t seconds = DEFAULT_SECONDS;
    ts_texts names = {arguments->operands.items + 1, arguments->operands.count - 1};
    ts_arena arena = {0};
    grade_list grades = {0};
    ts_exercise *exercise = NULL;
    ts_answer_key *key = NULL;
    bool is_marked =
        (!cli_value(arguments, "json") || !cli_value(arguments, "csv") ||
         ts_fail(error, "choose one of --json and --csv")) &&
        cli_number(arguments, "jobs", 1, MAX_JOBS, &jobs, error) &&
        cli_number(arguments, "timeout", 1, MAX_SECONDS, &seconds, error) &&
        (exercise = ts_exercise_open(arguments->operands.items[0], error)) &&
        find_answers(names, &grades, &arena, error) &&
        (key = ts_answer_key_make(exercise, error)) &&
        ts_grade_answers(&(ts_grading){key, (uint32_t)jobs, (double)seconds, cli_catch_interrupt()},
                         grades.items, grades.count, error);
    int status = is_marked ? print_grades(arguments, exercise, &grades) : EXIT_TROUBLE;
    for (size_t i = 0; i < grades.count; i++)
        free(grades.items[i].reasons.data);
    free(grades.items);
    ts_answer_key_free(key);
    ts_exercise_close(exercise);
    ts_arena_free(&arena);
    return status;
}

static const cli_option options[] = {
    {"json", 0, NULL, "print one JSON object"},
    {"csv", 0, NULL, "print a table for a spreadsheet"},
    {"jobs", 0, "N", "answers to mark at once (default: one for each core)"},
    {"timeout", 0, "SECONDS", "the most that one answer may take, compiling included (default 60)"},
    {0},
};

const cli_command grade_command = {
    .name = "grade",
    .operands = "NAME FILE...",
    .summary = "mark answers to an exercise",
    .details =
        "NAME is a built-in exercise or a .yaml file. A folder stands for every .cu file below\n"
        "it. Only an answer's kernels run, on the simulator. The exit status is 0 if all\n"
        "pass, 1 if one fails, and 2 if they could not be marked.",
    .options = options,
    .min_operands = 2,
    .max_operands = UINT32_MAX,
    .run = run_grade,
};
