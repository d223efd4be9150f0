// Blocks mostly write what the first one does, shifted by a stride for each digit of their index.
// That predicts the owner, and tracing the owner confirms it. Failing that, every block is watched.
#include "run/owner.h"

#include <stdlib.h>

#include "run/writes.h"

enum { MOST_DIGITS = 32, MOST_PREDICTED_BLOCKS = 1 << 24, SIMULATED_SECONDS = 5 };

typedef struct block_writes {
    uint32_t block;
    uint64_t lowest; // UINT64_MAX if it writes none of the buffer
    bool has_byte;
} block_writes;

typedef struct search {
    const ts_run_spec *spec;
    uint32_t allocation;
    uint64_t offset;
    const ts_launch *launch;
    TS_VECTOR(ts_buffer_write) first; // of its first block, by offset
    TS_VECTOR(block_writes) traced;
    ts_focus found;
} search;

typedef struct digit {
    uint64_t radix, stride;
} digit;

static ts_run_spec watching(const ts_run_spec *given, const ts_focus *focus)
{
    ts_run_spec spec = *given;
    spec.focus = focus;
    spec.detail = TS_DETAIL_CHECK;
    spec.max_events = 0;
    spec.sink = NULL;
    spec.descriptor = -1;
    spec.keeps_recording = spec.keeps_result = spec.keeps_contents = false;
    return spec;
}

// A GPU cannot leave blocks out, so it would run the whole grid for each sample. NULL if the blocks
// do not finish by themselves.
static ts_recording *simulate_briefly(ts_run_spec spec)
{
    ts_error unused = {0};
    ts_run run = {0};
    spec.on = TS_ON_SIM;
    spec.max_seconds = SIMULATED_SECONDS;
    ts_make_run(&spec, &run, &unused);
    ts_error_clear(&unused);
    if (run.recording && ts_recording_run(run.recording, 0)->status.ending == TS_END_FINISHED)
        return run.recording;
    ts_recording_close(run.recording);
    return NULL;
}

ts_recording *ts_sample_blocks(const ts_run_spec *given, uint32_t launch, uint32_t block,
                               ts_error *error)
{
    ts_focus focus = {launch, {block, 1}, 1, true};
    ts_run_spec spec = watching(given, &focus);
    spec.skips_others = spec.keeps_recording = true;
    ts_recording *simulated = spec.on == TS_ON_SIM ? NULL : simulate_briefly(spec);
    ts_run run;
    return simulated ? simulated : ts_make_run(&spec, &run, error) ? run.recording : NULL;
}

static void note_write(void *context, const ts_buffer_write *write)
{
    search *seeking = context;
    block_writes *latest = &seeking->traced.items[seeking->traced.count - 1];
    if (write->launch != seeking->launch->index || write->block != latest->block)
        return;
    latest->lowest = TS_MIN(latest->lowest, write->offset);
    latest->has_byte |= seeking->offset - write->offset < write->size;
}

static block_writes writes_of(search *seeking, uint64_t block)
{
    for (size_t i = 0; i < seeking->traced.count; i++)
        if (seeking->traced.items[i].block == block)
            return seeking->traced.items[i];
    ts_error unused = {0}; // the search by watching meets it again
    TS_PUSH(seeking->traced, (block_writes){(uint32_t)block, UINT64_MAX});
    ts_recording *sample =
        ts_sample_blocks(seeking->spec, seeking->launch->index, (uint32_t)block, &unused);
    if (sample)
        ts_play_writes((ts_run_ref){sample, 0},
                       (ts_write_filter){seeking->allocation, note_write, seeking});
    ts_recording_close(sample);
    ts_error_clear(&unused);
    return seeking->traced.items[seeking->traced.count - 1];
}

static uint64_t shift_of(search *seeking, uint64_t block)
{
    return writes_of(seeking, block).lowest - seeking->first.items[0].offset;
}

// The digits are x, y and z. Kernels that cut one of those into rows and columns have more, which
// `seeks_more` finds.
static size_t find_digits(search *seeking, bool seeks_more, digit *digits)
{
    ts_dim3 grid = seeking->launch->grid;
    uint64_t blocks = ts_volume(grid), plane = (uint64_t)grid.x * grid.y;
    size_t count = 0;
    for (uint64_t weight = 1; weight < blocks; weight *= digits[count++].radix) {
        uint64_t end = weight < grid.x ? grid.x : weight < plane ? plane : blocks;
        uint64_t stride = shift_of(seeking, weight), most = (end + weight - 1) / weight;
        for (uint64_t least = 2; seeks_more && least < most;) {
            uint64_t middle = (least + most + 1) / 2;
            if (shift_of(seeking, (middle - 1) * weight) == (middle - 1) * stride)
                least = middle;
            else
                most = middle - 1;
        }
        digits[count] = (digit){most, stride};
    }
    return count;
}

static uint64_t predicted_shift(const digit *digits, size_t count, uint64_t block)
{
    uint64_t shift = 0;
    for (size_t i = 0; i < count; block /= digits[i++].radix)
        shift += block % digits[i].radix * digits[i].stride;
    return shift;
}

static int against_write(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const ts_buffer_write *write = item;
    return offset < write->offset ? -1 : offset - write->offset >= write->size;
}

static bool predict(search *seeking, bool seeks_more)
{
    digit digits[MOST_DIGITS];
    size_t count = find_digits(seeking, seeks_more, digits);
    uint64_t blocks = ts_volume(seeking->launch->grid);
    ts_range owners = {0};
    for (uint32_t block = 0; block < blocks; block++) {
        uint64_t offset = seeking->offset - predicted_shift(digits, count, block);
        if (!bsearch(&offset, seeking->first.items, seeking->first.count, sizeof(ts_buffer_write),
                     against_write))
            continue;
        owners.first = owners.count ? owners.first : block;
        owners.count = block - owners.first + 1;
    }
    if (owners.count && writes_of(seeking, owners.first).has_byte) {
        seeking->found = (ts_focus){seeking->launch->index, owners};
        return true;
    }
    // Whoever skips blocks cannot afford to watch them all, only to learn that none writes it.
    return !owners.count && seeking->spec->skips_others &&
           shift_of(seeking, blocks - 1) == predicted_shift(digits, count, blocks - 1);
}

static void keep_first_block(void *context, const ts_buffer_write *write)
{
    search *seeking = context;
    if (write->launch == seeking->launch->index && !write->block)
        TS_PUSH(seeking->first, *write);
}

static int by_offset(const void *a, const void *b)
{
    uint64_t left = ((const ts_buffer_write *)a)->offset;
    uint64_t right = ((const ts_buffer_write *)b)->offset;
    return (left > right) - (left < right);
}

static void note_last_launch(void *context, const ts_buffer_write *write)
{
    *(uint32_t *)context = write->launch;
}

// Returns whether that settles it.
static bool predict_from(search *seeking, ts_run_ref sample)
{
    uint32_t last = TS_NONE;
    ts_play_writes(sample, (ts_write_filter){seeking->allocation, note_last_launch, &last});
    if (last == TS_NONE)
        return false;
    seeking->launch = &ts_recording_run(sample.recording, sample.index)->launches[last]->launch;
    ts_play_writes(sample, (ts_write_filter){seeking->allocation, keep_first_block, seeking});
    if (!seeking->first.count || ts_volume(seeking->launch->grid) > MOST_PREDICTED_BLOCKS)
        return false;
    qsort(seeking->first.items, seeking->first.count, sizeof(ts_buffer_write), by_offset);
    return (predict(seeking, false) || predict(seeking, true)) &&
           (seeking->found.launch != TS_NONE || !last);
}

static void note_owner(void *context, const ts_buffer_write *write)
{
    search *seeking = context;
    ts_focus *found = &seeking->found;
    if (seeking->offset - write->offset >= write->size)
        return;
    if (found->launch != write->launch)
        *found = (ts_focus){write->launch, {write->block, 1}};
    uint32_t end = TS_MAX(found->blocks.first + found->blocks.count, write->block + 1);
    found->blocks.first = TS_MIN(found->blocks.first, write->block);
    found->blocks.count = end - found->blocks.first;
}

static bool watch_all(search *seeking, ts_error *error)
{
    ts_write_filter filter = {seeking->allocation, note_owner, seeking};
    ts_sink sink = ts_write_filter_sink(&filter);
    ts_focus everything = {TS_NONE, .count_elsewhere = TS_NONE};
    ts_run_spec spec = watching(seeking->spec, &everything);
    spec.sink = &sink;
    return ts_make_run(&spec, &(ts_run){0}, error);
}

bool ts_find_owner(const ts_run_spec *spec, ts_run_ref sample, uint32_t allocation, uint64_t offset,
                   ts_focus *focus, ts_error *error)
{
    search seeking = {spec, allocation, offset, .found.launch = TS_NONE};
    bool is_settled = predict_from(&seeking, sample) || watch_all(&seeking, error);
    *focus = seeking.found;
    free(seeking.first.items);
    free(seeking.traced.items);
    return is_settled;
}
