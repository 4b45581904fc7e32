/* Reads records from a blocking source in a background thread, so that the consumer can take the
 * complete records without waiting for the next one. The read-ahead is bounded. */
#pragma once

#include "engine/base/buffer.h"

typedef struct sb_prefetcher sb_prefetcher;

/* Replaces the contents of `record` with the next record, or empties it at the end of the input.
 * Its thread can be cancelled while it blocks, so `source` must own all that it allocates. */
typedef sb_status sb_record_source(void *source, sb_buffer *record, sb_error *err);

/* Only the background thread may use `source` until the end of the input has been taken, or the
 * prefetcher is destroyed. On failure *out is nullptr. */
sb_status sb_prefetcher_start(sb_record_source *read_record, void *source, sb_prefetcher **out,
                              sb_error *err);
void sb_prefetcher_destroy(sb_prefetcher *prefetcher); /* accepts nullptr */

/* Waits for `timeout` seconds, or until the read-ahead is full or the input ends. Then replaces the
 * contents of `records` with the records read so far, concatenated. Returns the source's status. */
sb_status sb_prefetcher_take_records(sb_prefetcher *prefetcher, double timeout, sb_buffer *records,
                                     bool *has_ended, sb_error *err);
