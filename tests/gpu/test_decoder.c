// Decodes the logs that an H100's probe wrote for probed.cu, and holds the events to the
// simulator's. Needs no GPU. On one, `gpu_decoder FILE` records the logs anew.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "recordings.h"

#ifdef TILESTEP_HAS_GPU

#include "gpu/decode.h"

static const char *const log_names[] = {
    [TS_DETAIL_FULL] = "full log", [TS_DETAIL_CHECK] = "check log"};

// By site, and at the end for events that have none. The order of events does not show in a sum.
typedef struct tally {
    const ts_launch *launch;
    uint64_t *sums;
    uint32_t kinds;
    bool has_peers;
} tally;

// Values that depend on timing, or on where memory lies, are left out.
static bool has_fixed_data(const ts_launch *launch, const ts_event *event)
{
    const ts_site *site = &launch->module->sites[event->site];
    return event->data && event->kind != TS_EVENT_ATOMIC && site->agent != TS_AGENT_WGMMA;
}

static void add_lane(tally *counted, const ts_event *event, uint32_t lane)
{
    const ts_site *site = &counted->launch->module->sites[event->site];
    uint64_t parts[] = {
        event->kind, event->block, event->warp * TS_WARP_SIZE + lane, event->peer, 0, 0, 0};
    if (event->kind == TS_EVENT_BAD_ACCESS) {
        parts[4] = event->fault;
    } else if (event->kind == TS_EVENT_ARRIVE) {
        parts[4] = event->barrier, parts[5] = event->barrier_threads;
    } else if (event->kind == TS_EVENT_WARP && site->members) {
        parts[4] = event->segment_mask, parts[5] = (uint64_t)ts_lane_offset(&event->offsets, lane);
    }
    if (site->address || event->kind == TS_EVENT_MALLOC || event->kind == TS_EVENT_FREE)
        parts[5] = event->region, parts[6] = (uint64_t)ts_lane_offset(&event->offsets, lane);
    uint64_t hash = XXH3_64bits(parts, sizeof parts);
    if (event->kind == TS_EVENT_PRINT)
        hash = XXH3_64bits_withSeed(event->data, event->size, hash);
    else if (has_fixed_data(counted->launch, event))
        hash = XXH3_64bits_withSeed(event->data + lane * site->width, site->width, hash);
    counted->sums[event->site] += hash;
}

static void add_event(void *context, const ts_event *event)
{
    const uint32_t follow_polls =
        KIND(ENTER) | KIND(LINE) | KIND(CALL) | KIND(RETURN) | KIND(VARIABLE) | KIND(WATCH);
    tally *counted = context;
    const ts_module *module = counted->launch->module;
    counted->kinds |= 1U << event->kind;
    counted->has_peers |= event->peer != 0;
    if (event->kind == TS_EVENT_RELEASE || event->kind == TS_EVENT_BLOCK_END) {
        counted->sums[module->site_count] += 1ULL
                                             << (event->kind + 8 * event->block + event->barrier);
        return;
    }
    if (follow_polls >> event->kind & 1 || event->region == TS_REGION_LOCAL)
        return;
    const ts_site *site = &module->sites[event->site];
    TS_EACH_LANE (lane, event->mask)
        if (site->sync != TS_SYNC_WAIT || !(event->data[lane * site->width] & TS_WAIT_FAILED))
            add_lane(counted, event, lane);
}

static bool take_decoded(void *context, ts_event *event)
{
    add_event(context, event);
    return true;
}

static void take_launch(void *context, const ts_launch *launch)
{
    ((tally *)context)->launch = launch;
}

// Through the ring, and across the end of one of its laps.
static void decode(const ts_buffer *log, tally *counted)
{
    uint64_t *slots = ts_alloc(PROBE_RING_SLOTS, sizeof *slots);
    ts_ring ring = {slots, .position = 3ULL * PROBE_RING_SLOTS - 1000};
    uint64_t end = ring.position;
    for (size_t at = 0; at < log->size; at += sizeof(uint32_t), end++) {
        uint32_t word;
        memcpy(&word, log->data + at, sizeof word);
        slots[end % PROBE_RING_SLOTS] = (end / PROBE_RING_SLOTS + 1) << 32 | word;
    }
    ts_decoder decoder;
    ts_reporter reporter = {counted, take_decoded};
    ts_decoder_open(&decoder, counted->launch, &reporter);
    for (const uint32_t *record; (record = ts_ring_take(&ring));)
        ts_decode(&decoder, record);
    assert_int_equal(ring.position, end);
    assert_false(decoder.is_over);
    ts_decoder_close(&decoder);
    free(ring.record);
    free(slots);
}

static void simulate_run(ts_run_ref recorded, ts_detail detail, tally *counted)
{
    ts_error error = {0};
    ts_target *target = ts_target_of_run(recorded, &error);
    assert_succeeded(target, &error);
    ts_run_spec spec = ts_simulation_of(target, NULL);
    ts_sink sink = {counted, .launch_begin = take_launch, .event = add_event};
    spec.sink = &sink;
    spec.detail = detail;
    assert_succeeded(ts_make_run(&spec, &(ts_run){0}, &error), &error);
    ts_target_close(target);
}

static void decodes_as_the_simulator_reports(void **state)
{
    (void)state;
    ts_error error = {0};
    ts_recording *recording = ts_recording_open("tests/gpu/probed.tstep", &error);
    assert_succeeded(recording, &error);
    for (uint32_t detail = 0; detail < TS_COUNT(log_names); detail++) {
        const ts_recorded_run *run = ts_recording_run(recording, detail);
        const ts_module *module = run->modules[0];
        assert_int_equal(run->info.backend, TS_BACKEND_GPU);
        ts_buffer log = {0};
        assert_true(ts_recording_attachment(recording, log_names[detail], &log));
        tally decoded = {&run->launches[0]->launch,
                         ts_alloc(module->site_count + 1, sizeof(uint64_t))};
        tally simulated = {NULL, ts_alloc(module->site_count + 1, sizeof(uint64_t))};
        decode(&log, &decoded);
        simulate_run((ts_run_ref){recording, detail}, detail, &simulated);

        for (uint32_t i = 0; i < module->site_count; i++)
            if (decoded.sums[i] != simulated.sums[i])
                fail_msg("%s: the events of part %u of %s at line %u differ", log_names[detail],
                         module->sites[i].part,
                         module->instructions[module->sites[i].instruction].name,
                         module->sites[i].location.line);
        assert_int_equal(decoded.sums[module->site_count], simulated.sums[module->site_count]);
        assert_int_equal(decoded.kinds, simulated.kinds);
        assert_true(decoded.has_peers && decoded.kinds & KIND(BAD_ACCESS) &&
                    decoded.kinds & KIND(FREE));
        free(decoded.sums);
        free(simulated.sums);
        free(log.data);
    }
    ts_recording_close(recording);
}

static void keep_record(void *log, const uint32_t *record)
{
    ts_buffer_add(log, record, ts_record_length(record) * sizeof *record);
}

static int record_logs(const char *path)
{
    ts_error error = {0};
    ts_target_options options = {.on = TS_ON_GPU,
                                 .launch = {.grid = {2, 1, 1},
                                            .block = {128, 1, 1},
                                            .arguments = TEXTS("in=iota:1024", "out=zeros:257")}};
    ts_target *target = ts_target_open("tests/gpu/probed.cu", &options, &error);
    assert_succeeded(target, &error);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    ts_writer *writer = ts_writer_open(file);
    ts_sink sink = ts_writer_sink(writer);
    for (uint32_t detail = 0; detail < TS_COUNT(log_names); detail++) {
        ts_buffer log = {0};
        ts_run_spec spec = ts_run_spec_of(target, NULL);
        spec.sink = &sink;
        spec.detail = detail;
        spec.keeps_contents = true;
        spec.gpu = (ts_gpu_options){.take_record = keep_record, .context = &log};
        assert_succeeded(ts_make_run(&spec, &(ts_run){0}, &error), &error);
        ts_writer_attach(writer, log_names[detail], log.data, log.size);
        free(log.data);
    }
    assert_succeeded(ts_writer_close(writer, &error), &error);
    ts_target_close(target);
    return close(file);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(decodes_as_the_simulator_reports)};
    return count > 1 ? record_logs(arguments[1]) : cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    skip_module("this build has no GPU back end");
}

#endif
