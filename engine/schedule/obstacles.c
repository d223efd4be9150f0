#include "schedule/obstacles.h"

#include <stdlib.h>
#include <string.h>

#include "check/check.h"

// What these give depends on more than the order of conflicting accesses.
static bool senses_timing(const ts_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const ts_operand *operand = &instruction->operands[i];
        if (operand->kind == TS_OPERAND_SPECIAL &&
            (strstr(operand->name, "clock") || strstr(operand->name, "globaltimer")))
            return true;
    }
    return strcmp(instruction->opcode, "activemask") == 0;
}

static const char *obstacle_in_launch(const ts_job *job, const ts_launch_request *launch)
{
    if ((double)ts_volume(launch->grid) * (double)ts_volume(launch->block) >
        TS_MAX_SEARCHED_THREADS)
        return "there are too many threads";
    const ts_module *module = job->modules.items[launch->module_index];
    if (ts_volume(launch->cluster) > 1 || module->functions[launch->kernel].cluster[0])
        return "the kernel runs in clusters";
    bool *reached = ts_reachable_functions(module, launch->kernel), senses = false;
    for (uint32_t i = 0; i < module->instruction_count; i++)
        senses |=
            reached[module->instructions[i].function] && senses_timing(&module->instructions[i]);
    const char *found = senses ? "the kernel reads a clock or asks which lanes are active" : NULL;
    for (const ts_site *site = module->sites; site < module->sites + module->site_count; site++)
        if (reached[site->function] && (site->kind == TS_EVENT_SYNC || site->agent))
            found = "the kernel has asynchronous work";
        else if (reached[site->function] && site->is_matrix && site->part && !found)
            found = "the kernel loads or stores matrix fragments";
    free(reached);
    return found;
}

const char *ts_obstacle_to_search(const ts_job *job)
{
    const char *found = ts_job_calls_malloc(job) ? "the kernel calls malloc" : NULL;
    for (size_t i = 0; !found && i < job->steps.count; i++)
        if (job->steps.items[i].kind == TS_JOB_LAUNCH)
            found = obstacle_in_launch(job, &job->steps.items[i].launch);
    return found;
}

// Whether what a thread does there can depend on how far the others are, with no race.
static bool communicates(const ts_site *site)
{
    if (site->kind == TS_EVENT_SYNC)
        return site->agent != TS_AGENT_COPY || site->sync > TS_SYNC_WAIT_GROUP;
    return site->kind == TS_EVENT_ATOMIC || site->barrier_threads || site->agent > TS_AGENT_COPY ||
           (ACCESS_KINDS >> site->kind & 1 && site->memory_order != TS_MEMORY_PLAIN);
}

static bool only_meets_at_barriers(const ts_module *module, uint32_t kernel)
{
    bool *reached = ts_reachable_functions(module, kernel), is_plain = true;
    for (const ts_site *site = module->sites; site < module->sites + module->site_count; site++)
        is_plain &= !reached[site->function] || !communicates(site);
    for (uint32_t i = 0; i < module->instruction_count; i++)
        is_plain &=
            !reached[module->instructions[i].function] || !senses_timing(&module->instructions[i]);
    free(reached);
    return is_plain;
}

bool ts_has_one_schedule(const ts_run_spec *spec)
{
    const ts_job *job = ts_target_job(spec->target);
    bool has_one = !ts_job_calls_malloc(job);
    for (const ts_job_step *step = job->steps.items; step < job->steps.items + job->steps.count;
         step++)
        has_one &= step->kind != TS_JOB_LAUNCH ||
                   only_meets_at_barriers(job->modules.items[step->launch.module_index],
                                          step->launch.kernel);
    if (!has_one)
        return false;
    ts_checker *checker = ts_checker_open();
    const ts_sink sink = ts_checker_sink(checker);
    ts_run_spec checked = *spec;
    checked.detail = TS_DETAIL_CHECK;
    checked.sink = &sink;
    checked.focus = &(ts_focus){TS_NONE, .count_elsewhere = TS_NONE};
    ts_error error = {0};
    has_one = ts_make_run(&checked, &(ts_run){0}, &error);
    const ts_report *report = ts_checker_report(checker);
    for (size_t i = 0; i < report->finding_count; i++)
        has_one &= report->findings[i].kind == TS_FINDING_BANK_CONFLICT ||
                   report->findings[i].kind == TS_FINDING_UNCOALESCED ||
                   report->findings[i].kind == TS_FINDING_UNINITIALIZED_READ;
    has_one &= report->complete;
    ts_checker_close(checker);
    ts_error_clear(&error);
    return has_one;
}
