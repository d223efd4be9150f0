// The GPU's filter never clears what the checker would not, on seeded kernels. Its rule for cells
// is run here on the simulator's events; where there is a GPU, so is the whole filter, on that.
// TILESTEP_RANDOM_KERNELS=COUNT[,FIRST] tries others.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/check.h"
#include "event/filter_cell.h"
#include "session/session.h"
#include "sim/sim.h"
#include "testing.h"

enum {
    KERNELS = 600,
    BLOCKS = 3,
    THREADS = 96,
    WINDOW = 2048,
    BYTES = BLOCKS * WINDOW,
    LINES = 64
};

typedef struct generator {
    unsigned seed;
    ts_buffer text;
} generator;

#define EMIT(...) ts_buffer_printf(&make->text, __VA_ARGS__)
#define PICK(...) ((const int[]){__VA_ARGS__}[below(make, TS_COUNT(((int[]){__VA_ARGS__})))])

static unsigned below(generator *make, unsigned limit)
{
    make->seed = make->seed * 1103515245U + 12345U;
    return (make->seed >> 16) % limit;
}

// Mostly a thread's own 16 bytes of its block's window, so that many kernels are right.
static void emit_address(generator *make, bool is_shared, unsigned size_bits)
{
    EMIT("xor.b32 %%x, %%t, %d; ", PICK(0, 0, 0, 0, 0, 0, 1, 17, 32));
    EMIT("shr.u32 %%x, %%x, %d; ", PICK(0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 7));
    EMIT("shl.b32 %%x, %%x, %d; ", PICK(4, 4, 4, 4, 4, 4, 4, (int)size_bits));
    if (!is_shared)
        EMIT("mad.lo.u32 %%x, %%b, %d, %%x; ", PICK(0, WINDOW, WINDOW, WINDOW, WINDOW, WINDOW));
    EMIT("cvt.u64.u32 %%a, %%x; add.u64 %%a, %%a, %s; ", is_shared ? "%s" : "%g");
    EMIT("add.u64 %%a, %%a, %u; ", below(make, 16 >> size_bits) << size_bits);
}

static void emit_guard(generator *make)
{
    EMIT("setp.lt.u32 %%p, %%t, %d; ", PICK(THREADS, THREADS, THREADS, 1, 20, 32, 70));
    if (!below(make, 4))
        EMIT("setp.eq.and.u32 %%p, %%b, %u, %%p; ", below(make, BLOCKS));
    EMIT("@%%p ");
}

static void emit_access(generator *make)
{
    static const char *const types[] = {"u8", "u16", "u32", "v2.u32", "v4.u32"};
    static const char *const values[] = {"%v", "%v", "%v", "{%v, %v}", "{%v, %v, %v, %v}"};
    static const char *const results[] = {"%y", "%y", "%y", "{%x, %y}", "{%x, %y, %z, %w}"};
    static const char *const atomics[] = {"add.u32 [%a], 1", "add.f32 [%a], 1.0",
                                          "max.u64 [%a], 1"};
    unsigned kind = below(make, 8), atomic = (unsigned)PICK(0, 0, 0, 1, 2);
    unsigned form = kind ? (unsigned)PICK(0, 1, 2, 2, 2, 3, 4) : 2 + atomic / 2;
    bool is_shared = below(make, 2);
    const char *space = is_shared ? "shared" : "global";
    emit_address(make, is_shared, form);
    emit_guard(make);
    if (!kind)
        EMIT("red.%s.%s.%s;\n", below(make, 4) ? "gpu" : "cta", space, atomics[atomic]);
    else if (kind < 4)
        EMIT("st.%s.%s [%%a], %s;\n", space, types[form], values[form]);
    else
        EMIT("ld.%s%s.%s %s, [%%a];\n", space, is_shared || below(make, 8) ? "" : ".nc",
             types[form], results[form]);
}

static void emit_copy(generator *make)
{
    unsigned size_bits = (unsigned)PICK(2, 3, 4);
    emit_address(make, false, size_bits);
    EMIT("mov.u64 %%from, %%a; ");
    emit_address(make, true, size_bits);
    emit_guard(make);
    EMIT("cp.async.ca.shared.global [%%a], [%%from], %u; cp.async.commit_group;\n",
         1U << size_bits);
    if (below(make, 4))
        EMIT("cp.async.wait_group %d;\n", PICK(0, 0, 0, 1));
}

static void emit_rarity(generator *make)
{
    static const char *const rarities[] = {
        "membar.gl;",
        "setp.eq.u32 %p, %t, 40; @%p ret;",
        "setp.lt.u32 %p, %t, 32; @%p barrier.sync 0;",
        "shfl.sync.down.b32 %y, %v, 1, 31, -1;",
        "setp.eq.u32 %p, %t, 5; @%p ld.shared.u32 %y, [tile+2048];",
        "setp.eq.u32 %p, %t, 5; add.u64 %a, %g, 2; @%p ld.global.u32 %y, [%a];",
        "and.b32 %x, %t, 16; shl.b32 %x, 65535, %x; bar.warp.sync %x;"};
    EMIT("%s\n", rarities[below(make, TS_COUNT(rarities))]);
}

static ts_module *random_module(unsigned seed)
{
    generator own = {seed * 2654435761U}, *make = &own;
    EMIT(".version 7.0\n.target sm_80\n.address_size 64\n"
         ".visible .entry random(.param .u64 data)\n{\n.shared .align 16 .b8 tile[%d];\n"
         ".reg .pred %%p; .reg .u32 %%t, %%b, %%i, %%v, %%x, %%y, %%z, %%w;\n"
         ".reg .u64 %%a, %%s, %%g, %%from; ld.param.u64 %%g, [data]; mov.u64 %%s, tile;\n"
         "mov.u32 %%t, %%tid.x; mov.u32 %%b, %%ctaid.x; mov.u32 %%i, 0;\n"
         "mad.lo.u32 %%v, %%b, %d, %%t; mul.lo.u32 %%v, %%v, 0x01010101;\n",
         WINDOW, THREADS);
    if (below(make, 8))
        EMIT("mul.wide.u32 %%a, %%t, 16; add.u64 %%a, %%a, %%s; "
             "st.shared.v4.u32 [%%a], {%%v, %%v, %%v, %%v}; barrier.sync 0;\n");
    EMIT("again:\n");
    for (unsigned count = 2 + below(make, 10); count; count--) {
        unsigned choice = below(make, 30);
        if (choice < 14)
            emit_access(make);
        else if (choice < 17)
            emit_copy(make);
        else if (choice < 29)
            EMIT(choice < 24 ? "barrier.sync 0;\n" : "bar.warp.sync -1;\n");
        else
            emit_rarity(make);
    }
    EMIT("add.u32 %%i, %%i, 1; setp.lt.u32 %%p, %%i, %d; @%%p bra again;\nret;\n}\n",
         PICK(1, 1, 2, 3));
    ts_error error = {0};
    ts_module *module = ts_module_read(
        &(ts_module_input){.ptx = own.text.data, .ptx_size = own.text.size, .toolkit = ""}, &error);
    assert_succeeded(module, &error);
    free(own.text.data);
    return module;
}

// The filter's rule, a byte to a cell.
typedef struct model {
    const ts_launch *launch;
    ts_cell global[BYTES], shared[BLOCKS][WINDOW];
    struct model_thread {
        ts_toucher who;
        uint32_t group;
        TS_VECTOR(struct pending {
            ts_cell *cell;
            uint32_t group;
        }) copies;
    } threads[BLOCKS][THREADS];
    ts_doubt worst;
} model;

static void touch(model *kept, ts_cell *cell, const struct model_thread *thread, uint32_t flags)
{
    kept->worst = TS_MAX(kept->worst, ts_touch_cell(cell, thread->who, flags));
}

static uint32_t touch_flags(const ts_module *module, const ts_site *site)
{
    bool is_shared = site->space == TS_SPACE_SHARED;
    uint32_t flags = is_shared ? TS_TOUCH_IN_SHARED : 0;
    if (site->kind == TS_EVENT_STORE)
        return flags | TS_TOUCH_EXCLUSIVE | TS_TOUCH_OVERWRITES |
               (site->agent ? TS_TOUCH_TAKES_OFF : 0);
    if (site->kind == TS_EVENT_LOAD)
        return flags | TS_TOUCH_READ |
               (site->agent || ts_has_modifier(&module->instructions[site->instruction], "nc")
                    ? TS_TOUCH_ANY_TIME
                    : 0);
    if (site->scope < TS_SCOPE_GPU && !is_shared)
        return TS_TOUCH_EXCLUSIVE;
    return flags |
           ((site->scalar == TS_F32 ? TS_TOUCH_SUM_4 : TS_TOUCH_ATOMIC_4) + (site->width == 8));
}

static void land(model *kept, struct model_thread *thread, uint32_t groups_left)
{
    size_t left = 0;
    for (size_t i = 0; i < thread->copies.count; i++) {
        struct pending copy = thread->copies.items[i];
        if (thread->group - copy.group > groups_left)
            touch(kept, copy.cell, thread,
                  TS_TOUCH_EXCLUSIVE | TS_TOUCH_OVERWRITES | TS_TOUCH_LANDS | TS_TOUCH_IN_SHARED);
        else
            thread->copies.items[left++] = copy;
    }
    thread->copies.count = left;
}

static void model_lane(model *kept, const ts_event *event, const ts_site *site, uint32_t lane)
{
    uint32_t number = event->warp * TS_WARP_SIZE + lane;
    struct model_thread *thread = &kept->threads[event->block][number];
    thread->who.block = event->block;
    thread->who.thread = number;
    thread->who.epoch += event->kind == TS_EVENT_ARRIVE;
    thread->who.warp_epoch += event->kind == TS_EVENT_WARP && !strcmp(site->operation, "sync") &&
                              site->members->kind == TS_OPERAND_INTEGER;
    thread->group += site->sync == TS_SYNC_COMMIT_GROUP;
    if (site->sync == TS_SYNC_WAIT_GROUP)
        land(kept, thread, site->groups_left);
    for (uint32_t i = 0; ACCESS_KINDS >> event->kind & 1 && i < site->width; i++) {
        ts_cell *cell =
            (site->space == TS_SPACE_SHARED ? kept->shared[event->block] : kept->global) +
            ts_lane_offset(&event->offsets, lane) + i;
        touch(kept, cell, thread, touch_flags(kept->launch->module, site));
        if (site->copy_role == TS_COPY_WRITE)
            TS_PUSH(thread->copies, (struct pending){cell, thread->group});
    }
}

static void model_launch(void *context, const ts_launch *launch)
{
    ((model *)context)->launch = launch;
}

static void model_event(void *context, const ts_event *event)
{
    model *kept = context;
    TS_EACH_LANE (lane, event->mask)
        model_lane(kept, event, &kept->launch->module->sites[event->site], lane);
}

static void run(ts_backend *backend, ts_filter_choice filter, const ts_module *module,
                const ts_sink *sink, uint8_t *memory)
{
    ts_error error = {0};
    ts_session *session = ts_session_open(
        backend, &(ts_session_options){.detail = TS_DETAIL_CHECK, .filter = filter}, sink);
    uint64_t data;
    memset(memory, 1, BYTES);
    assert_succeeded(ts_session_load(session, module, &error) == 0 &&
                         ts_session_allocate(session, BYTES, "data", 0, &data, &error) &&
                         ts_session_write(session, data, memory, BYTES, &error),
                     &error);
    ts_status status =
        ts_session_launch(session, &(ts_launch_request){.grid = {BLOCKS, 1, 1},
                                                        .block = {THREADS, 1, 1},
                                                        .parameters = (const uint8_t *)&data,
                                                        .traced_count = TS_NONE});
    assert_string_equal(status.message, "");
    assert_succeeded(ts_session_read(session, data, memory, BYTES, &error) &&
                         ts_session_free(session, data, &error),
                     &error);
    ts_session_close(session);
    backend->close(backend);
}

typedef struct verdict {
    uint32_t kinds, kinds_by_line[LINES];
    ts_cost costs[LINES];
    uint64_t events;
    uint8_t memory[BYTES];
} verdict;

static bool note_finding(void *context, const ts_finding *finding)
{
    verdict *found = context;
    found->kinds |= 1U << finding->kind;
    for (uint32_t i = 0; i < finding->location_count; i++)
        found->kinds_by_line[finding->locations[i].line] |= 1U << finding->kind;
    return false;
}

static void check(ts_backend *backend, ts_filter_choice filter, const ts_module *module,
                  verdict *found)
{
    *found = (verdict){0};
    ts_checker *checker = ts_checker_open();
    ts_sink sink = ts_checker_sink(checker);
    run(backend, filter, module, &sink, found->memory);
    ts_checker_accept(checker, note_finding, found);
    const ts_report *report = ts_checker_report(checker);
    assert_string_equal(report->shortfall, "");
    for (size_t i = 0; i < report->cost_count; i++)
        found->costs[report->costs[i].place.line] = report->costs[i].cost;
    found->events = report->event_count;
    ts_checker_close(checker);
}

#define FOUND(name) (1U << TS_FINDING_##name)
#define COST_NOTES (FOUND(BANK_CONFLICT) | FOUND(UNCOALESCED))

static unsigned seeds(unsigned *count)
{
    char *given = getenv("TILESTEP_RANDOM_KERNELS");
    *count = given ? (unsigned)strtoul(given, &given, 10) : *count;
    return given && *given ? (unsigned)strtoul(given + 1, NULL, 10) : 0;
}

static void the_rule_misses_nothing(void **state)
{
    (void)state;
    const uint32_t of_cells = FOUND(DATA_RACE) | FOUND(BENIGN_RACE) | FOUND(UNINITIALIZED_READ);
    unsigned count = KERNELS, first = seeds(&count), right = 0, cleared = 0;
    for (unsigned seed = first; seed < first + count; seed++) {
        ts_module *module = random_module(seed);
        ts_sim_options order = {.order = seed % 3, .seed = seed};
        verdict found;
        check(ts_sim_open(&order), TS_FILTER_NEVER, module, &found);
        model *kept = ts_alloc(1, sizeof *kept);
        run(ts_sim_open(&order), TS_FILTER_NEVER, module,
            &(ts_sink){kept, .launch_begin = model_launch, .event = model_event}, found.memory);
        // The rule counts on threads that keep together, which the filter sees to by other means.
        bool keeps_together = !(found.kinds & (FOUND(BARRIER_DIVERGENCE) | FOUND(WARP_SYNC)));
        ts_doubt least = found.kinds & of_cells                     ? TS_DOUBT_BLOCK
                         : found.kinds & FOUND(ORDER_DEPENDENT_SUM) ? TS_DOUBT_SUM
                                                                    : TS_DOUBT_NONE;
        if (keeps_together && kept->worst < least)
            fail_msg("seed %u is cleared of findings %#x:\n%s", seed, found.kinds,
                     module->input.ptx);
        right += !least;
        cleared += !kept->worst;
        for (unsigned i = 0; i < BLOCKS * THREADS; i++)
            free(kept->threads[i / THREADS][i % THREADS].copies.items);
        free(kept);
        ts_module_free(module);
    }
    print_message("%u kernels, %u right, %u of them cleared\n", count, right, cleared);
    assert_true(count < KERNELS ||
                (right > count / 4 && right < count * 3 / 4 && cleared > right * 3 / 4));
}

// A GPU may keep a warp's lanes apart after one of them has run an atomic, which adds requests.
static bool has_split_a_warp(const verdict *filtered, const verdict *simulated)
{
    bool has_more = false;
    for (unsigned line = 0; line < LINES; line++) {
        const ts_cost *ours = &filtered->costs[line], *theirs = &simulated->costs[line];
        if (ours->lanes != theirs->lanes || ours->requests < theirs->requests)
            return false;
        has_more |= ours->requests > theirs->requests;
    }
    return has_more;
}

// Which of a faulty kernel's races show, and what it leaves in memory, depends on the order.
static const char *difference(const verdict *filtered, const verdict *simulated)
{
    if (!(simulated->kinds & ~COST_NOTES) != !(filtered->kinds & ~COST_NOTES))
        return "verdicts";
    if (simulated->kinds & ~COST_NOTES)
        return NULL;
    if (memcmp(filtered->memory, simulated->memory, BYTES) != 0)
        return "results";
    if (has_split_a_warp(filtered, simulated))
        return NULL;
    if (memcmp(filtered->kinds_by_line, simulated->kinds_by_line, sizeof filtered->kinds_by_line) !=
        0)
        return "notes";
    return memcmp(filtered->costs, simulated->costs, sizeof filtered->costs) ? "costs" : NULL;
}

static void the_gpu_finds_the_same(void **state)
{
    (void)state;
    unsigned count = KERNELS / 20, first = seeds(&count), cleared = 0, split = 0, different = 0;
    ts_error error = {0};
    for (unsigned seed = first; seed < first + count; seed++) {
        ts_backend *gpu = ts_gpu_open(&error);
        if (!gpu) {
            print_message("SKIPPED, with no GPU: %s\n", error.message);
            ts_error_clear(&error);
            skip();
        }
        ts_module *module = random_module(seed);
        verdict filtered, simulated;
        check(gpu, TS_FILTER_ALWAYS, module, &filtered);
        check(ts_sim_open(&(ts_sim_options){0}), TS_FILTER_NEVER, module, &simulated);
        cleared += !filtered.events;
        split += !(simulated.kinds & ~COST_NOTES) && has_split_a_warp(&filtered, &simulated);
        const char *differs = difference(&filtered, &simulated);
        if (differs)
            printf("seed %u: the %s differ, with findings %#x and %#x:\n%s", seed, differs,
                   filtered.kinds, simulated.kinds, module->input.ptx);
        different += differs != NULL;
        ts_module_free(module);
    }
    print_message("%u kernels on the GPU, %u cleared with no event, %u with a split warp\n", count,
                  cleared, split);
    assert_int_equal(different, 0);
    assert_true(cleared > count / 8 && split <= 1 + count / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_rule_misses_nothing),
                                       cmocka_unit_test(the_gpu_finds_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
