// Puts findings into the words of the language that the kernel was written in.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "check/findings.h"

// Pairs of CUDA's words and the language's, the longer first, up to a NULL.
// clang-format off
static const char *const *const glossaries[] = {
    [TS_DIALECT_NUMBA] = (const char *const[]){
        "__syncthreads()", "cuda.syncthreads()", "__syncwarp()", "cuda.syncwarp()",
        "__syncthreads_or()", "cuda.syncthreads_or()", "__threadfence()", "cuda.threadfence()",
        "atomicAdd()", "cuda.atomic.add()", "<<<...>>>", "[grid, block, stream, bytes]",
        "given third", "given last", "cudaMemset", "cuda.to_device",
        "cudaStreamWaitEvent", "its wait()", NULL},
    [TS_DIALECT_TRITON] = (const char *const[]){
        "__syncthreads()", "tl.debug_barrier()", "__syncwarp()", "tl.debug_barrier()",
        "atomicAdd()", "tl.atomic_add()", "no __syncwarp() or barrier", "no barrier", "block barrier", "barrier", "block", "program", "blocks", "programs",
        "Block", "Program", "Blocks", "Programs", "cudaStreamWaitEvent", "wait_event()", NULL},
    [TS_DIALECT_OPENCL] = (const char *const[]){
        "__syncthreads()", "barrier()", "no __syncwarp() or barrier", "no barrier",
        "__syncwarp()", "barrier()", "__threadfence()", "mem_fence()", "atomicAdd()", "atomic_add()",
        "shared memory", "local memory", "Shared memory", "Local memory", "CUDA", "OpenCL",
        "thread", "work-item", "threads", "work-items", "Thread", "Work-item", "Threads", "Work-items",
        "block", "work-group", "blocks", "work-groups", "Block", "Work-group", "Blocks", "Work-groups",
        NULL},
};
// clang-format on

static bool is_name_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

// An array of the user's may be called `block` too.
static bool stands_at(const char *text, const char *at, const char *words)
{
    size_t length = strlen(words);
    return !strncmp(at, words, length) && (at == text || !is_name_letter(at[-1])) &&
           !is_name_letter(at[length]) && at[length] != '[';
}

static void translate(finding_list *list, const char *const *glossary, const char **text)
{
    ts_buffer fresh = {0};
    for (const char *at = *text ? *text : ""; *at;) {
        const char *const *pair = glossary;
        while (*pair && !stands_at(*text, at, *pair))
            pair += 2;
        ts_buffer_add(&fresh, *pair ? pair[1] : at, *pair ? strlen(pair[1]) : 1);
        at += *pair ? strlen(*pair) : 1;
    }
    if (*text)
        *text = ts_words(list, "%s", ts_buffer_text(&fresh));
    free(fresh.data);
}

void ts_put_in_dialect(finding_list *list, ts_finding *finding)
{
    ts_dialect dialect = finding->dialect;
    const char *const *glossary = glossaries[dialect];
    if (dialect == TS_DIALECT_TRITON && finding->kind == TS_FINDING_OUT_OF_BOUNDS)
        finding->remedy = "Give the access a mask, or a boundary_check; if it has one, check that, "
                          "and the strides.";
    if (dialect == TS_DIALECT_TRITON && finding->party_count == 2 &&
        finding->parties[0].block != finding->parties[1].block)
        finding->remedy = "Programs run in no fixed order. Give each a tile of its own, or use an "
                          "atomic such as tl.atomic_add().";
    if (!glossary)
        return;
    translate(list, glossary, &finding->message);
    translate(list, glossary, &finding->reason);
    translate(list, glossary, &finding->remedy);
    for (uint32_t i = 0; i < finding->party_count; i++)
        translate(list, glossary, &finding->parties[i].label);
}
