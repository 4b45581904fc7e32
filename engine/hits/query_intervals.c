#include "engine/hits/query_intervals.h"

#include "engine/base/spillable.h"

sb_query_interval sb_make_query_interval(const sb_scoring_options *options, const sb_query *query,
                                         uint32_t oid, const sb_hsp *hsp, bool by_frame) {
    const sb_context *context = &query->contexts[hsp->context];
    sb_query_interval interval = {hsp, hsp->query_start, hsp->query_end, 1, .oid = oid};
    if (options->program->query != SB_SEQUENCE_NUCLEOTIDE) {
        interval.layer = by_frame ? hsp->context : context->frame < 0;
    } else if (context->frame < 0) {
        interval.start = (int32_t)context->length - hsp->query_end;
        interval.end = (int32_t)context->length - hsp->query_start;
    }
    return interval;
}

sb_query_interval *sb_query_intervals_get(const sb_query_intervals *intervals, size_t index) {
    sb_query_interval *interval = &intervals->data[index];
    sb_spillable_touch(interval, sizeof *interval);
    sb_spillable_touch(interval->hsp, sizeof *interval->hsp);
    return interval;
}
