/* The state of an sb_search, private to this directory. */
#pragma once

#include "engine/search/search.h"

struct sb_search {
    sb_search_context context;
    const sb_search_method *method;
    void *state;
    /* The same as the two above, except with -use_sw_tback. */
    const sb_search_method *traceback_method;
    void *traceback_state;
    const sb_batch *batch;

    /* One element per query. estimate_lists and min_scores are nullptr without a probe. */
    size_t query_count;
    sb_estimate_list *estimate_lists;
    int32_t *min_scores;
    sb_preliminary_hit_list *hit_lists;
    sb_buffer *hits; /* the best sb_hit records so far, in order; spillable */
};

/* Makes a stage's progress start at 0. */
static inline void sb_search_begin_stage(sb_search *search, double phase_end) {
    search->context.parallel.phase_start = 0;
    search->context.parallel.phase_end = phase_end;
}
