#include "engine/run/rank_monitor.h"

#include "engine/base/memory.h"

sb_rank_monitor sb_rank_monitor_create(int rank_count, double interval, double now) {
    return (sb_rank_monitor){SB_NEW(sb_monitored_rank, (size_t)rank_count), rank_count,
                             .interval = interval, .interval_start = now};
}

void sb_rank_monitor_release(sb_rank_monitor *monitor) { free(monitor->ranks); }

void sb_rank_monitor_record_heartbeat(sb_rank_monitor *monitor, int rank) {
    monitor->ranks[rank].missed_heartbeat_count = 0;
}

bool sb_rank_monitor_record_loss(sb_rank_monitor *monitor, int rank) {
    if (monitor->ranks[rank].is_lost) return false;
    monitor->ranks[rank].is_lost = true;
    monitor->lost_count++;
    return true;
}

void sb_rank_monitor_poll(sb_rank_monitor *monitor, double now,
                          void (*on_timeout)(void *state, int rank), void *state) {
    if (now - monitor->interval_start < monitor->interval) return;
    monitor->interval_start = now;
    for (int rank = 1; rank < monitor->rank_count; rank++) {
        sb_monitored_rank *monitored = &monitor->ranks[rank];
        if (monitored->is_lost || ++monitored->missed_heartbeat_count <= SB_HEARTBEATS_PER_TIMEOUT)
            continue;
        monitor->has_timeout = true;
        on_timeout(state, rank);
    }
}
