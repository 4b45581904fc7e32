/* Prints the fraction searched and the estimated remaining time: as one redrawn line on a terminal,
 * and otherwise as separate lines at increasing intervals. */
#pragma once

#include "engine/run/resources.h"

typedef struct {
    FILE *log; /* nullptr if progress is disabled */
    bool is_terminal, was_printed;
    double start_time, next_update_time;
    double initial_fraction; /* completed by an earlier run */
} sb_progress;

sb_progress sb_progress_start(sb_progress_mode mode, const sb_resources *resources,
                              double initial_fraction);

static inline bool sb_progress_is_due(const sb_progress *progress, double now) {
    return progress->log && now >= progress->next_update_time;
}

void sb_progress_print(sb_progress *progress, double fraction_done, double now);

/* Leaves the log at the start of a line. */
void sb_progress_finish(sb_progress *progress, bool is_finished);
