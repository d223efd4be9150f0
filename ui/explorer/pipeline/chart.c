// Stages and warps down the screen and time across it, above the state of each mbarrier.
#include "explorer/pipeline/chart.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/arrays.h"
#include "explorer/describe.h"

enum {
    NAME_WIDTH = 18,
    STATE_WIDTH = 9,
    ROOMY = 120, // from this width on, both of those are wider
    ROOMY_NAME_WIDTH = 30,
    ROOMY_STATE_WIDTH = 22,
    WIDEST_MOMENT = 4,
    MBARRIER_WIDTH = 76,
};

typedef struct chart {
    explorer *app;
    const ts_pipeline *pipeline;
    area place;
    int row; // the next to be drawn, which may be out of sight
    int name_width, time_x, moment_width;
    size_t first_moment, moment_count; // those shown
    ts_buffer text;
} chart;

static const struct {
    mark look;
    const char *word;
} states[] = {
    [TS_STAGE_FILLING] = {{"w", ROLE_JUST_WRITTEN}, "filling"},
    [TS_STAGE_READY] = {{GLYPH_BARRIER, ROLE_GOOD}, "ready"},
    [TS_STAGE_READ] = {{"r", ROLE_JUST_READ}, "in use"},
    [TS_STAGE_FILLING | TS_STAGE_READ] = {{"!", ROLE_ERROR | STYLE_REVERSE}, "both"},
    [0] = {{GLYPH_UNWRITTEN, ROLE_FAINT}, "free"},
};

size_t current_moment(const explorer *app, const ts_pipeline *pipeline)
{
    size_t moment = pipeline->moments.count - 1;
    while (moment && pipeline->moments.items[moment] > app->view.step)
        moment--;
    return moment;
}

static area next_row(chart *self)
{
    int row = self->row++;
    return row < 0 ? (area){self->place.canvas} : area_row(self->place, row);
}

static ts_period shown_period(const chart *self, size_t column)
{
    size_t moment = self->first_moment + column;
    const uint64_t *steps = self->pipeline->moments.items;
    return (ts_period){steps[moment], moment + 1 < self->pipeline->moments.count
                                          ? steps[moment + 1]
                                          : steps[moment] + 1};
}

static area moment_place(const chart *self, area row, size_t column)
{
    area place =
        area_part(row, self->time_x + (int)column * self->moment_width, 0, self->moment_width, 1);
    area_on_click(place, (request){.action = "seek",
                                   .numbers = {(int64_t)shown_period(self, column).first,
                                               self->app->view.block}});
    return place;
}

// Draws the text that has been gathered, in the name's place or in the state's.
static void draw_label(chart *self, area row, bool is_state, style look)
{
    int x = is_state ? self->name_width : 0, end = is_state ? self->time_x : self->name_width;
    draw_fitted(area_part(row, x, 0, end - x - 1, 1), 0, 0, look, ts_buffer_text(&self->text));
    ts_buffer_clear(&self->text);
}

static const char *stage_symbol(uint32_t stage, char symbol[2])
{
    static const char symbols[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    symbol[0] = symbols[stage % (sizeof symbols - 1)];
    symbol[1] = '\0';
    return symbol;
}

static void draw_time_axis(chart *self, size_t now)
{
    area row = next_row(self);
    draw_text(row, 0, 0, ROLE_FAINT, "stage");
    draw_text(row, self->name_width, 0, ROLE_FAINT, "now");
    for (size_t i = 0; i < self->moment_count; i++) {
        area place = moment_place(self, row, i);
        bool is_past = self->first_moment + i < now;
        area_fill(place, is_past ? ROLE_RUNNING : ROLE_RULE, is_past ? GLYPH_PAST : GLYPH_FUTURE);
        ts_period period = shown_period(self, i);
        mark found = steps_mark(self->app, self->app->view.block, period.first, period.end - 1);
        if (found.glyph)
            draw_text(place, 0, 0, found.look, found.glyph);
        if (self->first_moment + i == now)
            draw_text(place, 0, 0, found.glyph ? found.look : ROLE_STRONG, GLYPH_NOW);
    }
    if (self->first_moment)
        draw_text(row, self->time_x - 1, 0, ROLE_STRONG, GLYPH_LEFT);
    if (self->first_moment + self->moment_count < self->pipeline->moments.count)
        draw_text(row, row.width - 1, 0, ROLE_STRONG, GLYPH_RIGHT);
}

// Its first cell, less the zeros at the end that do not tell it from another stage.
static void add_stage_name(chart *self, const ts_stage *stage)
{
    ts_buffer *text = &self->text;
    size_t start = text->size;
    part_of_array(self->app, stage->region, stage->offset, 1, text);
    const shown_array *array = array_holding(self->app, stage->region, stage->offset);
    size_t neighbours = 0;
    for (size_t i = 0; i < self->pipeline->stages.count; i++) {
        const ts_stage *each = &self->pipeline->stages.items[i];
        neighbours += array_holding(self->app, each->region, each->offset) == array;
    }
    while (ts_has_suffix(text->data, "[0]") &&
           (neighbours == 1 || strchr(text->data + start, '[') < strrchr(text->data, '[')))
        text->data[text->size -= strlen("[0]")] = '\0';
}

static void draw_stage(chart *self, uint32_t index)
{
    const ts_stage *stage = &self->pipeline->stages.items[index];
    area row = next_row(self);
    if (!row.height)
        return;
    ts_buffer_printf(&self->text, "%s ", stage_symbol(index, (char[2]){0}));
    add_stage_name(self, stage);
    if (row.width >= ROOMY)
        ts_buffer_printf(&self->text, ", %u B", stage->size);
    draw_label(self, row, false, ROLE_STRONG);
    unsigned now = ts_stage_state(stage, self->app->view.step);
    ts_buffer_printf(&self->text, "%s", states[now].word);
    draw_label(self, row, true, states[now].look.look);
    for (size_t i = 0; i < self->moment_count; i++) {
        mark look = states[ts_stage_state(stage, shown_period(self, i).first)].look;
        area_fill(moment_place(self, row, i), look.look, look.glyph);
    }
}

static void add_warps(uint32_t warps, ts_buffer *text)
{
    ts_buffer_printf(text, "w");
    for (const char *gap = ""; warps; gap = ",") {
        uint32_t first = first_lane(warps), run = warps & ~(warps + (1U << first));
        ts_buffer_printf(text, "%s%u", gap, first);
        if (lane_count(run) > 1)
            ts_buffer_printf(text, "-%u", first + lane_count(run) - 1);
        warps &= ~run;
    }
}

static void add_mbarrier_name(chart *self, uint32_t index)
{
    const ts_mbarrier_history *mbarrier = &self->pipeline->mbarriers.items[index];
    part_of_array(self->app, mbarrier->region, mbarrier->offset, sizeof(uint64_t), &self->text);
}

// Work of the row's kind hides a wait, and later work hides earlier work.
static void prefer(const ts_warp_task **kept, const ts_warp_task *task)
{
    if (!*kept || task->kind >= (*kept)->kind)
        *kept = task;
}

static void draw_present_task(chart *self, area row, const ts_warp_task *task)
{
    bool waits = task->kind < TS_TASK_READ, is_roomy = row.width >= ROOMY;
    if (!waits)
        ts_buffer_printf(&self->text, "%s %s", task->kind == TS_TASK_READ ? "reads" : "fills",
                         stage_symbol(task->subject, (char[2]){0}));
    else if (task->kind == TS_TASK_WAIT_AT_BARRIER)
        ts_buffer_printf(&self->text, is_roomy ? "waits at a barrier" : "waits");
    else
        ts_buffer_printf(&self->text, is_roomy ? "waits for " : "waits");
    if (task->kind == TS_TASK_WAIT_FOR_MBARRIER && is_roomy)
        add_mbarrier_name(self, task->subject);
    draw_label(self, row, true, waits ? ROLE_WAITING : ROLE_TEXT);
}

static void draw_warps(chart *self, uint32_t warps, ts_task_kind kind)
{
    area row = next_row(self);
    if (!row.height)
        return;
    ts_buffer_printf(&self->text, kind == TS_TASK_FILL ? "producer " : "consumer ");
    add_warps(warps, &self->text);
    draw_label(self, row, false, ROLE_TEXT);
    const ts_warp_task **shown = ts_alloc(self->moment_count, sizeof *shown), *present = NULL;
    const ts_period now = {self->app->view.step, self->app->view.step + 1};
    const ts_period page = {shown_period(self, 0).first,
                            shown_period(self, self->moment_count - 1).end};
    for (size_t i = 0; i < self->pipeline->tasks.count; i++) {
        const ts_warp_task *task = &self->pipeline->tasks.items[i];
        if (!(warps >> task->warp & 1) || (task->kind >= TS_TASK_READ && task->kind != kind))
            continue;
        if (ts_periods_meet(task->period, now))
            prefer(&present, task);
        for (size_t k = 0; ts_periods_meet(task->period, page) && k < self->moment_count; k++)
            if (ts_periods_meet(task->period, shown_period(self, k)))
                prefer(&shown[k], task);
    }
    if (present)
        draw_present_task(self, row, present);
    style look = states[kind == TS_TASK_FILL ? TS_STAGE_FILLING : TS_STAGE_READ].look.look;
    for (size_t k = 0; k < self->moment_count; k++) {
        area place = moment_place(self, row, k);
        if (shown[k] && shown[k]->kind == kind)
            area_fill(place, look, stage_symbol(shown[k]->subject, (char[2]){0}));
        else if (shown[k])
            area_fill(place, ROLE_WAITING, GLYPH_RULE);
    }
    free(shown);
}

// Warps that fill, or read, the same stages share a row.
static void draw_roles(chart *self, ts_task_kind kind)
{
    for (uint32_t left = UINT32_MAX, alike; left; left &= ~alike) {
        bool has_role = false;
        alike = left;
        for (size_t i = 0; i < self->pipeline->stages.count; i++) {
            const ts_stage *stage = &self->pipeline->stages.items[i];
            uint32_t warps = kind == TS_TASK_FILL ? stage->writers : stage->readers;
            bool takes_part = warps >> first_lane(left) & 1;
            alike &= takes_part ? warps : ~warps;
            has_role |= takes_part;
        }
        if (has_role)
            draw_warps(self, alike, kind);
    }
}

static void draw_legend(chart *self)
{
    static const unsigned order[] = {TS_STAGE_FILLING, TS_STAGE_READY, TS_STAGE_READ, 0,
                                     TS_STAGE_FILLING | TS_STAGE_READ};
    area row = next_row(self);
    int x = row.width >= ROOMY ? self->time_x : 0;
    for (size_t i = 0; i < TS_COUNT(order); i++) {
        x = draw_text(row, x, 0, states[order[i]].look.look, states[order[i]].look.glyph);
        x = draw_format(row, x, 0, ROLE_FAINT, " %s  ",
                        order[i] > TS_STAGE_READ ? "read while filling" : states[order[i]].word);
    }
    draw_text(row, draw_text(row, x, 0, ROLE_WAITING, GLYPH_RULE), 0, ROLE_FAINT, " warps wait");
}

static uint32_t warps_waiting_for(const chart *self, uint32_t mbarrier)
{
    const ts_period now = {self->app->view.step, self->app->view.step + 1};
    uint32_t warps = 0;
    for (size_t i = 0; i < self->pipeline->tasks.count; i++) {
        const ts_warp_task *task = &self->pipeline->tasks.items[i];
        if (task->kind == TS_TASK_WAIT_FOR_MBARRIER && task->subject == mbarrier &&
            ts_periods_meet(task->period, now))
            warps |= 1U << task->warp;
    }
    return warps;
}

enum { PHASE_X = 22, ARRIVALS_X = 29, BYTES_X = 46, WAITING_X = 59 };

static void draw_mbarrier(chart *self, area row, uint32_t index)
{
    add_mbarrier_name(self, index);
    draw_fitted(area_part(row, 0, 0, PHASE_X - 1, 1), 0, 0, ROLE_STRONG, self->text.data);
    ts_buffer_clear(&self->text);
    const ts_mbarrier *state =
        ts_mbarrier_at(&self->pipeline->mbarriers.items[index], self->app->view.step);
    if (!state || !state->is_valid) {
        draw_text(row, PHASE_X, 0, ROLE_FAINT, "not initialised");
    } else {
        draw_format(row, PHASE_X, 0, ROLE_TEXT, "%u", state->phase);
        draw_format(row, ARRIVALS_X, 0, ROLE_TEXT, "%" PRId64 " of %" PRId64, state->pending,
                    state->expected);
        int64_t due = state->expected_bytes - state->arrived_bytes;
        draw_format(row, BYTES_X, 0, due ? ROLE_TEXT : ROLE_FAINT, "%" PRId64, due);
    }
    uint32_t warps = warps_waiting_for(self, index);
    if (warps)
        add_warps(warps, &self->text);
    draw_fitted(row, WAITING_X, 0, ROLE_WAITING, ts_buffer_text(&self->text));
    ts_buffer_clear(&self->text);
}

static void draw_mbarriers(chart *self)
{
    uint32_t count = (uint32_t)self->pipeline->mbarriers.count;
    int across = TS_MIN(TS_MAX(self->place.width / MBARRIER_WIDTH, 1), (int)count);
    area row = next_row(self);
    for (int i = 0; i < across; i++) {
        area heading = area_from(row, i * MBARRIER_WIDTH, 0);
        draw_text(heading, 0, 0, ROLE_FAINT, "mbarrier");
        draw_text(heading, PHASE_X, 0, ROLE_FAINT, "phase");
        draw_text(heading, ARRIVALS_X, 0, ROLE_FAINT, "arrivals pending");
        draw_text(heading, BYTES_X, 0, ROLE_FAINT, "bytes due");
        draw_text(heading, WAITING_X, 0, ROLE_FAINT, "who waits");
    }
    for (uint32_t i = 0; i < count; i++) {
        row = i % (uint32_t)across ? row : next_row(self);
        if (row.height)
            draw_mbarrier(
                self, area_part(row, (int)i % across * MBARRIER_WIDTH, 0, MBARRIER_WIDTH - 1, 1),
                i);
    }
}

int draw_pipeline_chart(explorer *app, const ts_pipeline *pipeline, area place, int first_row)
{
    bool is_roomy = place.width >= ROOMY;
    chart self = {app, pipeline, place, -first_row, is_roomy ? ROOMY_NAME_WIDTH : NAME_WIDTH};
    self.time_x = self.name_width + (is_roomy ? ROOMY_STATE_WIDTH : STATE_WIDTH);
    size_t room = (size_t)TS_MAX(place.width - self.time_x - 1, 1), count = pipeline->moments.count;
    size_t now = current_moment(app, pipeline);
    self.moment_width = (int)TS_MIN(TS_MAX(room / count, 1U), WIDEST_MOMENT);
    self.first_moment = (size_t)page_start((int64_t)now, (int64_t)count, (int64_t)room);
    self.moment_count = TS_MIN(count - self.first_moment, room);
    if (pipeline->stages.count) {
        draw_time_axis(&self, now);
        for (uint32_t i = 0; i < pipeline->stages.count; i++)
            draw_stage(&self, i);
        draw_roles(&self, TS_TASK_FILL);
        draw_roles(&self, TS_TASK_READ);
        draw_legend(&self);
    }
    self.row += pipeline->stages.count && pipeline->mbarriers.count;
    if (pipeline->mbarriers.count)
        draw_mbarriers(&self);
    free(self.text.data);
    return self.row + first_row;
}
