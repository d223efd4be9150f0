// The race detector agrees with the plain one, pair of lines by pair of lines, on seeded kernels.
#include <stdio.h>
#include <stdlib.h>

#include "check/check.h"
#include "plain_races.h"
#include "session/session.h"
#include "sim/sim.h"
#include "testing.h"

enum { KERNELS = 400, BLOCKS = 3, THREADS = 80, MEMORY_BYTES = 4096, FLAG_BYTES = 16, LINES = 32 };

typedef struct generator {
    unsigned seed;
    bool has_chains;
    bool is_sparse; // few threads touch few cells, so that one chain can decide a pair of lines
    uint32_t hand_overs; // a bit for each such line
    ts_buffer text;
} generator;

typedef struct both_detectors {
    ts_sink fast;
    plain_races *plain;
} both_detectors;

#define EMIT(...) ts_buffer_printf(&make->text, __VA_ARGS__)
#define PICK(make, ...) ((const int[]){__VA_ARGS__}[below(make, TS_COUNT(((int[]){__VA_ARGS__})))])

static unsigned below(generator *make, unsigned limit)
{
    make->seed = make->seed * 1103515245U + 12345U;
    return (make->seed >> 16) % limit;
}

// Sets %p to choose some threads.
static void emit_guard(generator *make)
{
    if (make->is_sparse) {
        EMIT("setp.eq.u32 %%p, %%t, %d; ", PICK(make, 0, 0, 0, 1, 32));
        EMIT("setp.eq.and.u32 %%p, %%b, %u, %%p; ", below(make, BLOCKS));
        return;
    }
    EMIT("rem.u32 %%x, %%t, %d; ", PICK(make, 1, 2, 16, 32, 33, 64, 96, 96));
    EMIT("setp.le.u32 %%p, %%x, %d; ", PICK(make, 0, 0, 1, 3, 20));
    if (below(make, 2))
        EMIT("setp.eq.and.u32 %%p, %%b, %u, %%p; ", below(make, BLOCKS));
}

// Every byte that a thread stores is its own number, so no two threads store the same value.
static void emit_access(generator *make)
{
    static const char *const types[] = {"u8", "u16", "u32", "v2.u32", "v4.u32"};
    static const char *const values[] = {"%v", "%v", "%v", "{%v, %v}", "{%v, %v, %v, %v}"};
    static const char *const results[] = {"%y", "%y", "%y", "{%x, %y}", "{%x, %y, %z, %w}"};
    unsigned kind = below(make, 7);
    int form = kind == 0 ? 2 : PICK(make, 0, 1, 2, 2, 2, 3, 4);
    bool is_shared = below(make, 2);
    emit_guard(make);
    EMIT("xor.b32 %%x, %%t, %d; ", PICK(make, 0, 0, 0, 1, 16, 32, 37));
    EMIT("mul.lo.u32 %%x, %%x, %d; ", PICK(make, 0, 1, 1, 1, 1, 2, 33));
    EMIT("mad.lo.u32 %%x, %%b, %d, %%x; ", PICK(make, 0, 96, 96));
    EMIT("mad.lo.u32 %%x, %%i, %d, %%x; ", PICK(make, 0, 0, 1, 32));
    EMIT("shl.b32 %%x, %%x, %d; and.b32 %%x, %%x, %d; ", form,
         make->is_sparse ? 0 : PICK(make, 63, 4095, 4095));
    EMIT("cvt.u64.u32 %%a, %%x; add.u64 %%a, %%a, %s; @%%p ", is_shared ? "%s" : "%g");
    const char *space = is_shared ? "shared" : "global";
    if (kind == 0)
        EMIT("red.%s.%s.add.u32 [%%a], 1;\n", below(make, 2) ? "cta" : "gpu", space);
    else if (kind < 4)
        EMIT("st.%s.%s [%%a], %s;\n", space, types[form], values[form]);
    else
        EMIT("ld.%s.%s %s, [%%a];\n", space, types[form], results[form]);
}

static void emit_hand_over(generator *make)
{
    static const char *const fences[] = {"", "membar.cta; ", "membar.gl; ", "membar.gl; "};
    uint32_t line = 1;
    for (size_t i = 0; i < make->text.size; i++)
        line += make->text.data[i] == '\n';
    make->hand_overs |= 1U << line;
    EMIT("%s", fences[below(make, TS_COUNT(fences))]);
    if (make->is_sparse)
        EMIT("setp.le.u32 %%p, %%t, %d; ", PICK(make, 0, 1, 32));
    else
        emit_guard(make);
    EMIT("@%%p atom.%s.global.add.u32 ", below(make, 5) ? "gpu" : "cta");
    EMIT("%%y, [%%f+%d], 1; ", PICK(make, 0, 0, 4));
    EMIT("%s\n", fences[below(make, TS_COUNT(fences))]);
}

static void emit_statement(generator *make)
{
    unsigned choice = below(make, make->has_chains ? 16 : 12);
    if (choice < 7)
        emit_access(make);
    else if (choice < 9)
        EMIT("bar.sync 0;\n");
    else if (choice < 11) // whole warps, of which the last has 16 lanes
        EMIT("setp.lt.u32 %%p, %%t, 64; selp.u32 %%x, -1, 65535, %%p; bar.warp.sync %%x;\n");
    else if (choice == 11) // half warps
        EMIT("and.b32 %%x, %%t, 16; shl.b32 %%x, 65535, %%x; bar.warp.sync %%x;\n");
    else if (choice == 12)
        EMIT("setp.lt.u32 %%p, %%t, 64; @%%p bar.sync 1, 64;\n");
    else
        emit_hand_over(make);
}

static void emit_kernel(generator *make)
{
    EMIT(".version 7.0\n.target sm_80\n.address_size 64\n"
         ".visible .entry random(.param .u64 data, .param .u64 flags)\n{\n"
         ".shared .align 16 .b8 tile[%d];\n"
         ".reg .pred %%p; .reg .u32 %%t, %%b, %%i, %%v, %%x, %%y, %%z, %%w;\n"
         ".reg .u64 %%a, %%s, %%g, %%f;\n"
         "ld.param.u64 %%g, [data]; ld.param.u64 %%f, [flags]; mov.u64 %%s, tile;\n"
         "mov.u32 %%t, %%tid.x; mov.u32 %%b, %%ctaid.x; mov.u32 %%i, 0;\n"
         "mad.lo.u32 %%v, %%b, %d, %%t; mul.lo.u32 %%v, %%v, 0x01010101;\n"
         "again:\n",
         MEMORY_BYTES, THREADS);
    for (unsigned count = 4 + below(make, 14); count; count--)
        emit_statement(make);
    EMIT("add.u32 %%i, %%i, 1; setp.lt.u32 %%p, %%i, %d; @%%p bra again;\nret;\n}\n",
         PICK(make, 1, 1, 2, 3));
}

static void on_launch_begin(void *context, const ts_launch *launch)
{
    both_detectors *both = context;
    both->fast.launch_begin(both->fast.context, launch);
    both->plain = plain_races_open(launch);
}

static void on_event(void *context, const ts_event *event)
{
    both_detectors *both = context;
    both->fast.event(both->fast.context, event);
    plain_races_take(both->plain, event);
}

static void on_launch_end(void *context, const ts_status *status)
{
    both_detectors *both = context;
    assert_string_equal(status->message, "");
    both->fast.launch_end(both->fast.context, status);
}

static void simulate(const ts_module *module, unsigned seed, both_detectors *both)
{
    ts_error error = {0};
    ts_backend *simulator = ts_sim_open(&(ts_sim_options){.order = seed % 3, .seed = seed});
    ts_sink sink = {both, .launch_begin = on_launch_begin, .event = on_event,
                    .launch_end = on_launch_end};
    ts_session *session =
        ts_session_open(simulator, &(ts_session_options){.detail = TS_DETAIL_CHECK}, &sink);
    uint64_t buffers[2];
    assert_succeeded(ts_session_load(session, module, &error) == 0 &&
                         ts_session_allocate(session, MEMORY_BYTES, "data", 0, buffers, &error) &&
                         ts_session_allocate(session, FLAG_BYTES, "flags", 0, buffers + 1, &error),
                     &error);
    ts_session_launch(session, &(ts_launch_request){.grid = {BLOCKS, 1, 1},
                                                    .block = {THREADS, 1, 1},
                                                    .parameters = (const uint8_t *)buffers,
                                                    .traced_count = TS_NONE});
    ts_session_close(session);
    simulator->close(simulator);
}

// Sees each pair of lines before those of one cause become one finding.
static bool note_verdict(void *context, const ts_finding *found)
{
    plain_verdict(*verdicts)[LINES] = context;
    if (found->kind != TS_FINDING_DATA_RACE && found->kind != TS_FINDING_BENIGN_RACE)
        return false;
    uint32_t a = found->parties[0].place.line, b = found->parties[1].place.line;
    plain_verdict *verdict = &verdicts[TS_MIN(a, b)][TS_MAX(a, b)];
    if (*verdict != PLAIN_RACE)
        *verdict = found->kind == TS_FINDING_DATA_RACE ? PLAIN_RACE : PLAIN_LACKS_READERS_FENCE;
    return false;
}

static void compare_on_kernel(unsigned seed, size_t verdicts[PLAIN_RACE + 1], size_t *race_free)
{
    generator make = {
        .seed = seed * 2654435761U, .has_chains = seed % 4 != 0, .is_sparse = seed % 2};
    emit_kernel(&make);
    ts_error error = {0};
    ts_module_input input = {.ptx = make.text.data, .ptx_size = make.text.size, .toolkit = ""};
    ts_module *module = ts_module_read(&input, &error);
    assert_succeeded(module != NULL, &error);
    ts_checker *checker = ts_checker_open();
    both_detectors both = {ts_checker_sink(checker), NULL};
    simulate(module, seed, &both);

    plain_verdict fast[LINES][LINES] = {0};
    ts_checker_accept(checker, note_verdict, fast);
    size_t races_before = verdicts[PLAIN_RACE];
    for (uint32_t line = 1; line < LINES; line++)
        for (uint32_t later = line; later < LINES; later++) {
            if (make.hand_overs >> line & 1)
                continue; // the plain detector does not order the writes to a flag itself
            plain_verdict plain = plain_races_between(both.plain, line, later);
            if (fast[line][later] != plain) {
                puts(make.text.data);
                fail_msg("seed %u: lines %u and %u should get verdict %d", seed, line, later,
                         plain);
            }
            verdicts[plain]++;
        }
    *race_free += verdicts[PLAIN_RACE] == races_before;
    plain_races_close(both.plain);
    ts_checker_close(checker);
    ts_module_free(module);
    free(make.text.data);
}

static void the_detectors_agree(void **state)
{
    (void)state;
    const char *wanted = getenv("TILESTEP_RANDOM_KERNELS");
    unsigned kernels = wanted ? (unsigned)strtoul(wanted, NULL, 10) : KERNELS;
    size_t verdicts[PLAIN_RACE + 1] = {0}, race_free = 0;
    for (unsigned seed = 0; seed < kernels; seed++)
        compare_on_kernel(seed, verdicts, &race_free);
    print_message("%u kernels, %zu race-free; %zu racing pairs, %zu that lack a reader's fence\n",
                  kernels, race_free, verdicts[PLAIN_RACE], verdicts[PLAIN_LACKS_READERS_FENCE]);
    assert_true(race_free && verdicts[PLAIN_RACE]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_detectors_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
