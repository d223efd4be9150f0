// `tilestep narrate`: a lesson's stops as text, and whatever is wrong with them.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/variants.h"
#include "lesson/findings.h"
#include "lesson/lesson.h"
#include "run/worker.h"
#include "schedule/explore.h"

enum { ORDERS_TRIED = 20 };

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

static void test_findings(ts_recording *recording, const ts_variant *variant, ts_buffer *problems)
{
    ts_checker *checker = ts_checker_open();
    ts_sink sink = ts_checker_sink(checker);
    ts_recording_play(recording, 0, &sink);
    ts_compare_findings(variant, ts_checker_report(checker), problems);
    ts_checker_close(checker);
}

static void test_outcomes(ts_recording *recording, ts_outcomes stated, ts_buffer *problems)
{
    ts_error error = {0};
    ts_exploration found = {0};
    ts_target *target = ts_target_of_run((ts_run_ref){recording, 0}, &error);
    if (!target || !ts_explore(target, &(ts_explore_options){.runs = ORDERS_TRIED}, &found, &error))
        ts_buffer_printf(problems, "'outcomes' cannot be tested: %s\n", error.message);
    else if (stated == TS_OUTCOMES_ONE ? found.outcomes.count > 1
                                       : found.outcomes.count == 1 && found.exhaustive)
        ts_buffer_printf(problems, "'outcomes' states %s, but exploring finds %zu\n",
                         stated == TS_OUTCOMES_ONE ? "one" : "several", found.outcomes.count);
    ts_exploration_free(&found);
    ts_target_close(target);
    ts_error_clear(&error);
}

// What the file says of the variant as a whole.
static int test_statements(ts_recording *recording, const ts_variant *variant)
{
    ts_buffer problems = {0};
    if (variant->states_findings)
        test_findings(recording, variant, &problems);
    if (variant->outcomes != TS_OUTCOMES_UNSTATED)
        test_outcomes(recording, variant->outcomes, &problems);
    for (char *rest = problems.data, *line; (line = strsep(&rest, "\n")) && *line;)
        cli_say("%s: %s", ts_recording_run(recording, 0)->info.title, line);
    free(problems.data);
    return problems.size ? EXIT_FAILURE : EXIT_SUCCESS;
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
    if (!template && ts_lesson_variant(lesson))
        status |= test_statements(recording, ts_lesson_variant(lesson));
    if (status == EXIT_SUCCESS && ts_lesson_variant(lesson) && cli_value(arguments, "shows"))
        status = test_point(lesson, error);
    ts_lesson_close(lesson);
    return status;
}

static int narrate_target(ts_target *target, const cli_arguments *arguments, ts_error *error)
{
    ts_recording *recording;
    ts_worker *worker = ts_worker_start(target, &recording, error);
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
    return status;
}

static int narrate_all(const cli_targets *targets, const cli_arguments *arguments)
{
    int worst = EXIT_SUCCESS;
    for (size_t i = 0; i < targets->count; i++) {
        ts_error error = {0};
        printf("%s== ", i ? "\n" : "");
        cli_put_text(targets->items[i]->title, stdout);
        putchar('\n');
        fflush(stdout);
        int status = narrate_target(targets->items[i], arguments, &error);
        worst = TS_MAX(worst, status);
        if (error.message)
            cli_say("%s: %s", targets->items[i]->title, error.message);
        ts_error_clear(&error);
    }
    return worst;
}

static int run_narrate(const cli_arguments *arguments, ts_error *error)
{
    const char *operand = arguments->operands.items[0];
    // A template is written for one kernel's names.
    bool is_for_one = cli_value(arguments, "say") && !ts_is_folder(operand);
    cli_targets targets = {0};
    int status = EXIT_TROUBLE;
    if (cli_open_variants(operand, &arguments->target, &targets, error))
        status = targets.count == 1 || is_for_one
                     ? narrate_target(targets.items[0], arguments, error)
                     : narrate_all(&targets, arguments);
    cli_close_targets(&targets);
    return status;
}

static const cli_option options[] = {
    {"say", 0, "TEMPLATE", "print this, such as '{out}', at the end of the run"},
    {"shows", 0, NULL, "also test that the run shows the variant's point"},
    {0},
};

const cli_command narrate_command = {
    .name = "narrate",
    .operands = "TARGET|FOLDER",
    .summary = "print a lesson's stops and test them",
    .details = "A lesson stands for all its variants unless one is named, and a folder for all\n"
               "its lessons. It exits with 1 if a stop's moment never comes, a claim is false, an\n"
               "expression is wrong, or 'findings' or 'outcomes' is not as stated. Try it with a\n"
               "few seeds before a class.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_narrate,
};
