#include "engine/base/clock.h"

#include <time.h>

double sb_get_monotonic_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void sb_put_local_time(sb_buffer *out, const char *strftime_format) {
    const time_t seconds = time(nullptr);
    struct tm now;
    char text[128];
    sb_put_bytes(out, text,
                 strftime(text, sizeof text, strftime_format, localtime_r(&seconds, &now)));
}
