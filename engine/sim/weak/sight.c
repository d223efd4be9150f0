// Tells a scheduler which values a thread may see, and why.
#include "sim/weak/model.h"

// The thread's access as a plain load of `size` bytes, unless it has a site.
static bool access_for(sim_machine *machine, const ts_sim_question *question, weak_access *access)
{
    sim_block *block = NULL;
    for (size_t i = 0; i < machine->resident.count; i++)
        if (machine->resident.items[i]->index == question->block)
            block = machine->resident.items[i];
    const uint32_t index = ts_region_at(machine->launch, question->address);
    if (!machine->weak || !block || index == TS_NONE ||
        question->thread >= ts_volume(machine->launch->block))
        return false;
    const ts_region *region = &machine->launch->regions[index];
    const uint64_t offset = question->address - region->address;
    uint8_t *bytes = region->space == TS_SPACE_SHARED ? block->shared + region->shared_offset
                                                      : machine->region_bytes[index];
    if (!bytes)
        return false;
    *access = question->site != TS_NONE
                  ? ts_weak_access(machine, block, question->thread, question->site, bytes + offset)
                  : (weak_access){machine,
                                  &block->weak->threads[question->thread],
                                  {block->index, question->thread},
                                  .kind = TS_EVENT_LOAD,
                                  .cell = bytes + offset,
                                  .size = question->size};
    return access->size && access->size <= region->size - offset &&
           question->address % access->size == 0;
}

static bool access_of(const ts_sim_candidate *candidate, unsigned lane, weak_access *access)
{
    const ts_site *site = &candidate->machine->module->sites[candidate->site];
    const ts_sim_question question = {candidate->block, candidate->warp * TS_WARP_SIZE + lane,
                                      candidate->site, candidate->addresses[lane]};
    return ACCESS_KINDS >> site->kind & 1 && !site->agent &&
           access_for(candidate->machine, &question, access);
}

bool ts_sim_holds_value(const ts_sim_candidate *candidate, unsigned lane)
{
    const ts_site *site = &candidate->machine->module->sites[candidate->site];
    weak_access access;
    return ts_sim_is_scalar(site) && access_of(candidate, lane, &access) &&
           !memcmp(access.cell, &candidate->values[lane], access.size);
}

uint32_t ts_sim_next_time(const ts_sim_candidate *any)
{
    return any->machine->weak ? any->machine->weak->now + 1 : 0;
}

bool ts_sim_is_ordered_after(const ts_sim_candidate *candidate, unsigned lane, uint32_t block,
                             uint32_t thread, uint32_t time)
{
    weak_access access;
    return access_of(candidate, lane, &access) &&
           ts_weak_has_seen(&access, (weak_moment){block, thread, time});
}

uint32_t ts_sim_lags(const ts_sim_candidate *candidate, unsigned lane)
{
    sim_machine *machine = candidate->machine;
    const ts_site *site = &machine->module->sites[candidate->site];
    weak_access access;
    if (!access_of(candidate, lane, &access) ||
        (site->kind == TS_EVENT_STORE && access.order == TS_MEMORY_PLAIN &&
         ts_sim_holds_value(candidate, lane)))
        return 1;
    uint32_t lags = ts_weak_lags(&access);
    if (lags > 1 && site->width > ts_scalar_size(site->scalar))
        ts_weak_leave_out(machine, "the elements of a vector may be stale apart from each other");
    return lags;
}

static const weak_release *release_of(const weak_release *list, const weak_write *write)
{
    while (list && !ts_weak_clock_has(list->clock, write->moment))
        list = list->next;
    return list;
}

static const weak_release *fence_after(const sim_machine *machine, const weak_write *write)
{
    const size_t running = machine->resident.count;
    for (size_t i = 0; i < running + machine->spare.count; i++) {
        const sim_block *block =
            i < running ? machine->resident.items[i] : machine->spare.items[i - running];
        if (block->index == write->moment.block)
            return release_of(block->weak->threads[write->moment.thread].fences, write);
    }
    return NULL;
}

// Looks for the link that is missing in the chain from the newest write to the thread.
static void explain(const weak_access *access, const weak_write *newest, ts_sim_sight *sight)
{
    const weak_links *reads = &access->thread->reads;
    const weak_release *release = fence_after(access->machine, newest);
    const weak_link *read = NULL;
    for (uint32_t i = reads->count; i-- > 0 && !read;)
        if (release_of(reads->items[i].releases, newest))
            release = release_of((read = &reads->items[i])->releases, newest);
    if (access->is_read_only)
        sight->gap = TS_SIM_READ_ONLY_PATH;
    else if (!release)
        sight->gap = TS_SIM_NO_RELEASE;
    else if (!ts_weak_reaches(access, release, TS_SCOPE_SYSTEM))
        sight->gap = TS_SIM_NARROW_RELEASE;
    else
        sight->gap = read ? TS_SIM_NO_ACQUIRE : TS_SIM_NO_FLAG_READ;
    sight->gap_origin = sight->gap == TS_SIM_NO_ACQUIRE ? read->origin
                        : release                       ? release->origin
                                                        : newest->origin;
}

bool ts_sim_look(const ts_sim_candidate *any, const ts_sim_question *question, ts_sim_sight *sight)
{
    weak_access access;
    *sight = (ts_sim_sight){0};
    if (!access_for(any->machine, question, &access))
        return false;
    TS_EACH_LANE (lag, ts_weak_lags(&access)) {
        ts_sim_version *version = &sight->versions[sight->count++];
        *version = (ts_sim_version){lag, .block = TS_NONE};
        memcpy(version->value, access.cell, access.size);
        WEAK_EACH_PIECE (piece, access.cell, access.size) {
            weak_word *word = ts_weak_history(access.machine->weak, piece);
            if (!word)
                continue;
            const weak_write *source = ts_weak_source(&access, word, piece, lag);
            weak_take_value(source, word, piece, version->value);
            if (version->block == TS_NONE) {
                version->block = source->moment.block;
                version->thread = source->moment.thread;
                version->origin = source->origin;
            }
            if (sight->count == 2 && source != word->writes)
                explain(&access, word->writes, sight);
        }
    }
    return true;
}
