#include "engine/run/progress.h"

#include "engine/base/clock.h"

#include <math.h>

constexpr int MAX_UPDATE_INTERVAL = 60; /* seconds */

sb_progress sb_progress_start(sb_progress_mode mode, const sb_resources *resources,
                              double initial_fraction) {
    if (mode == SB_PROGRESS_NO || !resources->log) return (sb_progress){};
    bool is_terminal = sb_is_log_terminal(resources);
    bool is_requested = mode == SB_PROGRESS_YES;
    if (!is_requested &&
        !(resources->verbose_warnings && (is_terminal || resources->under_mpi_launcher)))
        return (sb_progress){};
    double now = sb_get_monotonic_time();
    return (sb_progress){.log = resources->log,
                         .is_terminal = is_terminal,
                         .was_printed = is_requested && !is_terminal,
                         .start_time = now,
                         .next_update_time =
                             now + (is_requested || is_terminal ? 1 : MAX_UPDATE_INTERVAL),
                         .initial_fraction = initial_fraction};
}

static void append_duration(sb_buffer *line, double seconds) {
    long whole_seconds = lround(fmin(seconds, 1e9));
    sb_put_format(line, "%ld:%02ld:%02ld", whole_seconds / 3600, whole_seconds / 60 % 60,
                  whole_seconds % 60);
}

void sb_progress_print(sb_progress *progress, double fraction_done, double now) {
    double elapsed = now - progress->start_time,
           run_fraction = fraction_done - progress->initial_fraction;
    sb_buffer line = {};
    sb_put_format(&line, "scatterblast: %.0f%% searched in ", floor(100 * fraction_done));
    append_duration(&line, elapsed);
    if (run_fraction > 0 && fraction_done < 1) {
        sb_put_text(&line, ", about ");
        append_duration(&line, elapsed * (1 - fraction_done) / run_fraction);
        sb_put_text(&line, " left");
    }
    fprintf(progress->log, progress->is_terminal ? "\r%s\033[K\r" : "%s\n",
            sb_buffer_get_string(&line));
    free(line.data);
    progress->was_printed = true;
    progress->next_update_time =
        now + (progress->is_terminal ? 0.5 : fmin(fmax(elapsed / 4, 1), MAX_UPDATE_INTERVAL));
}

void sb_progress_finish(sb_progress *progress, bool is_finished) {
    if (progress->was_printed && progress->is_terminal)
        fputs("\033[K", progress->log);
    else if (progress->was_printed && is_finished)
        sb_progress_print(progress, 1, sb_get_monotonic_time());
    *progress = (sb_progress){};
}
