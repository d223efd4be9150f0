// Threads, cells and lanes, as findings name them.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "check/findings.h"

static const char *keep(finding_list *list, ts_buffer *text)
{
    const char *kept = ts_arena_copy(&list->arena, ts_buffer_text(text), text->size);
    free(text->data);
    return kept;
}

const char *ts_words_from(finding_list *list, const char *format, va_list arguments)
{
    ts_buffer text = {0};
    ts_buffer_vprintf(&text, format, arguments);
    return keep(list, &text);
}

const char *ts_words(finding_list *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *words = ts_words_from(list, format, arguments);
    va_end(arguments);
    return words;
}

// As threadIdx and blockIdx have it, with only the dimensions that the launch uses.
static void add_index(ts_buffer *text, uint32_t index, ts_dim3 size)
{
    uint32_t x = index % size.x, y = index / size.x % size.y, z = index / size.x / size.y;
    if (size.z > 1)
        ts_buffer_printf(text, "(%u,%u,%u)", x, y, z);
    else if (size.y > 1)
        ts_buffer_printf(text, "(%u,%u)", x, y);
    else
        ts_buffer_printf(text, "%u", x);
}

// wmma does not say which lane moves which element.
static bool is_by_whole_warp(const ts_module *module, const ts_party *party)
{
    return party->region != TS_NONE && party->site < module->site_count &&
           !strcmp(module->instructions[module->sites[party->site].instruction].opcode, "wmma");
}

const char *ts_thread_words(finding_list *list, const ts_party *party)
{
    ts_buffer text = {0};
    if (ts_volume(list->launch->grid) > 1) {
        ts_buffer_printf(&text, "block ");
        add_index(&text, party->block, list->launch->grid);
        ts_buffer_printf(&text, " ");
    }
    if (is_by_whole_warp(list->launch->module, party)) {
        ts_buffer_printf(&text, "warp %u", party->thread / TS_WARP_SIZE);
    } else {
        ts_buffer_printf(&text, "thread ");
        add_index(&text, party->thread, list->launch->block);
    }
    return keep(list, &text);
}

const char *ts_cell_words(finding_list *list, const ts_party *party)
{
    if (party->region == TS_NONE)
        return ts_words(list, "address 0x%" PRIx64, (uint64_t)party->offset);
    if (party->region == TS_REGION_LOCAL) {
        const ts_variable *local = ts_local_aimed_at(list->launch->module, party->site);
        return local ? ts_words(list, "%s", local->name) : "a local variable";
    }
    ts_buffer text = {0};
    ts_region_cell_name(&list->launch->regions[party->region], party->offset, party->size, &text);
    return keep(list, &text);
}

const char *ts_lanes_words(finding_list *list, uint32_t mask)
{
    ts_buffer text = {0};
    const char *lead = mask & (mask - 1) ? "lanes " : "lane ";
    uint32_t firsts = mask & ~(mask << 1), lasts = mask & ~(mask >> 1);
    TS_EACH_LANE (first, firsts) {
        uint32_t last = (uint32_t)__builtin_ctz(lasts);
        lasts &= lasts - 1;
        ts_buffer_printf(&text, "%s%u", lead, first);
        if (last != first)
            ts_buffer_printf(&text, "-%u", last);
        lead = ", ";
    }
    return keep(list, &text);
}

const char *ts_access_verb(ts_event_kind kind)
{
    if (kind == TS_EVENT_ATOMIC)
        return "atomically updates";
    return kind == TS_EVENT_LOAD ? "reads" : "writes";
}

const char *ts_access_words(finding_list *list, const ts_party *party)
{
    const ts_site *site = &list->launch->module->sites[party->site];
    bool reads = site->kind == TS_EVENT_LOAD;
    const char *verb = site->agent == TS_AGENT_WGMMA ? "starts a wgmma that reads"
                       : !site->agent                ? ts_access_verb(site->kind)
                       : reads                       ? "starts a copy from"
                                                     : "starts a copy to";
    return ts_words(list, "%s %s", verb, ts_cell_words(list, party));
}
