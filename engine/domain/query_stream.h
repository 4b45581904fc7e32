/* The searchable contexts of a batch, concatenated for the diagonal scan. The queries are sorted by
 * gap trigger, because a range of the stream is scanned with its lowest one. */
#pragma once

#include "engine/hits/batch.h"

typedef struct {
    size_t offset; /* in the stream; the separator after a context belongs to it */
    const sb_context *context;
    uint32_t query_index;
    int32_t query_trigger; /* the lowest gap trigger of the query's contexts */
} sb_stream_frame;

typedef struct {
    SB_ARRAY(uint8_t) residues;
    SB_ARRAY(sb_stream_frame) frames; /* followed by one whose offset is the stream's length */
    /* Indexes of `frames` that divide the stream into groups of whole queries, from 0 to the number
     * of frames. */
    SB_ARRAY(size_t) group_bounds;
} sb_query_stream;

/* Borrows the contexts of `batch`. */
void sb_query_stream_init(sb_query_stream *stream, const sb_batch *batch);
void sb_query_stream_release(sb_query_stream *stream);
