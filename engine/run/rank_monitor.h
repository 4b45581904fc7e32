/* Rank 0's record of which ranks are lost. The others send a heartbeat in every interval. The
 * monitor counts the intervals in which it ran, and not the elapsed time, so no rank times out
 * while rank 0 is blocked or the whole job is suspended. */
#pragma once

constexpr int SB_HEARTBEATS_PER_TIMEOUT = 8;

typedef struct {
    int missed_heartbeat_count;
    bool is_lost;
} sb_monitored_rank;

typedef struct {
    sb_monitored_rank *ranks;
    int rank_count, lost_count;
    bool has_timeout; /* a lost rank may still be running */
    double interval, interval_start;
} sb_rank_monitor;

/* `interval` is the time between heartbeats, in seconds. */
sb_rank_monitor sb_rank_monitor_create(int rank_count, double interval, double now);
void sb_rank_monitor_release(sb_rank_monitor *monitor);

void sb_rank_monitor_record_heartbeat(sb_rank_monitor *monitor, int rank);

/* Returns false if `rank` was already lost. */
bool sb_rank_monitor_record_loss(sb_rank_monitor *monitor, int rank);

/* Starts the next interval if it is due, and calls `on_timeout` for each rank that is not lost and
 * has missed more than SB_HEARTBEATS_PER_TIMEOUT heartbeats. */
void sb_rank_monitor_poll(sb_rank_monitor *monitor, double now,
                          void (*on_timeout)(void *state, int rank), void *state);
