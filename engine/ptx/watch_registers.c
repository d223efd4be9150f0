// Finds the registers that some path reads before anything has written them. The compiler gives a
// variable with no value a register with no writer, and copies it about where paths meet.
#include <stdlib.h>
#include <string.h>

#include "ptx/watching.h"

enum { WORD_BITS = 64 };

typedef struct candidate {
    uint32_t reg;
    uint32_t slot; // TS_NONE unless it is read while it may be unwritten
} candidate;

// Registers that are copied to each other.
typedef struct family {
    uint32_t parent;
    uint32_t variable; // that has no initialiser, or TS_NONE
    bool has_unwritten;
    bool is_returned; // so a path with no `return` leaves it unwritten
    uint32_t group;   // 1 plus its number, once it has one
    uint32_t first_slot;
} family;

typedef struct search {
    ts_watcher *watcher;
    const ts_register_map *map;
    const ts_instruction *instructions; // the function's
    uint32_t count;
    family *families;  // per register
    uint32_t *numbers; // per register: its candidate, or TS_NONE
    TS_VECTOR(candidate) candidates;
    size_t words;      // of a set of candidates
    uint32_t *joins;   // per instruction: 1 plus the number of the set of those that jumps go to
    uint64_t *sets;    // the candidates that may be unwritten at each such place
    uint64_t *current; // and at the instruction in hand
    uint32_t at;       // that instruction
    bool has_grown;
} search;

static family *family_of(const search *search, uint32_t reg)
{
    family *families = search->families;
    while (families[reg].parent != reg)
        reg = families[reg].parent = families[families[reg].parent].parent;
    return &families[reg];
}

static uint32_t bare_variable(const search *search, uint32_t reg)
{
    TS_EACH_HOLDING (holding, search->watcher->reading, search->map, reg)
        if (!ts_has_initializer(search->watcher,
                                &search->map->module->variables[holding->variable]))
            return holding->variable;
    return TS_NONE;
}

static void find_candidates(search *search)
{
    const ts_register_map *map = search->map;
    uint32_t registers = map->function->register_count;
    for (uint32_t reg = 0; reg < registers; reg++)
        search->families[reg] = (family){.parent = reg, .variable = TS_NONE, .first_slot = TS_NONE};
    for (uint32_t i = 0; i < search->count; i++) {
        uint32_t copied = ts_copied_register(&search->instructions[i]);
        if (copied != TS_NONE)
            family_of(search, search->instructions[i].operands[0].index)->parent =
                family_of(search, copied)->parent;
    }
    for (uint32_t reg = 0; reg < registers; reg++) {
        family *own = family_of(search, reg);
        TS_EACH_READER (reader, map, reg)
            own->is_returned |= ts_returns_number(map, &map->module->instructions[*reader]);
        own->variable = TS_MIN(own->variable, bare_variable(search, reg));
        own->has_unwritten |=
            map->writer[reg] == TS_NONE && map->first_reader[reg] < map->first_reader[reg + 1];
    }
    for (uint32_t reg = 0; reg < registers; reg++) {
        const family *own = family_of(search, reg);
        bool is_candidate = own->variable != TS_NONE || own->has_unwritten || own->is_returned;
        search->numbers[reg] = is_candidate ? (uint32_t)search->candidates.count : TS_NONE;
        if (is_candidate)
            TS_PUSH(search->candidates, (candidate){reg, TS_NONE});
    }
}

static bool may_be_unwritten(const search *search, uint32_t reg)
{
    uint32_t number = reg == TS_NONE ? TS_NONE : search->numbers[reg];
    return number != TS_NONE && search->current[number / WORD_BITS] >> number % WORD_BITS & 1;
}

static void set_unwritten(search *search, uint32_t reg, bool is_unwritten)
{
    uint32_t number = search->numbers[reg];
    if (number == TS_NONE)
        return;
    uint64_t *word = &search->current[number / WORD_BITS], bit = 1ULL << number % WORD_BITS;
    *word = is_unwritten ? *word | bit : *word & ~bit;
}

static uint32_t *join_of(const search *search, const ts_operand *label)
{
    uint32_t index = label->index - search->map->function->first;
    return label->kind == TS_OPERAND_LABEL && index < search->count ? &search->joins[index] : NULL;
}

static uint32_t number_joins(search *search)
{
    uint32_t joins = 0, count;
    for (uint32_t i = 0; i < search->count; i++) {
        const ts_operand *labels = ts_jump_targets(&search->instructions[i], &count);
        for (uint32_t k = 0; k < count; k++) {
            uint32_t *join = join_of(search, &labels[k]);
            if (join && !*join)
                *join = ++joins;
        }
    }
    return joins;
}

static bool merge(const search *search, uint64_t *into, const uint64_t *from)
{
    uint64_t added = 0;
    for (size_t i = 0; i < search->words; i++) {
        added |= from[i] & ~into[i];
        into[i] |= from[i];
    }
    return added;
}

static void step(search *search, const ts_instruction *instruction)
{
    uint32_t count;
    bool copies_unwritten = may_be_unwritten(search, ts_copied_register(instruction));
    const ts_operand *written = ts_destinations(instruction, &count);
    for (uint32_t i = 0; i < count; i++)
        if (written[i].kind == TS_OPERAND_REGISTER)
            set_unwritten(search, written[i].index, copies_unwritten);
    const ts_operand *labels = ts_jump_targets(instruction, &count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t *join = join_of(search, &labels[i]);
        if (join && merge(search, search->sets + (*join - 1) * search->words, search->current))
            search->has_grown |= (uint32_t)(join - search->joins) <= search->at;
    }
    if (instruction->guard == TS_NONE && (count || ts_has_opcode(instruction, "ret")))
        memset(search->current, 0, search->words * sizeof(uint64_t));
}

// Goes through the function once, and shows `look` what may be unwritten before each instruction.
static void sweep(search *search, void (*look)(struct search *search))
{
    const ts_function *function = search->map->function;
    memset(search->current, 0xff, search->words * sizeof(uint64_t));
    for (uint32_t i = 0; i < function->parameter_count; i++)
        if (function->parameters[i].kind == TS_OPERAND_REGISTER)
            set_unwritten(search, function->parameters[i].index, false);
    search->has_grown = false;
    for (search->at = 0; search->at < search->count; search->at++) {
        uint32_t join = search->joins[search->at];
        if (join)
            merge(search, search->current, search->sets + (join - 1) * search->words);
        if (look)
            look(search);
        step(search, &search->instructions[search->at]);
    }
}

// With no variable to show for it, the value may be the compiler's own padding.
static ts_value_use suspect_use(const search *search, uint32_t reg)
{
    const ts_register_map *map = search->map;
    if (!may_be_unwritten(search, reg))
        return TS_USE_NONE;
    ts_value_use use = ts_use_by(map, map->function->first + search->at, reg);
    bool is_narrow = ts_scalar_size(map->function->registers[reg].scalar) < sizeof(uint32_t);
    if (family_of(search, reg)->variable != TS_NONE || family_of(search, reg)->is_returned)
        return use;
    return use == TS_USE_COMPUTED || (use == TS_USE_STORED && !is_narrow) ? use : TS_USE_NONE;
}

static void note_used_family(void *context, uint32_t reg)
{
    search *search = context;
    if (suspect_use(search, reg) && !family_of(search, reg)->group)
        family_of(search, reg)->group = ++search->watcher->reading->module->watched_groups;
}

static void find_used_families(search *search)
{
    ts_visit_sources(&search->instructions[search->at], note_used_family, search);
}

static void give_slot(void *context, uint32_t reg)
{
    search *search = context;
    ts_module *module = search->watcher->reading->module;
    if (!may_be_unwritten(search, reg) || !family_of(search, reg)->group)
        return;
    candidate *own = &search->candidates.items[search->numbers[reg]];
    if (own->slot == TS_NONE)
        own->slot = module->functions[search->instructions->function].watched_slots++;
    family_of(search, reg)->first_slot = TS_MIN(family_of(search, reg)->first_slot, own->slot);
}

static void give_slots(search *search)
{
    ts_visit_sources(&search->instructions[search->at], give_slot, search);
}

static uint32_t slot_of(const search *search, uint32_t reg)
{
    uint32_t number = search->numbers[reg];
    return number == TS_NONE ? TS_NONE : search->candidates.items[number].slot;
}

static void add_watch(search *search, uint32_t reg, ts_watch watch)
{
    const family *own = family_of(search, reg);
    uint32_t variable = bare_variable(search, reg);
    if (variable == TS_NONE)
        variable = own->variable;
    watch.instruction = search->map->function->first + search->at;
    watch.source_register = reg;
    watch.name = variable != TS_NONE ? search->map->module->variables[variable].name
                 : own->is_returned  ? "its function's result"
                                     : NULL;
    watch.slot = slot_of(search, reg);
    watch.group_slot = own->first_slot;
    watch.group = own->group - 1;
    TS_PUSH(search->watcher->reading->watches, watch);
}

static void watch_use(void *context, uint32_t reg)
{
    ts_value_use use = suspect_use(context, reg);
    if (use)
        add_watch(context, reg, (ts_watch){.kind = TS_WATCH_USE, .use = use});
}

// Whether a register brings the variable's value from the last trip of a loop, and nothing else's.
static bool carries_only(const search *search, uint32_t reg, ts_redeclaration declared)
{
    const ts_register_map *map = search->map;
    const ts_instruction *copy = ts_only_writer(map, reg);
    if (!copy || map->writer[reg] >= declared.instruction || ts_copied_register(copy) == TS_NONE)
        return false;
    uint32_t holder = map->first_holding[reg] == TS_NONE ? ts_copied_register(copy) : reg;
    TS_EACH_HOLDING (holding, search->watcher->reading, map, holder)
        if (holding->variable != declared.variable)
            return false;
    return map->first_holding[holder] != TS_NONE;
}

static void watch_redeclarations(search *search)
{
    const ts_redeclaration *all = search->watcher->redeclarations.items;
    size_t count = search->watcher->redeclarations.count;
    uint32_t at = search->map->function->first + search->at;
    for (size_t next = TS_LOWER_BOUND(i, count, all[i].instruction < at);
         next < count && all[next].instruction == at &&
         ts_spend(search->watcher->reading->module, search->candidates.count);
         next++) {
        for (size_t i = 0; i < search->candidates.count; i++) {
            const candidate *each = &search->candidates.items[i];
            if (each->slot != TS_NONE && may_be_unwritten(search, each->reg) &&
                carries_only(search, each->reg, all[next]))
                add_watch(search, each->reg, (ts_watch){.kind = TS_WATCH_UNSET});
        }
    }
}

static void add_watches(search *search)
{
    const ts_instruction *instruction = &search->instructions[search->at];
    watch_redeclarations(search);
    ts_visit_sources(instruction, watch_use, search);
    uint32_t count, copied = ts_copied_register(instruction);
    const ts_operand *written = ts_destinations(instruction, &count);
    for (uint32_t i = 0; i < count; i++)
        if (written[i].kind == TS_OPERAND_REGISTER && slot_of(search, written[i].index) != TS_NONE)
            add_watch(search, written[i].index,
                      (ts_watch){.kind = TS_WATCH_SET,
                                 .copied_slot = may_be_unwritten(search, copied)
                                                    ? slot_of(search, copied)
                                                    : TS_NONE});
}

static void search_function(search *search)
{
    ts_module *module = search->watcher->reading->module;
    search->words = search->candidates.count / WORD_BITS + 1;
    size_t set_words = number_joins(search) * search->words;
    if (!ts_spend(module, set_words * sizeof(uint64_t)))
        return;
    search->sets = ts_alloc(set_words, sizeof(uint64_t));
    search->current = ts_alloc(search->words, sizeof(uint64_t));
    do
        sweep(search, NULL);
    while (search->has_grown && ts_spend(module, search->count + set_words));
    sweep(search, find_used_families);
    sweep(search, give_slots);
    sweep(search, add_watches);
}

void ts_watch_registers(ts_watcher *watcher)
{
    const ts_function *function = watcher->map.function;
    search search = {.watcher = watcher,
                     .map = &watcher->map,
                     .instructions = watcher->map.module->instructions + function->first,
                     .count = function->end - function->first,
                     .families = ts_alloc(function->register_count, sizeof(family)),
                     .numbers = ts_alloc(function->register_count, sizeof(uint32_t)),
                     .joins = ts_alloc(function->end - function->first, sizeof(uint32_t))};
    find_candidates(&search);
    if (search.candidates.count)
        search_function(&search);
    free(search.families);
    free(search.numbers);
    free(search.candidates.items);
    free(search.joins);
    free(search.sets);
    free(search.current);
}
