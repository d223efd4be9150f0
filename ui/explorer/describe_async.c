// Sentences for the steps of groups, mbarriers and clusters.
#include "event/mbarrier.h"
#include "explorer/arrays.h"
#include "explorer/describe.h"

const char *agent_name(ts_agent agent)
{
    static const char *const names[] = {[TS_AGENT_COPY] = "cp.async",
                                        [TS_AGENT_BULK] = "bulk copy",
                                        [TS_AGENT_STORE] = "st.async",
                                        [TS_AGENT_WGMMA] = "wgmma"};
    return names[agent];
}

// `s` ends a verb for one thread.
static style describe_mbarrier_step(const explorer *app, const ts_event *event, const char *s,
                                    ts_buffer *text)
{
    const ts_site *site = &app->module->sites[event->site];
    uint32_t lane = first_lane(event->mask);
    uint32_t amount = ts_sync_amount(event, lane);
    bool has_failed = site->sync == TS_SYNC_WAIT && amount & TS_WAIT_FAILED;
    switch (site->sync) {
    case TS_SYNC_INIT:
        ts_buffer_printf(text, "set%s a count of %u for ", s, amount);
        break;
    case TS_SYNC_INVALIDATE:
        ts_buffer_printf(text, "invalidate%s ", s);
        break;
    case TS_SYNC_EXPECT_TX:
        ts_buffer_printf(text, "expect%s %u bytes at ", s, amount);
        break;
    case TS_SYNC_COMPLETE_TX:
        ts_buffer_printf(text, "deliver%s %u bytes to ", s, amount);
        break;
    case TS_SYNC_AWAIT_COPIES:
    case TS_SYNC_ARRIVE_AFTER_COPIES:
        ts_buffer_printf(text, "tie%s earlier cp.asyncs to ", s);
        break;
    case TS_SYNC_WAIT:
        ts_buffer_printf(text,
                         has_failed ? "wait%s for an %s phase of " : "find%s an %s phase over at ",
                         s, amount & TS_WAIT_PARITY ? "odd" : "even");
        break;
    default:
        ts_buffer_printf(text, site->sync == TS_SYNC_ARRIVE ? "arrive%s at " : "drop%s out of ", s);
    }
    part_of_array(app, event->region, ts_lane_offset(&event->offsets, lane), site->width, text);
    if (event->peer)
        ts_buffer_printf(text, " of block %u", ts_owning_block(event));
    return has_failed ? ROLE_WAITING : site->sync == TS_SYNC_WAIT ? ROLE_GOOD : ROLE_SYNC;
}

style describe_sync(const explorer *app, const ts_event *event, const char *s, ts_buffer *text)
{
    const ts_site *site = &app->module->sites[event->site];
    switch (site->sync) {
    case TS_SYNC_COMMIT_GROUP:
        ts_buffer_printf(text, "commit%s a %s group", s, agent_name(site->agent));
        return ROLE_SYNC;
    case TS_SYNC_WAIT_GROUP:
    case TS_SYNC_WAIT_GROUP_READ:
        ts_buffer_printf(text, "wait%s for all %s groups", s, agent_name(site->agent));
        if (site->groups_left)
            ts_buffer_printf(text, " but the last %u", site->groups_left);
        ts_buffer_printf(text, site->sync == TS_SYNC_WAIT_GROUP ? "" : " to read their sources");
        return ROLE_SYNC;
    case TS_SYNC_WGMMA_FENCE:
        ts_buffer_printf(text, "fence%s the registers for wgmma", s);
        return ROLE_SYNC;
    case TS_SYNC_PROXY_FENCE:
        ts_buffer_printf(text, "fence%s the %s proxy", s, site->operation);
        return ROLE_SYNC;
    case TS_SYNC_CLUSTER_ARRIVE:
        ts_buffer_printf(text, "arrive%s at the cluster's barrier", s);
        return ROLE_WAITING;
    case TS_SYNC_CLUSTER_WAIT:
        ts_buffer_printf(text, "leave%s the cluster's barrier", s);
        return ROLE_GOOD;
    default:
        return describe_mbarrier_step(app, event, s, text);
    }
}
