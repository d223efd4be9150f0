// What goes into a recording comes out of it.
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "runs.h"
#include "trace/event_record.h"

// A sink that spells out all that it is sent, and passes it on.
typedef struct transcript {
    ts_buffer text;
    const ts_launch *launch;
    ts_sink next;
} transcript;

#define PASS_ON(function, argument)                                                                \
    if (log->next.function)                                                                        \
    log->next.function(log->next.context, argument)

static void spell_bytes(transcript *log, const void *bytes, size_t size)
{
    ts_buffer_printf(&log->text, " %" PRIx64, bytes ? XXH3_64bits(bytes, size) : 0);
}

static void on_run_begin(void *context, const ts_run_info *info)
{
    transcript *log = context;
    ts_buffer_printf(&log->text, "\nrun %d %s %" PRIu64 " %s", info->backend, info->order,
                     info->seed, info->title);
    PASS_ON(run_begin, info);
}

static void on_module(void *context, const ts_module *module)
{
    transcript *log = context;
    ts_buffer_printf(&log->text, "\nprogram %u %u %s", module->site_count, module->variable_count,
                     module->sources[0].path);
    spell_bytes(log, module->input.ptx, module->input.ptx_size);
    spell_bytes(log, module->sources[0].text, module->sources[0].size);
    PASS_ON(module, module);
}

static void on_transfer(void *context, const ts_transfer *transfer)
{
    transcript *log = context;
    ts_buffer_printf(&log->text, "\ntransfer %d %u %" PRIu64 " %" PRIu64, transfer->kind,
                     transfer->allocation, transfer->address, transfer->offset);
    spell_bytes(log, transfer->bytes, transfer->size);
    spell_bytes(log, transfer->written, (transfer->size + 7) / 8);
    PASS_ON(transfer, transfer);
}

static void on_launch_begin(void *context, const ts_launch *launch)
{
    transcript *log = context;
    log->launch = launch;
    ts_buffer_printf(&log->text, "\nlaunch %u %u %u %u %u", launch->kernel, launch->grid.x,
                     launch->block.x, launch->traced_count, launch->shared_size);
    for (uint32_t i = 0; i < launch->region_count; i++)
        ts_buffer_printf(&log->text, " %s %s %" PRIu64, launch->regions[i].name,
                         launch->regions[i].type->name, launch->regions[i].address);
    PASS_ON(launch_begin, launch);
}

static void spell_lanes(transcript *log, const ts_event *event)
{
    uint32_t width = log->launch->module->sites[event->site].width;
    ts_buffer_printf(&log->text, " %u %u %u %x", event->site, event->origin, event->warp,
                     event->mask);
    TS_EACH_LANE (lane, event->mask) {
        if (ts_event_has_offsets(log->launch, event))
            ts_buffer_printf(&log->text, " @%" PRId64, ts_lane_offset(&event->offsets, lane));
        if (ts_kind_has_values(event->kind) && event->data)
            spell_bytes(log, event->data + lane * width, width);
        if (event->kind == TS_EVENT_ATOMIC)
            spell_bytes(log, event->after + lane * width, width);
    }
}

static void on_event(void *context, const ts_event *event)
{
    transcript *log = context;
    ts_buffer_printf(&log->text, "\n%s %u", ts_event_kind_name(event->kind), event->block);
    if (ts_kind_has_lanes(event->kind))
        spell_lanes(log, event);
    if (ts_event_has_region(log->launch, event))
        ts_buffer_printf(&log->text, " in %u of %u", event->region, event->peer);
    if (ts_kind_has_bulk(event->kind) && event->size)
        spell_bytes(log, event->data, event->size);
    PASS_ON(event, event);
}

static void on_launch_end(void *context, const ts_status *status)
{
    transcript *log = context;
    ts_buffer_printf(&log->text, "\nlaunch end %d %s", status->ending, status->message);
    PASS_ON(launch_end, status);
}

static void on_run_end(void *context, const ts_status *status)
{
    transcript *log = context;
    ts_buffer_printf(&log->text, "\nrun end %d %s", status->ending, status->message);
    PASS_ON(run_end, status);
}

static ts_sink transcript_sink(transcript *log)
{
    return (ts_sink){.context = log,
                     .run_begin = on_run_begin,
                     .module = on_module,
                     .transfer = on_transfer,
                     .launch_begin = on_launch_begin,
                     .event = on_event,
                     .launch_end = on_launch_end,
                     .run_end = on_run_end};
}

static char *transcript_of(ts_recording *recording, uint32_t run)
{
    transcript log = {0};
    ts_sink sink = transcript_sink(&log);
    ts_recording_play(recording, run, &sink);
    assert_null(ts_recording_damage(recording));
    return log.text.data;
}

static ts_recording *finish(ts_writer *writer, int descriptor)
{
    ts_error error = {0};
    assert_succeeded(ts_writer_close(writer, &error), &error);
    return ts_recording_follow(descriptor);
}

static void assert_round_trip(ts_target_options options, const char *expected_part)
{
    int descriptor = scratch_file();
    ts_writer *writer = ts_writer_open(descriptor);
    transcript live = {.next = ts_writer_sink(writer)};
    ts_sink sink = transcript_sink(&live);
    simulate_into(KERNELS, options, &sink);
    ts_recording *recording = finish(writer, descriptor);
    char *played = transcript_of(recording, 0);
    assert_contains(played, expected_part);
    assert_true(!strcmp(played, live.text.data));
    free(played);
    free(live.text.data);
    ts_recording_close(recording);
}

static void a_run_plays_as_it_happened(void **state)
{
    (void)state;
    assert_round_trip((ts_target_options){EVERYTHING}, "\nbad-access");
    assert_round_trip((ts_target_options){EVERYTHING, SEED(1)}, "\natomic");
    assert_round_trip((ts_target_options){EVERYTHING, .optimize = true}, "\nwarp");
    assert_round_trip((ts_target_options){EVERYTHING, .detail = TS_DETAIL_CHECK}, "\nload");
    assert_round_trip((ts_target_options){EVERYTHING, .detail = TS_DETAIL_OUTPUT}, "\nprint");
    assert_round_trip((ts_target_options){ROUNDS(200)}, "\nrelease");
    assert_round_trip((ts_target_options){ROUNDS(200), .max_events = 999}, "launch end 1");
}

static void a_refused_launch_is_kept(void **state)
{
    (void)state;
    ts_target_options options = {ROUNDS(1)};
    options.launch.block.x = 2048;
    assert_round_trip(options, "launch end 7");
}

// Every way in which values can repeat within a warp, at every width.
static void lane_values_survive_in_every_pattern(void **state)
{
    (void)state;
    uint64_t random = 1;
    ts_site site = {.kind = TS_EVENT_VARIABLE};
    ts_module module = {.sites = &site, .site_count = 1};
    ts_launch launch = {
        .module = &module, .grid = {1, 1, 1}, .block = {32, 1, 1}, .traced_count = 1};
    ts_buffer record = {0};
    ts_held_event held = {0};
    uint8_t values[TS_LANE_DATA_BYTES], pool[TS_LANE_DATA_BYTES];
    for (site.width = 1; site.width <= TS_MAX_ACCESS_BYTES; site.width++) {
        for (uint32_t varying = 0; varying < 2 * TS_WARP_SIZE; varying++) {
            ts_event event = {.kind = TS_EVENT_VARIABLE, .data = values};
            event.mask = varying < TS_WARP_SIZE ? UINT32_MAX : next_random(&random) | 1;
            for (size_t i = 0; i < sizeof pool; i++)
                pool[i] = (uint8_t)next_random(&random);
            memset(values, 0, sizeof values);
            TS_EACH_LANE (lane, event.mask) {
                memcpy(values + lane * site.width, pool + (lane & varying) * site.width,
                       site.width);
            }
            ts_event_encode(&launch, &event, &record);
            assert_true(ts_event_decode(&launch, ts_scanner_over(record.data, record.size), &held));
            assert_memory_equal(held.event.data, values, site.width * TS_WARP_SIZE);
        }
    }
    free(record.data);
}

static void one_seed_gives_the_same_bytes(void **state)
{
    (void)state;
    ts_buffer first = simulate_to_bytes(KERNELS, (ts_target_options){EVERYTHING, SEED(5)});
    ts_buffer second = simulate_to_bytes(KERNELS, (ts_target_options){EVERYTHING, SEED(5)});
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.data, second.data, first.size);
    free(first.data);
    free(second.data);
}

static void runs_are_copied_and_attachments_joined(void **state)
{
    (void)state;
    ts_recording *sources[] = {simulate(KERNELS, (ts_target_options){EVERYTHING}),
                               simulate(KERNELS, (ts_target_options){ROUNDS(3)})};
    int descriptor = scratch_file();
    ts_writer *writer = ts_writer_open(descriptor);
    ts_writer_attach(writer, "notes", "one\0", 4);
    ts_writer_copy_run(writer, sources[0], 0);
    ts_writer_attach(writer, "other", "x", 1);
    ts_writer_copy_run(writer, sources[1], 0);
    ts_writer_attach(writer, "notes", "two", 3);
    ts_recording *both = finish(writer, descriptor);

    ts_buffer notes = {0};
    assert_false(ts_recording_attachment(both, "missing", &notes));
    assert_true(ts_recording_attachment(both, "notes", &notes));
    assert_int_equal(notes.size, 7);
    assert_memory_equal(notes.data, "one\0two", 7);
    assert_int_equal(ts_recording_run_count(both), 2);
    for (uint32_t run = 0; run < 2; run++) {
        char *original = transcript_of(sources[run], 0), *copy = transcript_of(both, run);
        assert_string_equal(original, copy);
        free(original);
        free(copy);
        ts_recording_close(sources[run]);
    }
    free(notes.data);
    ts_recording_close(both);
}

static void a_growing_run_is_copied_bit_by_bit(void **state)
{
    (void)state;
    ts_buffer bytes = simulate_to_bytes(KERNELS, (ts_target_options){ROUNDS(20)});
    int growing = scratch_file(), descriptor = scratch_file();
    ts_recording *source = ts_recording_follow(dup(growing));
    ts_writer *writer = ts_writer_open(descriptor);
    for (uint64_t done = 0, position = 0; done < bytes.size; done += 500) {
        assert_true(ts_write_all(growing, bytes.data + done, TS_MIN(500, bytes.size - done)));
        ts_recording_refresh(source);
        position = ts_writer_continue_run(writer, source, 0, position);
        assert_true(ts_writer_checkpoint(writer, &(ts_error){0}));
    }
    ts_recording *copy = finish(writer, descriptor), *twin = ts_recording_twin(source);
    ts_recording_close(source);
    char *original = transcript_of(twin, 0), *copied = transcript_of(copy, 0);
    assert_contains(copied, "run end 0");
    assert_true(!strcmp(original, copied));
    free(original);
    free(copied);
    free(bytes.data);
    close(growing);
    ts_recording_close(copy);
    ts_recording_close(twin);
}

static void note_host_event(void *context, const ts_host_event *event)
{
    ts_buffer_printf(context, "%s:%u %s;", event->file, event->line, event->text);
}

static void host_events_keep_their_text_and_place(void **state)
{
    (void)state;
    int descriptor = scratch_file();
    ts_writer *writer = ts_writer_open(descriptor);
    ts_sink sink = ts_writer_sink(writer);
    sink.run_begin(sink.context, &(ts_run_info){.title = "caf\xe9.cu"});
    sink.host(sink.context, &(ts_host_event){TS_HOST_OUTPUT, 0, "a\0b", 3, "", 0});
    sink.host(sink.context, &(ts_host_event){TS_HOST_BAD_COPY, 0, "too far", 7, "main.cu", 12});
    sink.run_end(sink.context, &(ts_status){TS_END_FINISHED, ""});
    ts_recording *recording = finish(writer, descriptor);

    const ts_recorded_run *run = ts_recording_run(recording, 0);
    assert_string_equal(run->info.title, "caf\xe9.cu");
    assert_int_equal(run->host_events[0].size, 3);
    assert_memory_equal(run->host_events[0].text, "a\0b", 4);
    assert_int_equal(run->host_events[1].kind, TS_HOST_BAD_COPY);
    ts_buffer played = {0};
    ts_recording_play(recording, 0, &(ts_sink){.context = &played, .host = note_host_event});
    assert_string_equal(played.data, ":0 a;main.cu:12 too far;");
    free(played.data);
    ts_recording_close(recording);
}

static void a_failed_write_cancels_the_run_and_is_reported(void **state)
{
    (void)state;
    int descriptor = open("/dev/null", O_RDONLY);
    ts_writer *writer = ts_writer_open(descriptor);
    ts_error error = {0};
    assert_false(ts_writer_sink(writer).tick(writer));
    assert_false(ts_writer_close(writer, &error));
    assert_contains(error.message, "cannot write the recording: ");
    ts_error_clear(&error);
    close(descriptor);
}

int main(void)
{
    require_nvcc();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_plays_as_it_happened),
        cmocka_unit_test(a_refused_launch_is_kept),
        cmocka_unit_test(lane_values_survive_in_every_pattern),
        cmocka_unit_test(one_seed_gives_the_same_bytes),
        cmocka_unit_test(runs_are_copied_and_attachments_joined),
        cmocka_unit_test(a_growing_run_is_copied_bit_by_bit),
        cmocka_unit_test(host_events_keep_their_text_and_place),
        cmocka_unit_test(a_failed_write_cancels_the_run_and_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
