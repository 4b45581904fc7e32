/* Turns the probe's estimates into preliminary hits, and selects the queries of the main pass. */
#include "engine/base/spillable.h"
#include "engine/search/search_state.h"

/* Small enough that one query's subjects are spread over all threads. */
constexpr size_t SUBJECTS_PER_TASK = 128;

void sb_search_run_probe(sb_search *search) {
    sb_search_begin_stage(search, 1);
    search->method->cutoffs->run_probe(search->state, search->batch, search->estimate_lists);
#pragma omp parallel for schedule(dynamic, 8) num_threads(search->context.parallel.thread_count)
    for (size_t i = 0; i < search->query_count; i++)
        sb_estimate_list_truncate(&search->estimate_lists[i],
                                  search->context.parameters->probe.limits);
}

/* Returns the number of a query's estimates that do not sort after `cutoff`. */
static size_t count_estimates(const sb_search *search, size_t query_index, sb_hit_key cutoff) {
    const sb_estimate_list *list = &search->estimate_lists[query_index];
    size_t count = 0;
    for (; count < list->entries.count; count++) {
        sb_spillable_touch(&list->entries.data[count], sizeof(sb_estimate));
        const sb_hit_key key = sb_estimate_to_key(list->entries.data[count]);
        if (sb_hit_key_compare(&key, &cutoff) > 0) break;
    }
    return count;
}

typedef struct {
    size_t query_index, start, end; /* a range of the query's estimates */
} estimate_range;

static void score_ranges(sb_search *search, const estimate_range *ranges) {
    SB_AUTO_FREE SB_ARRAY(estimate_range) tasks = {};
    for (const estimate_range *range = ranges; range < ranges + search->query_count; range++)
        for (size_t start = range->start; start < range->end; start += SUBJECTS_PER_TASK)
            SB_PUSH(tasks, (estimate_range){range->query_index, start,
                                            SB_MIN(start + SUBJECTS_PER_TASK, range->end)});
    sb_search_begin_stage(search, 1);
#pragma omp parallel for schedule(dynamic) num_threads(search->context.parallel.thread_count)
    for (size_t i = 0; i < tasks.count; i++) {
        const estimate_range task = tasks.data[i];
        if (sb_parallel_should_continue(&search->context.parallel, i, tasks.count))
            search->method->cutoffs->score_subjects(
                search->state, task.query_index,
                search->estimate_lists[task.query_index].entries.data + task.start,
                task.end - task.start, &search->hit_lists[task.query_index]);
    }
}

void sb_search_score_leading_estimates(sb_search *search, const sb_hit_cutoffs *estimates) {
    SB_AUTO_FREE estimate_range *ranges = SB_NEW(estimate_range, search->query_count);
    for (size_t i = 0; i < search->query_count; i++)
        ranges[i] = (estimate_range){i, 0, count_estimates(search, i, estimates[i].leading)};
    score_ranges(search, ranges);
}

/* Returns the lowest estimate for which the lists of all fragments are complete. */
static uint32_t get_min_complete_estimate(const sb_hit_cutoffs *estimates) {
    return SB_MAX(sb_get_min_kept_estimate(estimates->leading),
                  (uint32_t)estimates->last.score + 1);
}

static estimate_range select_remaining_estimates(sb_search *search, size_t query_index,
                                                 const sb_hit_cutoffs *estimates,
                                                 int32_t min_score) {
    const sb_probe_parameters *probe = &search->context.parameters->probe;
    uint32_t min_estimate = 0;
    const bool is_probed = search->method->cutoffs->predict_min_estimate(search->state, query_index,
                                                                         min_score, &min_estimate);
    if (is_probed && (probe->completes_all_lists || (probe->completes_full_lists && min_score))) {
        min_estimate = SB_MAX(min_estimate, sb_get_min_kept_estimate(estimates->leading));
    } else if (min_estimate < get_min_complete_estimate(estimates)) {
        search->min_scores[query_index] = min_score;
        sb_preliminary_hit_list_mark_probed(&search->hit_lists[query_index]);
        return (estimate_range){};
    }
    search->min_scores[query_index] = SB_SKIP_MAIN_PASS;
    return (estimate_range){
        query_index, count_estimates(search, query_index, estimates->leading),
        SB_MIN(count_estimates(search, query_index, estimates->last),
               count_estimates(search, query_index,
                               sb_estimate_to_key((sb_estimate){min_estimate, 0})))};
}

void sb_search_score_remaining_estimates(sb_search *search, const sb_hit_cutoffs *estimates,
                                         const sb_hit_cutoffs *reported) {
    SB_AUTO_FREE estimate_range *ranges = SB_NEW(estimate_range, search->query_count);
#pragma omp parallel for schedule(dynamic, 8) num_threads(search->context.parallel.thread_count)
    for (size_t i = 0; i < search->query_count; i++)
        ranges[i] = select_remaining_estimates(search, i, &estimates[i], reported[i].last.score);
    score_ranges(search, ranges);
    for (size_t i = 0; i < search->query_count; i++)
        sb_estimate_list_clear(&search->estimate_lists[i]);
}
