#include "event/mbarrier.h"

#include <inttypes.h>
#include <string.h>

void ts_mbarrier_advance(ts_mbarrier *mbarrier)
{
    mbarrier->phase++;
    mbarrier->pending = mbarrier->expected;
    mbarrier->expected_bytes = mbarrier->arrived_bytes = 0;
}

bool ts_mbarrier_step(ts_mbarrier *mbarrier, ts_sync step, uint32_t amount)
{
    if (step == TS_SYNC_INIT)
        *mbarrier = (ts_mbarrier){true, .expected = amount, .pending = amount};
    mbarrier->is_valid &= step != TS_SYNC_INVALIDATE;
    if (!mbarrier->is_valid)
        return false;
    if (step == TS_SYNC_ARRIVE_DROP)
        mbarrier->expected -= amount;
    if (ts_is_arrival(step))
        mbarrier->pending -= step == TS_SYNC_ARRIVE_AFTER_COPIES ? 1 : amount;
    else if (step == TS_SYNC_EXPECT_TX)
        mbarrier->expected_bytes += amount;
    else if (step == TS_SYNC_COMPLETE_TX)
        mbarrier->arrived_bytes += amount;
    else
        return false;
    if (mbarrier->pending || mbarrier->expected_bytes != mbarrier->arrived_bytes)
        return false;
    ts_mbarrier_advance(mbarrier);
    return true;
}

void ts_mbarrier_describe(const ts_mbarrier *mbarrier, ts_buffer *text)
{
    if (!mbarrier->is_valid) {
        ts_buffer_printf(text, "is not initialised");
        return;
    }
    ts_buffer_printf(text, "has had %" PRId64 " of %" PRId64 " arrival%s",
                     mbarrier->expected - mbarrier->pending, mbarrier->expected,
                     mbarrier->expected == 1 ? "" : "s");
    if (mbarrier->expected_bytes || mbarrier->arrived_bytes)
        ts_buffer_printf(text, " and %" PRId64 " of %" PRId64 " bytes", mbarrier->arrived_bytes,
                         mbarrier->expected_bytes);
}

uint32_t ts_sync_amount(const ts_event *event, uint32_t lane)
{
    uint64_t amount = 0;
    if (event->data)
        memcpy(&amount, event->data + lane * sizeof amount, sizeof amount);
    return (uint32_t)amount;
}
