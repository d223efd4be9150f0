// `tilestep narrate`: a lesson's stops as text, and whatever is wrong with them.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/command.h"
#include "lesson/lesson.h"
#include "run/worker.h"

static void print_part(const char *label, const char *text)
{
    if (!text || !*text)
        return;
    printf("    %s", label);
    cli_put_text(text, stdout);
    putchar('\n');
}

static int print_lesson(ts_lesson *lesson, const ts_recorded_run *run)
{
    size_t count;
    const ts_lesson_stop *stops = ts_lesson_stops(lesson, &count);
    for (size_t index = 0; index < count; index++) {
        printf("%zu. ", index + 1);
        if (run->launch_count > 1)
            printf("launch %u, ", stops[index].moment.launch + 1);
        printf("step %" PRIu64 "%s\n", stops[index].moment.step,
               stops[index].stop->is_key ? ", the key moment" : "");
        print_part("", stops[index].say);
        print_part("Question: ", stops[index].ask);
        print_part("Answer: ", stops[index].answer);
        print_part("Challenge: ", stops[index].task);
    }
    fflush(stdout);
    ts_texts problems = ts_lesson_problems(lesson);
    for (size_t index = 0; index < problems.count; index++)
        cli_say("%s", problems.items[index]);
    return problems.count ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int print_template(ts_lesson *lesson, const char *template, ts_error *error)
{
    ts_buffer text = {0};
    bool narrated = ts_lesson_narrate(lesson, ts_lesson_end(lesson), template, &text, error);
    if (narrated) {
        cli_put_text(ts_buffer_text(&text), stdout);
        putchar('\n');
    }
    free(text.data);
    return narrated ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static int test_point(ts_lesson *lesson, ts_error *error)
{
    const char *shows = ts_lesson_variant(lesson)->shows;
    double holds = 1;
    if (shows && !ts_lesson_evaluate(lesson, ts_lesson_end(lesson), shows, &holds, error))
        return EXIT_FAILURE;
    if (holds != 0 && !isnan(holds))
        return EXIT_SUCCESS;
    ts_error_set(error, "this run does not show '%s'", shows);
    return EXIT_FAILURE;
}

static int narrate(ts_recording *recording, const cli_arguments *arguments, ts_error *error)
{
    const char *template = cli_value(arguments, "say");
    ts_lesson *lesson = ts_lesson_open(recording, 0);
    const ts_recorded_run *run = ts_recording_run(recording, 0);
    int status = EXIT_TROUBLE;
    if (template)
        status = print_template(lesson, template, error);
    else if (*run->info.scenario)
        status = print_lesson(lesson, run);
    else
        ts_error_set(error, "%s is no scenario, so it has no stops", run->info.title);
    if (status == EXIT_SUCCESS && ts_lesson_variant(lesson) && cli_value(arguments, "shows"))
        status = test_point(lesson, error);
    ts_lesson_close(lesson);
    return status;
}

static int run_narrate(const cli_arguments *arguments, ts_error *error)
{
    ts_recording *recording;
    ts_target *target = ts_target_open(arguments->operands.items[0], &arguments->target, error);
    ts_worker *worker = target ? ts_worker_start(target, &recording, error) : NULL;
    int status = EXIT_TROUBLE;
    if (worker) {
        ts_worker_status ended = ts_worker_wait(worker);
        ts_recording_refresh(recording);
        if (ended.error || !ts_recording_run_count(recording))
            ts_error_set(error, "%s", ended.error ? ended.error : "nothing was recorded");
        else
            status = narrate(recording, arguments, error);
        ts_recording_close(recording);
    }
    ts_worker_close(worker);
    ts_target_close(target);
    return status;
}

static const cli_option options[] = {
    {"say", 0, "TEMPLATE", "print this, such as '{out}', at the end of the run"},
    {"shows", 0, NULL, "also test that the run shows the variant's point"},
    {0},
};

const cli_command narrate_command = {
    .name = "narrate",
    .operands = "TARGET",
    .summary = "print a lesson's stops and test them",
    .details = "It exits with 1 if a stop's moment never comes, a claim is false or an\n"
               "expression is wrong. Try it with a few seeds before a class.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_narrate,
};
