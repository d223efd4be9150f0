// When the memory model is in use, and where it keeps its words.
#include <stdlib.h>

#include "ptx/read_only.h"
#include "sim/weak/promise.h"

enum { PAGE_WORDS = 64, PAGE_BYTES = PAGE_WORDS * WEAK_WORD_BYTES };

#define MOST_BYTES (256 * TS_MIB)
#define MOST_WORK (1U << 28)

typedef struct weak_page {
    uintptr_t number;
    weak_word words[PAGE_WORDS];
} weak_page;

// A random order draws from a generator of its own here, so that a seed's order of threads is the
// same with the model as without it.
void ts_weak_open(sim_machine *machine)
{
    static const uint8_t stalenesses[] = {0, 0, 1, 2, 2, 4};
    const ts_sim_options *options = machine->options;
    uint64_t random = ~machine->random;
    uint32_t staleness = options->order == TS_SIM_RANDOM && !options->is_forceable
                             ? stalenesses[ts_sim_draw(&random, TS_COUNT(stalenesses))]
                             : 0;
    if (!staleness && !machine->is_directed && options->order != TS_SIM_STALE &&
        !(options->order == TS_SIM_LATE && options->seed))
        return;
    weak_model *model = machine->weak = ts_alloc(1, sizeof *model);
    model->random = random;
    model->staleness = staleness;
    model->read_only = ts_arena_alloc(&model->clocks.arena, machine->module->site_count, 1);
}

void ts_weak_leave_out(const sim_machine *machine, const char *what)
{
    if (machine->options->scheduler.left_out)
        *machine->options->scheduler.left_out = what;
}

// To go on without the model is always sound: every access then has the newest value.
void ts_weak_review(sim_machine *machine)
{
    const weak_model *model = machine->weak;
    bool is_spent = model->has_lost_track || model->work + model->now > MOST_WORK ||
                    model->clocks.arena.bytes + model->pages.arena.bytes > MOST_BYTES;
    if (is_spent)
        ts_weak_leave_out(machine, "there are too many writes to keep track of");
    if (is_spent || (machine->options->scheduler.choose && !machine->is_directed))
        ts_weak_close(machine);
}

void ts_weak_close(sim_machine *machine)
{
    weak_model *model = machine->weak;
    ts_weak_break_promises(machine);
    ts_arena_free(&model->clocks.arena);
    free(model->clocks.scratch.items);
    ts_table_free(&model->pages);
    free(model);
    machine->weak = NULL;
}

weak_word *ts_weak_word(weak_model *model, const uint8_t *start, bool makes)
{
    uintptr_t number = (uintptr_t)start / PAGE_BYTES;
    weak_page **cached = &model->cached_pages[number % WEAK_CACHED_PAGES], *page = *cached;
    if (!page || page->number != number)
        page = makes ? ts_table_entry(&model->pages, &number, sizeof number, sizeof *page)
                     : ts_table_find(&model->pages, &number, sizeof number);
    if (!page)
        return NULL;
    *cached = page;
    return &page->words[(uintptr_t)start / WEAK_WORD_BYTES % PAGE_WORDS];
}

void ts_weak_forget(sim_machine *machine, const uint8_t *cell, size_t size)
{
    WEAK_EACH_PIECE (piece, cell, size) {
        weak_word *word = ts_weak_word(machine->weak, piece.start, false);
        if (word)
            *word = (weak_word){word->writes, .capacity = word->capacity};
    }
}

// A block takes over the memory of one that has ended.
void ts_weak_begin_block(sim_machine *machine, sim_block *block)
{
    size_t size =
        sizeof(weak_block) + (size_t)machine->warp_count * TS_WARP_SIZE * sizeof(weak_thread);
    if (block->weak)
        ts_weak_forget(machine, block->shared, machine->launch->shared_size);
    block->weak = block->weak ? memset(block->weak, 0, size)
                              : ts_arena_alloc(&machine->weak->clocks.arena, 1, size);
}

ts_scope ts_weak_distance(const sim_machine *machine, uint32_t block, uint32_t other)
{
    if (block == other)
        return TS_SCOPE_BLOCK;
    return machine->cluster_size > 1 && ts_cluster_member(machine->launch, block, 0) ==
                                            ts_cluster_member(machine->launch, other, 0)
               ? TS_SCOPE_CLUSTER
               : TS_SCOPE_GPU;
}

weak_access ts_weak_access(sim_machine *machine, const sim_block *block, uint32_t thread,
                           uint32_t site, uint8_t *cell)
{
    weak_model *model = machine->weak;
    const ts_site *at = &machine->module->sites[site];
    if (!model->read_only[site])
        model->read_only[site] =
            1 + (at->kind == TS_EVENT_LOAD && ts_is_read_only_load(machine->module, at));
    return (weak_access){.machine = machine,
                         .thread = &block->weak->threads[thread],
                         .moment = {block->index, thread, model->now},
                         .origin = site,
                         .kind = at->kind,
                         .order = at->memory_order,
                         .scope = at->scope,
                         .is_read_only = model->read_only[site] - 1,
                         .is_reduction = at->kind == TS_EVENT_ATOMIC && !at->value,
                         .cell = cell,
                         .size = at->width};
}
