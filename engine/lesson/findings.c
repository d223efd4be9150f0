#include "lesson/findings.h"

#include <string.h>

static bool is_named(ts_texts names, ts_finding_kind kind)
{
    for (size_t i = 0; i < names.count; i++)
        if (ts_finding_kind_named(names.items[i]) == kind)
            return true;
    return false;
}

static const ts_finding *first_of_kind(const ts_report *report, ts_finding_kind kind)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (report->findings[i].kind == kind && !report->findings[i].accepted)
            return &report->findings[i];
    return NULL;
}

// A random order splits warps, and with them the requests that these notes are about.
static bool may_be_hidden(const ts_report *report, ts_finding_kind kind)
{
    return (kind == TS_FINDING_BANK_CONFLICT || kind == TS_FINDING_UNCOALESCED) &&
           strcmp(report->run.order, "random") == 0;
}

// Whether racing stores happen to agree depends on the values that a random order lets them see.
static bool comes_with_race(const ts_variant *variant, const ts_report *report,
                            ts_finding_kind kind)
{
    return kind == TS_FINDING_BENIGN_RACE && strcmp(report->run.order, "random") == 0 &&
           is_named(variant->required_findings, TS_FINDING_DATA_RACE);
}

void ts_compare_findings(const ts_variant *variant, const ts_report *report, ts_buffer *problems)
{
    for (ts_finding_kind kind = 0; variant->states_findings && kind < TS_FINDING_KIND_COUNT;
         kind++) {
        const ts_finding *found = first_of_kind(report, kind);
        bool is_required = is_named(variant->required_findings, kind);
        if (found && !is_required && !is_named(variant->possible_findings, kind) &&
            !comes_with_race(variant, report, kind))
            ts_buffer_printf(problems, "'findings' leaves out %s, which this run has: %s\n",
                             ts_finding_kind_name(kind), found->message);
        else if (!found && is_required && !may_be_hidden(report, kind))
            ts_buffer_printf(problems, "'findings' states %s, which this run does not have\n",
                             ts_finding_kind_name(kind));
    }
}
