// Puts a warp's matrices together from its accesses and its registers.
#include "tiles/fragments.h"

#include <stdlib.h>
#include <string.h>

#include "tiles/flow/watch.h"

// Following a block takes a while, so the instructions around the wanted one are watched too.
enum { WATCHED_EACH_WAY = 100 };

struct ts_fragment_reader {
    ts_timeline *timeline;
    const ts_launch *launch;
    flow_code *code; // NULL if the launch cannot be followed
    flow_watch watch;
    ts_matrix_work work;
    ts_arena arena;
};

// One lane's share of a load or a store.
typedef struct piece {
    int64_t offset;
    uint32_t region;
    bool is_reported, is_skipped, has_bytes;
    uint8_t bytes[TS_MAX_PIECE_BYTES];
} piece;

typedef struct wanted_warp {
    const ts_module *module;
    uint32_t warp;
} wanted_warp;

static bool is_matrix_event(void *context, const ts_event *event)
{
    const wanted_warp *wanted = context;
    return wanted->module->sites[event->site].is_matrix &&
           (wanted->warp == TS_NONE || event->warp == wanted->warp);
}

uint64_t ts_find_matrix_work(ts_timeline *timeline, uint64_t from, bool backwards, uint32_t block,
                             uint32_t warp)
{
    wanted_warp wanted = {ts_timeline_launch(timeline)->launch.module, warp};
    ts_search search = {backwards, block, TS_NONE, KIND(WARP), is_matrix_event, &wanted};
    return ts_timeline_find(timeline, from, &search);
}

ts_fragment_reader *ts_fragment_reader_open(ts_timeline *timeline)
{
    ts_fragment_reader *reader = ts_alloc(1, sizeof *reader);
    ts_error error = {0};
    reader->timeline = timeline;
    reader->launch = &ts_timeline_launch(timeline)->launch;
    reader->code = ts_flow_prepare(reader->launch, &error);
    ts_error_clear(&error);
    return reader;
}

static void clear_watch(flow_watch *watch)
{
    free(watch->seen.items);
    ts_arena_free(&watch->arena);
    *watch = (flow_watch){0};
}

void ts_fragment_reader_close(ts_fragment_reader *reader)
{
    if (!reader)
        return;
    clear_watch(&reader->watch);
    ts_flow_code_free(reader->code);
    ts_arena_free(&reader->arena);
    free(reader);
}

static uint64_t edge_of_watch(ts_fragment_reader *reader, bool backwards)
{
    const ts_matrix_work *work = &reader->work;
    uint64_t edge = work->step;
    for (int i = 0; i < WATCHED_EACH_WAY; i++) {
        uint64_t next =
            ts_find_matrix_work(reader->timeline, edge, backwards, work->block, work->warp);
        if (next == TS_NO_STEP)
            break;
        edge = next;
    }
    return edge;
}

static const flow_registers *registers_of(ts_fragment_reader *reader)
{
    const ts_matrix_work *work = &reader->work;
    flow_watch *watch = &reader->watch;
    if (reader->code && (watch->block != work->block || watch->warp != work->warp ||
                         work->step < watch->first_step || work->step > watch->last_step)) {
        clear_watch(watch);
        *watch = (flow_watch){work->block, work->warp, edge_of_watch(reader, true),
                              edge_of_watch(reader, false)};
        ts_flow_watch(reader->code, reader->timeline, watch);
    }
    for (size_t i = 0; i < watch->seen.count; i++)
        if (watch->seen.items[i].step == work->step)
            return &watch->seen.items[i];
    return NULL;
}

static uint64_t low_bits(uint64_t value, uint32_t count)
{
    return count < 64 ? value & ((1ULL << count) - 1) : value;
}

static void take_registers(ts_fragment_reader *reader, ts_matrix_operand *operand)
{
    const ts_matrix_instruction *matrix = &reader->work.matrix;
    const ts_fragment *layout = operand->layout;
    const ts_fragment *const order[] = {&matrix->a, &matrix->b, &matrix->c, &matrix->d};
    const flow_registers *registers = registers_of(reader);
    uint32_t first = 0, bits = ts_element_bits(layout->type);
    for (size_t i = 0; order[i] != layout; i++)
        first += order[i]->register_count;
    operand->is_recomputed = true;
    for (uint32_t lane = 0; registers && lane < TS_WARP_SIZE; lane++) {
        for (uint32_t i = 0; i < layout->distinct_count; i++) {
            ts_matrix_place place = ts_fragment_place(layout, lane, i);
            ts_fragment_element *element =
                &operand->elements[place.row * layout->columns + place.column];
            uint64_t whole = registers->rows[first + i / layout->per_register][lane];
            element->bits = low_bits(whole >> i % layout->per_register * bits, bits);
            element->is_known = true;
        }
    }
}

// The pieces that the instruction's site number `part` reports, 32 to a round.
static void read_pieces(ts_fragment_reader *reader, uint32_t part, piece *pieces, uint32_t count)
{
    const ts_matrix_work *work = &reader->work;
    wanted_warp wanted = {reader->launch->module, work->warp};
    ts_search search = {false, work->block, TS_NONE, 0, is_matrix_event, &wanted};
    search.kinds = KIND(WARP) | KIND(LOAD) | KIND(STORE) | KIND(BAD_ACCESS);
    ts_event event;
    uint32_t first = 0, lanes = 0;
    for (uint64_t step = work->step;
         (step = ts_timeline_find(reader->timeline, step, &search)) != TS_NO_STEP &&
         ts_timeline_event(reader->timeline, step, &event) && event.kind != TS_EVENT_WARP;) {
        if (event.site != work->site + part)
            continue;
        first += lanes & event.mask ? TS_WARP_SIZE : 0;
        lanes = lanes & event.mask ? event.mask : lanes | event.mask;
        size_t width = wanted.module->sites[event.site].width;
        TS_EACH_LANE (lane, event.mask) {
            if (first + lane >= count)
                return;
            piece *own = &pieces[first + lane];
            *own = (piece){ts_lane_offset(&event.offsets, lane), event.region, true,
                           event.kind == TS_EVENT_BAD_ACCESS, event.data != NULL};
            if (event.data)
                memcpy(own->bytes, event.data + lane * width, width);
        }
    }
}

// Among the operand's pieces laid end to end, in elements.
static uint32_t memory_index(const ts_matrix_instruction *matrix, const ts_fragment *layout,
                             ts_matrix_place place)
{
    if (!layout->descriptor)
        return ts_matrix_memory_index(matrix, place);
    return (layout == &matrix->a) != layout->is_transposed
               ? place.row * layout->columns + place.column
               : place.column * layout->rows + place.row;
}

static void take_memory(ts_fragment_reader *reader, ts_matrix_operand *operand)
{
    const ts_matrix_instruction *matrix = &reader->work.matrix;
    const ts_fragment *layout = operand->layout;
    uint32_t bits = ts_element_bits(layout->type), count = layout->rows * layout->columns;
    uint32_t width = layout->descriptor ? TS_CHUNK_BYTES : matrix->piece_bytes;
    piece *pieces = ts_alloc(count * bits / 8 / width, sizeof *pieces);
    read_pieces(reader, layout == &matrix->b && matrix->a.descriptor ? 2 : 1, pieces,
                count * bits / 8 / width);
    for (uint32_t i = 0; i < count; i++) {
        ts_matrix_place place = {i / layout->columns, i % layout->columns};
        uint32_t bit = memory_index(matrix, layout, place) * bits, byte = bit / 8 % width;
        const piece *holder = &pieces[bit / 8 / width];
        uint64_t value = 0;
        memcpy(&value, holder->bytes + byte, TS_MAX(bits / 8, 1U));
        bool has_region = holder->is_reported && holder->region < reader->launch->region_count;
        operand->elements[i] = (ts_fragment_element){
            low_bits(value >> bit % 8, bits), holder->offset + byte,
            has_region ? holder->region : TS_NONE, holder->has_bytes, holder->is_skipped};
    }
    free(pieces);
}

static void add_operand(ts_fragment_reader *reader, char role, const ts_fragment *layout)
{
    ts_matrix_operand *operand = &reader->work.operands[reader->work.operand_count++];
    size_t count = (size_t)layout->rows * layout->columns;
    *operand = (ts_matrix_operand){role, layout};
    operand->elements = ts_arena_alloc(&reader->arena, count, sizeof *operand->elements);
    for (size_t i = 0; i < count; i++)
        operand->elements[i].region = TS_NONE;
    if (layout->descriptor || reader->work.matrix.address)
        take_memory(reader, operand);
    else
        take_registers(reader, operand);
}

const ts_matrix_work *ts_read_fragments(ts_fragment_reader *reader, uint64_t step)
{
    ts_matrix_work *work = &reader->work;
    ts_event event;
    if (work->step == step || !ts_timeline_event(reader->timeline, step, &event))
        return work;
    ts_arena_free(&reader->arena);
    *work = (ts_matrix_work){step, event.block, event.warp, event.site, event.origin};
    const ts_module *module = reader->launch->module;
    ts_matrix_instruction *matrix = &work->matrix;
    ts_matrix_decode(&module->instructions[module->sites[event.site].instruction], matrix);
    if (matrix->kind >= TS_MATRIX_MULTIPLY) {
        add_operand(reader, 'a', &matrix->a);
        add_operand(reader, 'b', &matrix->b);
        add_operand(reader, 'c', &matrix->c);
    }
    add_operand(reader, matrix->kind >= TS_MATRIX_MULTIPLY ? 'd' : matrix->role, &matrix->d);
    return work;
}

ts_element_type ts_type_of_packed_factors(const ts_module *module)
{
    for (const ts_site *site = module->sites; site < module->sites + module->site_count; site++) {
        ts_matrix_instruction matrix;
        if (site->is_matrix &&
            !ts_matrix_decode(&module->instructions[site->instruction], &matrix) &&
            matrix.kind >= TS_MATRIX_MULTIPLY)
            return ts_element_bits(matrix.a.type) == 16 ? matrix.a.type : TS_ELEMENT_B16;
    }
    return TS_ELEMENT_B16;
}
