// What the driver does for a kernel: printf, assert, malloc and free; also traps and sleep.
#include <stdlib.h>

#include "event/printf.h"
#include "sim/weak/weak.h"

typedef struct caller {
    const sim_turn *turn;
    unsigned lane;
    uint64_t arguments; // their address
} caller;

static bool read_argument(void *context, uint32_t offset, void *bytes, uint32_t size)
{
    const caller *from = context;
    return ts_sim_fetch(from->turn, from->lane, from->arguments + offset, bytes, size) == size;
}

static bool read_string(void *context, uint64_t address, ts_buffer *text)
{
    const caller *from = context;
    char found[TS_MAX_PRINTF_STRING];
    size_t size = ts_sim_fetch(from->turn, from->lane, address, found, sizeof found);
    ts_buffer_add(text, found, strnlen(found, size));
    return size;
}

static bool report_text(sim_turn *turn, const sim_op *op, ts_event_kind kind, uint32_t lanes,
                        const char *text, size_t size)
{
    ts_event event = sim_event(turn, op, kind);
    event.mask = lanes;
    event.data = (const uint8_t *)text;
    event.size = (uint32_t)size;
    return op->site == TS_NONE || sim_report(turn->machine, &event);
}

bool ts_do_printf(sim_turn *turn, const sim_op *op)
{
    ts_buffer format = {0}, text = {0};
    TS_EACH_LANE (lane, turn->lanes) {
        caller from = {turn, lane, sim_row_at(turn, op->in[1])->lane[lane]};
        ts_printf_arguments arguments = {&from, read_argument, read_string};
        ts_buffer_clear(&format);
        ts_buffer_clear(&text);
        int result = -1;
        if (read_string(&from, sim_row_at(turn, op->in[0])->lane[lane], &format))
            result = ts_printf_format(ts_buffer_text(&format), &arguments, &text);
        sim_row_at(turn, op->out[0])->lane[lane] = (uint32_t)result;
        report_text(turn, op, TS_EVENT_PRINT, 1U << lane, ts_buffer_text(&text), text.size);
    }
    free(format.data);
    free(text.data);
    turn->machine->epoch++;
    return !turn->machine->has_ended;
}

bool ts_do_assert(sim_turn *turn, const sim_op *op)
{
    caller from = {.turn = turn, .lane = sim_first_lane(turn->lanes)};
    ts_buffer expression = {0};
    read_string(&from, sim_row_at(turn, op->in[0])->lane[from.lane], &expression);
    const char *text = ts_buffer_text(&expression);
    report_text(turn, op, TS_EVENT_ABORT, turn->lanes, text, expression.size);
    ts_sim_fail(turn, TS_END_ABORTED, "assertion `%s` failed", text);
    free(expression.data);
    return false;
}

bool ts_do_trap(sim_turn *turn, const sim_op *op)
{
    report_text(turn, op, TS_EVENT_ABORT, turn->lanes, "trap", strlen("trap"));
    return ts_sim_fail(turn, TS_END_ABORTED, "the kernel ran into a trap");
}

// NULL if the launch has no heap.
static const sim_allocation *find_heap(const sim_machine *machine)
{
    const ts_region *region = ts_sim_region_with_role(machine->launch, TS_ROLE_HEAP);
    sim_allocation *allocation =
        region ? ts_sim_allocation_at(machine->memory, region->address, region->size) : NULL;
    if (allocation && !allocation->heap)
        allocation->heap = ts_alloc(1, ts_heap_state_size(allocation->size));
    return allocation;
}

static bool report_heap_block(sim_turn *turn, const sim_op *op, unsigned lane, uint64_t address)
{
    if (!sim_reports(turn, op))
        return true;
    const ts_launch *launch = turn->machine->launch;
    ts_event event = sim_event(turn, op, launch->module->sites[op->site].kind);
    event.mask = 1U << lane;
    event.region = ts_region_at(launch, address);
    event.offsets.base =
        (int64_t)(address - (event.region == TS_NONE ? 0 : launch->regions[event.region].address));
    if (event.kind == TS_EVENT_MALLOC)
        event.data = (const uint8_t *)sim_row_at(turn, op->in[0]);
    return sim_report(turn->machine, &event);
}

bool ts_do_malloc(sim_turn *turn, const sim_op *op)
{
    const sim_allocation *heap = find_heap(turn->machine);
    const sim_row *sizes = sim_row_at(turn, op->in[0]);
    TS_EACH_LANE (lane, turn->lanes) {
        uint64_t offset =
            heap ? ts_heap_take(heap->heap, heap->size, sizes->lane[lane]) : TS_HEAP_IS_FULL;
        uint64_t address = offset == TS_HEAP_IS_FULL ? 0 : heap->address + offset;
        if (address && !report_heap_block(turn, op, lane, address))
            return false;
        if (address && turn->machine->weak)
            ts_weak_await(turn, 1U << lane, heap->bytes);
        sim_row_at(turn, op->out[0])->lane[lane] = address;
        turn->machine->epoch += address != 0;
    }
    return true;
}

bool ts_do_free(sim_turn *turn, const sim_op *op)
{
    const sim_allocation *heap = find_heap(turn->machine);
    TS_EACH_LANE (lane, turn->lanes) {
        uint64_t address = sim_row_at(turn, op->in[0])->lane[lane];
        if (address && !report_heap_block(turn, op, lane, address))
            return false;
        if (heap)
            ts_heap_give_back(heap->heap, heap->size, address - heap->address);
    }
    if (heap && turn->machine->weak)
        ts_weak_signal(turn, turn->lanes, heap->bytes);
    turn->machine->epoch++;
    return true;
}

bool ts_do_sleep(sim_turn *turn, const sim_op *op)
{
    const sim_row *nanoseconds = sim_row_at(turn, op->in[0]);
    turn->machine->clock += (uint32_t)nanoseconds->lane[sim_first_lane(turn->lanes)];
    turn->warp->has_polled = true;
    turn->path->pc++;
    turn->is_over = true;
    return false;
}
