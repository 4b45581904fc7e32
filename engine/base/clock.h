/* The monotonic clock, for timers and timeouts, and the local time, for dates in files. */
#pragma once

#include "engine/base/buffer.h"

double sb_get_monotonic_time(void); /* in seconds */

#define SB_TIMESTAMP_FORMAT "%m/%d/%Y %H:%M:%S" /* of BLAST+'s logs */

void sb_put_local_time(sb_buffer *out, const char *strftime_format);
