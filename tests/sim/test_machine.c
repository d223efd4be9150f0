// Control flow, the stack and address spaces; and that no PTX, however wrong, harms the host.
#include <stdlib.h>
#include <string.h>

#include "sim/decoder.h"
#include "simulate.h"

static void expect_cells(simulation request, const uint32_t *cells, size_t count)
{
    simulated result = simulate_ptx(request);
    assert_string_equal(result.message, "");
    assert_int_equal(result.lanes[TS_EVENT_BAD_ACCESS], 0);
    assert_memory_equal(result.data, cells, count * sizeof *cells);
}

static void a_branch_table_sends_each_lane_its_way(void **state)
{
    (void)state;
    expect_cells((simulation){"T: .branchtargets A, B, C; brx.idx %t, T; A: st.u32 [%own], 5; exit;"
                              "B: st.u32 [%own], 6; exit; C: st.u32 [%own], 7;",
                              .threads = 3},
                 (uint32_t[]){5, 6, 7}, 3);
}

static void alloca_gives_each_lane_its_own_size(void **state)
{
    (void)state;
    expect_cells(
        (simulation){"stacksave.u64 %d3; mad.wide.u32 %d0, %t, 800, 8; alloca.u64 %d1, %d0;"
                     "alloca.u64 %d2, 8; st.local.u32 [%d1], 1; st.local.u32 [%d2], 2;"
                     "ld.local.u32 %r0, [%d1]; sub.u64 %d0, %d2, %d1; cvt.u32.u64 %r1, %d0;"
                     "stackrestore.u64 %d3; add.u32 %r0, %r0, %r1; st.u32 [%own], %r0;",
                     .threads = 2},
        (uint32_t[]){9, 809}, 2);
}

static void generic_addresses_know_their_space(void **state)
{
    (void)state;
    expect_cells(
        (simulation){".shared .u32 s; cvta.shared.u64 %d0, s; st.u32 [%d0], 4;"
                     "isspacep.shared %p0, %d0; isspacep.global %p1, %d0;"
                     "cvta.to.shared.u64 %d1, %d0; @%p0 ld.shared.u32 %r0, [%d1];"
                     "@%p1 mov.u32 %r0, 0; prefetch.global.L2 [%data]; ldu.u32 %r2, [%data];"
                     "ld.const.u32 %r1, [c+4]; st.v2.u32 [%data], {%r0, %r1};",
                     ".const .u32 c[2] = {8, 9};"},
        (uint32_t[]){4, 9}, 2);
}

static void a_parameter_can_be_reached_through_its_address(void **state)
{
    (void)state;
    expect_cells(
        (simulation){"{ .param .align 4 .b8 pair[8]; st.param.v2.u32 [pair], {11, 12};"
                     "call (%r0), pick, (pair, %t); } st.u32 [%own], %r0;",
                     ".func (.reg .b32 %v) pick(.param .align 4 .b8 cells[8], .reg .b32 %i) {"
                     ".reg .b64 %a; mov.u64 %a, cells; mad.wide.u32 %a, %i, 4, %a;"
                     "ld.local.u32 %v, [%a]; ret; }",
                     .threads = 2},
        (uint32_t[]){11, 12}, 2);
}

static void wide_atomics_swap_both_halves_or_neither(void **state)
{
    (void)state;
    expect_cells((simulation){".reg .b128 %q<3>; mov.b128 %q0, {0, 0}; mov.b128 %q1, {1, 2};"
                              "atom.cas.b128 %q2, [%data], %q0, %q1; mov.b128 %q0, {1, 3};"
                              "atom.cas.b128 %q2, [%data], %q0, %q0; st.b128 [%data+16], %q2;"},
                 (uint32_t[]){1, 0, 2, 0, 1, 0, 2, 0}, 8);
}

static void freed_heap_blocks_are_reused_once_the_rest_is_gone(void **state)
{
    (void)state;
    const char *heap = ".extern .func (.param .b64 a) malloc(.param .b64 size);"
                       ".extern .func free(.param .b64 a);";
    // Of 100 blocks of 1 MiB: how many are served, and whether the second is the first again.
    const char *count = "call (%%d2), malloc, (1048576); call free, (%%d2); mov.u32 %%r1, 0;"
                        "L: call (%%d0), malloc, (1048576); setp.ne.u64 %%p0, %%d0, 0;"
                        "@%%p0 red.add.u32 [%%data], 1; setp.eq.u32 %%p1, %%r1, 0;"
                        "setp.eq.and.u64 %%p1, %%d0, %%d2, %%p1; @%%p1 st.u32 [%%data+4], 1; %s"
                        "add.u32 %%r1, %%r1, 1; setp.lt.u32 %%p0, %%r1, 100; @%%p0 bra L;";
    char *keeping = ts_format(count, ""), *freeing = ts_format(count, "call free, (%d0);");
    expect_cells((simulation){keeping, heap}, (uint32_t[]){7, 0}, 2);
    expect_cells((simulation){freeing, heap}, (uint32_t[]){100, 0}, 2);
    free(keeping);
    free(freeing);
}

static void the_heap_reports_its_blocks(void **state)
{
    (void)state;
    simulated result = simulate_ptx((simulation){
        "call (%d0), malloc, (24); call free, (%d0); call (%d1), malloc, (-1); call free, (%d1);",
        ".extern .func (.param .b64 a) malloc(.param .b64 size); .extern .func free(.param .b64 "
        "a);",
        .threads = 3});
    assert_int_equal(result.lanes[TS_EVENT_MALLOC], 3);
    assert_int_equal(result.lanes[TS_EVENT_FREE], 3);
}

static void a_recursion_must_fit_in_the_stack_limit(void **state)
{
    (void)state;
    // Each pair of calls needs 112 bytes. What does not recurse is not counted.
    const char *functions =
        ".func odd(.reg .b32 %n); .func even(.reg .b32 %n) { .local .b8 cells[96]; .reg .pred %p;"
        "st.local.u8 [cells], 1; setp.eq.u32 %p, %n, 0; @!%p call odd, (%n); ret; }"
        ".func odd(.reg .b32 %n) { sub.u32 %n, %n, 1; call even, (%n); ret; }"
        ".func large(.reg .b32 %n) { .local .b8 cells[4096]; st.local.u8 [cells], 1;"
        "call even, (%n); ret; }";
    simulation request = {"call large, (9); call large, (9);", functions, .stack_limit = 1024};
    assert_int_equal(simulate_ptx(request).ending, TS_END_FINISHED);
    request.body = "call large, (10);";
    assert_contains(simulate_ptx(request).message,
                    "recursion of even needs more than a thread's 1024");
    request.stack_limit = 2048;
    assert_int_equal(simulate_ptx(request).ending, TS_END_FINISHED);
}

static void untraced_blocks_can_be_skipped(void **state)
{
    (void)state;
    simulation request = {"st.u32 [%own], 1;", .blocks = 5, .first_traced = 2, .traced_count = 2};
    expect_cells(request, (uint32_t[]){1, 1, 1, 1, 1}, 5);
    request.sim.skips_untraced = true;
    for (request.sim.order = 0; request.sim.order <= TS_SIM_RANDOM; request.sim.order++)
        expect_cells(request, (uint32_t[]){0, 0, 1, 1, 0}, 5);
}

static void bad_addresses_are_reported_and_skipped(void **state)
{
    (void)state;
    static uint32_t host_cell = 42;
    char *to_host = ts_format("mov.u64 %%d0, %p; st.u32 [%%d0], 1;", (void *)&host_cell);
    const char *bodies[] = {
        to_host,
        "mov.u64 %d0, 0; ld.u32 %r0, [%d0];",
        "mov.u64 %d0, -4; atom.add.u32 %r0, [%d0], 1;",
        "st.u32 [%data+1024], 1;",
        "st.u32 [%data+-4], 1;",
        "st.u32 [%data+2], 1;",
        "st.v4.u32 [%data+1016], {1, 2, 3, 4};",
        ".shared .u32 s[2]; .shared .u32 next; st.shared.u32 [s+8], 1;",
        "mov.u32 %r0, 0x7ffffff0; st.shared.u32 [%r0], 1;",
        ".local .u32 mine[2]; mov.u64 %d0, mine; st.local.u32 [%d0+4096], 1;",
        "cvta.const.u64 %d0, c; st.u32 [%d0], 1;",
        "call (%d0), dangle, (); st.u32 [%d0], 1;",
    };
    const char *declarations = ".const .u32 c; .func (.reg .b64 %a) dangle() {"
                               ".local .u32 gone; cvta.local.u64 %a, gone; ret; }";
    for (size_t i = 0; i < TS_COUNT(bodies); i++) {
        simulated result = simulate_ptx((simulation){bodies[i], declarations, .threads = 33});
        if (result.ending != TS_END_FINISHED || result.lanes[TS_EVENT_BAD_ACCESS] != 33)
            fail_msg("%s\n%s", bodies[i], result.message);
        assert_memory_equal(result.data, (uint32_t[SIMULATED_CELLS]){0}, sizeof result.data);
    }
    assert_int_equal(host_cell, 42);
    free(to_host);
}

static void faults_and_refusals_name_their_cause(void **state)
{
    (void)state;
    const struct {
        ts_ending ending;
        const char *body, *message;
    } cases[] = {
        {TS_END_FAULT, "call deep, ();", "stack overflow: calls are nested 1024 deep"},
        {TS_END_FAULT, "alloca.u64 %d0, 1000000;", "stack overflow"},
        {TS_END_FAULT, "P: .callprototype _ (); call %data, (), P;", "a pointer to no function"},
        {TS_END_FAULT, "mov.u32 %r0, 16; bar.sync %r0;", "there is no barrier 16"},
        {TS_END_FAULT, "cvta.param.u64 %d0, data; st.u32 [%d0], 1;", "bad access to a parameter"},
        {TS_END_ABORTED, "trap;", "trap (thread 0 of block 0 at "},
        {TS_END_FAULT, "call unsupported, ();", ":4: the simulator cannot run `pmevent`"},
        {TS_END_FAULT, "add.rn.s32 %r0, %r1, %r2;", ":7: the simulator cannot run `add.rn.s32`"},
        {TS_END_FAULT, "add.s32 %r0, %r1;", "it has 2 operands, not 3"},
        {TS_END_FAULT, "add.s32 4, %r1, %r2;", "its destination is not a register"},
        {TS_END_FAULT, "mov.u32 %r0, %pm0;", "%pm0 is not supported"},
        {TS_END_FAULT, "call missing, ();", "the function missing is not defined"},
        {TS_END_FAULT, "tcgen05.fence::before_thread_sync;", "an instruction of Blackwell"},
        // What no thread reaches is no obstacle.
        {TS_END_FINISHED, "", ""},
        {TS_END_FINISHED, "setp.eq.u32 %p0, %t, 99; @%p0 pmevent 1; @%p0 call unsupported, ();",
         ""},
    };
    const char *declarations = ".func deep() { call deep, (); ret; } .extern .func missing();"
                               ".func unsupported() { pmevent 1; ret; }";
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        simulated result = simulate_ptx((simulation){cases[i].body, declarations});
        assert_contains(result.message, cases[i].message);
        assert_int_equal(result.ending, cases[i].ending);
    }
    simulated result = simulate_ptx((simulation){"", .blocks = 265, 1024, .cooperative = true});
    assert_contains(result.message, "at most 264 blocks");
}

static uint32_t next_below(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)((*seed >> 33) % bound);
}

// One spelling of a row of the opcode table.
static void spell(const sim_form *form, uint64_t *seed, ts_buffer *text)
{
    ts_buffer_printf(text, "%s", form->opcode);
    char *pattern = ts_copy_text(form->modifiers), *groups, *rest;
    for (char *group = strtok_r(pattern, " ", &groups); group;
         group = strtok_r(NULL, " ", &groups)) {
        const char *picked = NULL;
        size_t seen = *group == '{' ? 3 : 0;
        for (char *choice = strtok_r(group, "{|}", &rest); choice;
             choice = strtok_r(NULL, "{|}", &rest))
            if (next_below(seed, ++seen) == 0)
                picked = choice;
        if (picked)
            ts_buffer_printf(text, ".%s", picked);
    }
    free(pattern);
}

static void any_operands_on_any_opcode_are_safe(void **state)
{
    (void)state;
    static const char *const operands[] = {
        "%t",   "%r1",     "%r2",      "%d0",     "%own",    "%p0",
        "!%p1", "%q",      "-1",       "64",      "1.5",     "0f7fc00000",
        "_",    "%tid.x",  "[%own]",   "[%r1+3]", "[s]",     "[l+8]",
        "[a]",  "[a+-8]",  "[data]",   "[-1]",    "s",       "a",
        "l",    "f",       "kernel",   "END",     "%r1|%p0", "{%r1}",
        "(a)",  "(%q, 3)", "{%r1, _}", "{%q, s}", "()",      "{%t, %t, %t, %t}"};
    size_t form_count, finished = 0;
    const sim_form *forms = ts_sim_forms(&form_count);
    uint64_t seed = 1;
    ts_buffer body = {0};
    for (size_t round = 0; round < 100 * form_count; round++) {
        ts_buffer_clear(&body);
        ts_buffer_printf(&body, ".reg .b128 %%q; .local .u64 l[2]; .param .b8 a[12]; ");
        spell(&forms[round % form_count], &seed, &body);
        for (uint32_t i = 0, count = next_below(&seed, 6); i < count; i++)
            ts_buffer_printf(&body, "%s %s", i ? "," : "",
                             operands[next_below(&seed, round % 3 ? TS_COUNT(operands) : 10)]);
        ts_buffer_printf(&body, "; END:");
        simulated result = simulate_ptx((simulation){
            body.data, ".shared .u32 s; .func (.param .b8 r[40]) f(.param .b64 x) { ret; }",
            .threads = 33, .session.max_events = 1000});
        finished += result.ending == TS_END_FINISHED;
        assert_true(result.ending == TS_END_FINISHED || result.message[0]);
    }
    assert_true(finished > 3 * form_count);
    free(body.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_branch_table_sends_each_lane_its_way),
        cmocka_unit_test(alloca_gives_each_lane_its_own_size),
        cmocka_unit_test(generic_addresses_know_their_space),
        cmocka_unit_test(a_parameter_can_be_reached_through_its_address),
        cmocka_unit_test(wide_atomics_swap_both_halves_or_neither),
        cmocka_unit_test(freed_heap_blocks_are_reused_once_the_rest_is_gone),
        cmocka_unit_test(the_heap_reports_its_blocks),
        cmocka_unit_test(a_recursion_must_fit_in_the_stack_limit),
        cmocka_unit_test(untraced_blocks_can_be_skipped),
        cmocka_unit_test(bad_addresses_are_reported_and_skipped),
        cmocka_unit_test(faults_and_refusals_name_their_cause),
        cmocka_unit_test(any_operands_on_any_opcode_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
