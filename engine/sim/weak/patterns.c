// Release and acquire patterns: what a strong write carries, and when its reader takes that in.
#include "sim/weak/model.h"

static weak_model *model_of(const weak_access *access)
{
    return access->machine->weak;
}

static void add_link(weak_model *model, weak_links *links, weak_link link)
{
    if (!links->items || links->count == links->capacity) {
        links->capacity = links->capacity ? 2 * links->capacity : 1;
        weak_link *items = ts_arena_alloc(&model->clocks.arena, links->capacity, sizeof *items);
        if (links->items)
            memcpy(items, links->items, links->count * sizeof *items);
        links->items = items;
    }
    links->items[links->count++] = link;
}

bool ts_weak_reaches(const weak_access *acquirer, const weak_release *release, ts_scope scope)
{
    return ts_weak_distance(acquirer->machine, acquirer->moment.block, release->moment.block) <=
           TS_MIN(scope, release->scope);
}

// Takes in what the thread's reads of one word, or of any, have brought within this scope.
static void acquire(const weak_access *access, const weak_word *word)
{
    weak_model *model = model_of(access);
    weak_thread *thread = access->thread;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < thread->reads.count; i++) {
        const weak_link read = thread->reads.items[i];
        const bool applies = !word || read.word == word;
        bool has_more = !applies;
        for (const weak_release *next = applies ? read.releases : NULL; next; next = next->next) {
            model->work++;
            if (!ts_weak_reaches(access, next, access->scope))
                has_more = true;
            else if (!ts_weak_clock_has(thread->known, next->moment))
                thread->known = ts_weak_joined(&model->clocks, thread->known, next->clock);
        }
        if (has_more)
            thread->reads.items[kept++] = read;
    }
    model->work += thread->reads.count;
    thread->reads.count = kept;
}

void ts_weak_observe(const weak_access *access, weak_word *word, weak_write *source)
{
    weak_model *model = model_of(access);
    weak_links *reads = &access->thread->reads;
    if (ts_weak_is_morally_strong(access, source)) {
        if (!ts_weak_knows(access, source)) {
            weak_observer observer = {source->observers, access->moment};
            source->observers = ts_arena_copy(&model->clocks.arena, &observer, sizeof observer);
        }
        const weak_link *last = reads->count ? &reads->items[reads->count - 1] : NULL;
        if (source->releases && !access->is_reduction &&
            !(last && last->releases == source->releases && last->word == word))
            add_link(model, reads, (weak_link){word, source->releases, access->origin});
    }
    if (weak_acquires(access->order) && !access->is_reduction)
        acquire(access, word);
}

static const weak_release *prepended(weak_model *model, weak_release release,
                                     const weak_release *list)
{
    release.next = list;
    return ts_arena_copy(&model->clocks.arena, &release, sizeof release);
}

// A release that is made now, and those of the thread's earlier ones that reach further.
static const weak_release *released(const weak_access *access, const weak_release *earlier)
{
    weak_model *model = model_of(access);
    const weak_moment now = access->moment;
    while (earlier && earlier->scope <= access->scope)
        earlier = earlier->next;
    weak_stamp own = {now.block, 1 + now.thread / TS_WARP_SIZE, 1U << now.thread % TS_WARP_SIZE,
                      now.time};
    return prepended(model,
                     (weak_release){NULL,
                                    ts_weak_stamped(&model->clocks, access->thread->known, own),
                                    now, access->scope, access->origin},
                     earlier);
}

static const weak_release *joined(weak_model *model, const weak_release *own,
                                  const weak_release *rest)
{
    return own && rest ? prepended(model, *own, joined(model, own->next, rest)) : own ? own : rest;
}

const weak_release *ts_weak_releases(const weak_access *access, const weak_word *word,
                                     const weak_release *handed_on)
{
    weak_model *model = model_of(access);
    weak_links *links = &access->thread->releases;
    uint32_t at = 0;
    while (at < links->count && links->items[at].word != word)
        at++;
    model->work += at;
    if (weak_releases(access->order)) {
        if (at == links->count)
            add_link(model, links, (weak_link){word});
        links->items[at].releases = released(access, links->items[at].releases);
    }
    return joined(model, at < links->count ? links->items[at].releases : NULL,
                  joined(model, access->thread->fences, handed_on));
}

void ts_weak_acquire_at_fence(const weak_access *fence)
{
    acquire(fence, NULL);
}

void ts_weak_release_at_fence(const weak_access *fence)
{
    fence->thread->fences = released(fence, fence->thread->fences);
}
