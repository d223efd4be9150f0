// A checker's report as JUnit XML: a test for each finding, and one for the check being complete.
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "cli/check_output.h"

static void add_escaped(ts_buffer *xml, const char *text)
{
    for (size_t length, left = strlen(text); left; text += length, left -= length) {
        length = ts_utf8_length(text, left);
        bool is_control = (unsigned char)*text < ' ' && *text != '\n' && *text != '\t';
        if (!length || is_control || !strncmp(text, "\xef\xbf\xbe", 3) ||
            !strncmp(text, "\xef\xbf\xbf", 3))
            ts_buffer_printf(xml, *text == '\r' ? "" : "&#xfffd;");
        else if (strchr("<>&\"", *text))
            ts_buffer_printf(xml, "&#%d;", *text);
        else
            ts_buffer_add(xml, text, length);
        length = TS_MAX(length, 1U);
    }
}

static void add_attribute(ts_buffer *xml, const char *name, const char *value)
{
    ts_buffer_printf(xml, " %s=\"", name);
    add_escaped(xml, value);
    ts_buffer_printf(xml, "\"");
}

typedef enum verdict { PASSED, FAILED, BROKEN, SKIPPED, VERDICT_COUNT } verdict;

typedef struct suite {
    const char *name;
    ts_buffer cases;
    unsigned counts[VERDICT_COUNT];
} suite;

static void add_case(suite *tests, const char *name, verdict result, const char *message,
                     const char *details)
{
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    ts_buffer *xml = &tests->cases;
    tests->counts[result]++;
    ts_buffer_printf(xml, "    <testcase");
    add_attribute(xml, "classname", tests->name);
    add_attribute(xml, "name", name);
    ts_buffer_printf(xml, ">\n      <%s", elements[result]);
    if (result != PASSED)
        add_attribute(xml, "message", message);
    ts_buffer_printf(xml, ">");
    add_escaped(xml, details);
    ts_buffer_printf(xml, "</%s>\n    </testcase>\n", elements[result]);
}

static void add_finding(suite *tests, const check_output *output, size_t index)
{
    const ts_finding *finding = &output->report->findings[index];
    ts_buffer name = {0}, details = {0};
    ts_buffer_printf(&name, "%s", ts_finding_kind_name(finding->kind));
    for (uint32_t i = 0; i < finding->example_location_count; i++)
        ts_buffer_printf(&name, " %s %s:%u", i ? "and" : "at", finding->locations[i].file,
                         finding->locations[i].line);
    check_add_finding_text(output, index, &details);
    add_case(tests, name.data,
             finding->accepted                      ? SKIPPED
             : finding->severity >= output->fail_on ? FAILED
                                                    : PASSED,
             finding->message, details.data);
    free(name.data);
    free(details.data);
}

void check_add_junit(const check_output *output, ts_buffer *xml)
{
    const ts_report *report = output->report;
    suite tests = {output->title};
    for (size_t i = 0; i < report->finding_count; i++)
        add_finding(&tests, output, i);
    add_case(&tests, "the check is complete", output->is_enough ? PASSED : BROKEN,
             report->shortfall, report->shortfall);
    ts_buffer_printf(xml, TS_JUNIT_START "  <testsuite");
    add_attribute(xml, "name", tests.name);
    ts_buffer_printf(xml, " tests=\"%zu\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n%s",
                     report->finding_count + 1, tests.counts[FAILED], tests.counts[BROKEN],
                     tests.counts[SKIPPED], tests.cases.data);
    ts_buffer_printf(xml, "  </testsuite>\n</testsuites>\n");
    free(tests.cases.data);
}
