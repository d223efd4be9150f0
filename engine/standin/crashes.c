#include "standin/crashes.h"

#include <poll.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "standin/allocations.h"
#include "standin/call.h"
#include "standin/call_site.h"
#include "standin/watcher.h"

enum {
    PAUSE_MILLISECONDS = 50,
    MOST_PAUSES = 400, // a large program's debug information takes long to read
    ROUNDS_FOR_LOCK = 10,
    SPARE_STACK_BYTES = 64 * 1024,
};

_Thread_local volatile sig_atomic_t is_copying;

static pid_t watched_process;
static atomic_flag has_crashed;
static host_stack crash_stack;
static const char *crashed_call; // the CUDA call that the thread was in, or NULL
static bool crashed_copying, touched_device;
static atomic_int crash_signal; // set last
static atomic_bool is_recorded;
static sigjmp_buf before_unwinding;

static void describe_crash(ts_buffer *message)
{
    ts_host_line place = find_user_line(&crash_stack);
    ts_buffer_printf(message, "the program crashed");
    if (crashed_call)
        ts_buffer_printf(message, " in %s", crashed_call);
    if (place.line)
        ts_buffer_printf(message, " at %s:%u", place.file, place.line);
    if (crashed_copying)
        ts_buffer_printf(message, ": is its host pointer valid for that many bytes?");
    else if (touched_device)
        ts_buffer_printf(message, ": host code touched device memory. Copy it with cudaMemcpy, or "
                                  "allocate it with cudaMallocManaged.");
    else
        ts_buffer_printf(message, ": %s.", strsignal(crash_signal));
    if (crashed_call && !crashed_copying)
        ts_buffer_printf(message, " If the call's pointers are valid, the fault is tilestep's.");
    if (crash_signal == SIGABRT) // after an assert's or an exception's words
        watcher_quote_output(message);
}

// A crash in a call leaves the lock held and the session in no state to be closed.
bool record_any_crash(bool has_lock)
{
    static int rounds;
    if (!crash_signal || (!has_lock && rounds++ < (crashed_call ? 0 : ROUNDS_FOR_LOCK)))
        return false;
    ts_buffer message = {0};
    if (has_lock)
        watcher_collect();
    describe_crash(&message);
    if (has_lock)
        runtime_finish(&(ts_status){TS_END_FAULT, message.data});
    else
        ts_write_death(runtime.spec.descriptor, message.data);
    free(message.data);
    is_recorded = true;
    return true;
}

static void *faulting_instruction(const ucontext_t *context)
{
#if defined(__x86_64__)
    return as_pointer((uint64_t)context->uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
    return as_pointer(context->uc_mcontext.pc);
#else
    return (void)context, NULL;
#endif
}

static void give_up_unwinding(int number)
{
    siglongjmp(before_unwinding, number);
}

// The stack may be broken, so that unwinding it crashes again.
static void take_crashed_stack(char *instruction)
{
    struct sigaction guard = {.sa_handler = give_up_unwinding, .sa_flags = SA_ONSTACK}, former;
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaction(SIGSEGV, &guard, &former);
    if (!sigsetjmp(before_unwinding, true)) {
        pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
        take_stack(&crash_stack);
    } else {
        crash_stack = (host_stack){{instruction}, instruction != NULL};
    }
    sigaction(SIGSEGV, &former, NULL);
    for (int i = 0; i < crash_stack.depth; i++)
        if (crash_stack.frames[i] == instruction) // the others are return addresses
            crash_stack.frames[i] = instruction + 1;
}

static void on_crash(int number, siginfo_t *details, void *context)
{
    if (getpid() == watched_process && !atomic_flag_test_and_set(&has_crashed)) {
        touched_device = number == SIGSEGV && is_on_device(allocation_at(details->si_addr));
        take_crashed_stack(faulting_instruction(context));
        crashed_call = runtime_holds_lock() ? call_name() : NULL;
        crashed_copying = is_copying;
        if (is_copying)
            runtime_unlock();
        crash_signal = number;
    }
    for (int i = 0; i < MOST_PAUSES && !is_recorded && getpid() == watched_process; i++)
        poll(NULL, 0, PAUSE_MILLISECONDS);
    raise(number);
}

void catch_crashes(void)
{
    static char spare_stack[SPARE_STACK_BYTES]; // for a stack overflow
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    watched_process = getpid();
    take_stack(&(host_stack){0}); // the first call loads the unwinder
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_crash,
                               .sa_flags = SA_SIGINFO | SA_RESETHAND | SA_ONSTACK};
    for (size_t i = 0; i < TS_COUNT(crashes); i++)
        sigaction(crashes[i], &action, NULL);
}
