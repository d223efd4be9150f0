// Seeks a witness for each race of a report, and saves runs that were made on the way.
#include "cli/witnesses.h"

#include <stdlib.h>

#include "cli/outputs.h"

ts_witness *cli_find_witnesses(ts_recording *recording, const ts_report *report, ts_target *origin,
                               bool one_is_enough)
{
    const volatile sig_atomic_t *cancel = cli_catch_interrupt();
    ts_witness *witnesses = ts_alloc(report->finding_count, sizeof *witnesses);
    for (size_t i = 0; i < report->finding_count && !*cancel; i++) {
        const ts_finding *finding = &report->findings[i];
        ts_error error = {0};
        if (finding->accepted || !ts_finding_is_race(finding))
            continue;
        if (!ts_witness_find((ts_run_ref){recording, 0}, report, finding, origin, cancel,
                             &witnesses[i], &error)) {
            ts_witness_free(&witnesses[i]);
            ts_buffer_printf(&witnesses[i].description, "No witness: %s.\n", error.message);
        }
        ts_error_clear(&error);
        if (one_is_enough && witnesses[i].recording)
            break;
    }
    return witnesses;
}

bool cli_save_witnesses(const ts_witness *witnesses, size_t count, const char *path,
                        ts_error *error)
{
    TS_VECTOR(ts_recording *) found = {0};
    for (size_t i = 0; i < count; i++)
        if (witnesses[i].recording)
            TS_PUSH(found, witnesses[i].recording);
    if (!found.count)
        cli_say("there is no witness, so %s was not written", path);
    bool saved = !found.count || cli_save_recordings(found.items, found.count, path, error);
    free(found.items);
    return saved;
}

void cli_free_witnesses(ts_witness *witnesses, size_t count)
{
    for (size_t i = 0; witnesses && i < count; i++)
        ts_witness_free(&witnesses[i]);
    free(witnesses);
}
