#include "engine/protein/seed/exhaustive_scan.h"

#include "engine/align/subject.h"
#include "engine/db/subject_ranges.h"
#include "engine/protein/diagonal_scanner.h"
#include "engine/protein/seed/thresholds.h"
#include "kernels/math/elementary.h"

constexpr int MAX_GROUPED_QUERY_ROWS = 100; /* summed over its contexts */
constexpr int MAX_GROUP_ROWS = 1000;        /* the striped profile fits in the L1 cache */
constexpr int LETTERS_PER_TASK = 1 << 16;
constexpr int CELLS_PER_TASK = 1 << 30;

/* Above this rate of random hits, the scan would pass most subjects and save no time. */
static const double MAX_QUERY_HIT_RATE = 1e-3;
/* Bounds memory for translated subjects, whose candidates are buffered until the subject, possibly
 * a chromosome, has been scanned. */
static const double MAX_GROUP_HIT_RATE = 4e-3;

typedef struct {
    uint32_t query;
    int32_t gap_trigger; /* minimum over its contexts */
    size_t row_count;
    double hit_rate; /* random segments reaching gap_trigger, per subject residue */
    bool is_grouped;
} query_summary;

/* Queries scanned together: several with is_grouped set, or a single one without. */
typedef struct {
    const query_summary *first, *end;
} query_group;

/* The query and context to which a row of a query group belongs. */
typedef struct {
    uint32_t query;
    int32_t start, end; /* the context's rows, including the separator */
    uint8_t context;
} row_owner;

/* One thread's workspace. */
typedef struct {
    const sb_exhaustive_scan *scan;
    const sb_batch *batch;
    const query_group *loaded_group;
    SB_ARRAY(uint8_t) residues;
    SB_ARRAY(row_owner) row_owners;
    sb_diagonal_scanner diagonal_scanner;
    sb_subject subject;
    sb_candidates candidates;
} scan_worker;

static query_summary summarize_query(const sb_batch *batch, uint32_t query_index) {
    const sb_query *query = &batch->queries[query_index];
    query_summary summary = {query_index, .gap_trigger = INT32_MAX};
    for (uint32_t i = 0; i < query->context_count; i++) {
        const sb_context *context = &query->contexts[i];
        if (!context->searchable) continue;
        summary.gap_trigger = SB_MIN(summary.gap_trigger, context->gap_trigger);
        summary.row_count += context->length + SB_DIAGONAL_SEPARATOR_LENGTH;
        summary.hit_rate += context->length * context->ungapped.k *
                            sb_exp(-context->ungapped.lambda * context->gap_trigger);
    }
    summary.is_grouped = summary.row_count <= MAX_GROUPED_QUERY_ROWS &&
                         summary.hit_rate <= MAX_QUERY_HIT_RATE && !query->contexts->profile;
    return summary;
}

/* Sorts grouped queries first, by gap trigger. A group is scanned with its minimum trigger, so its
 * queries should have similar ones. */
static int compare_by_gap_trigger(const void *first, const void *second) {
    const query_summary *a = first, *b = second;
    if (a->is_grouped != b->is_grouped) return SB_COMPARE(b->is_grouped, a->is_grouped);
    return a->gap_trigger != b->gap_trigger ? SB_COMPARE(a->gap_trigger, b->gap_trigger)
                                            : SB_COMPARE(a->query, b->query);
}

static query_group build_group(const query_summary *first, const query_summary *end,
                               bool translated) {
    query_group group = {first, first + 1};
    for (query_summary sum = *first; group.end < end && group.end->is_grouped; group.end++) {
        sum.row_count += group.end->row_count;
        sum.hit_rate += group.end->hit_rate;
        if (sum.row_count > MAX_GROUP_ROWS || (translated && sum.hit_rate > MAX_GROUP_HIT_RATE))
            break;
    }
    return group;
}

static void load_group(scan_worker *worker, const query_group *group) {
    worker->loaded_group = group;
    worker->residues.count = worker->row_owners.count = 0;
    for (const query_summary *summary = group->first; summary < group->end; summary++) {
        const sb_query *query = &worker->batch->queries[summary->query];
        for (uint8_t c = 0; c < query->context_count; c++) {
            const sb_context *context = &query->contexts[c];
            if (!context->searchable) continue;
            const int32_t start = (int32_t)worker->residues.count,
                          end = start + (int32_t)context->length + SB_DIAGONAL_SEPARATOR_LENGTH;
            for (int32_t row = start; row < end; row++) {
                SB_PUSH(worker->residues, context->residues[row - start]);
                SB_PUSH(worker->row_owners, (row_owner){summary->query, start, end, c});
            }
        }
    }
    const sb_scoring_model *model = &worker->scan->parameters->model;
    sb_diagonal_scanner_set_query(&worker->diagonal_scanner, model->isa, model->matrix,
                                  worker->residues.data, worker->residues.count);
}

/* Appends the candidates of one subject `frame`. A protein subject (frame 0) is searched over its
 * full length and needs no anchor. */
static void scan_frame(scan_worker *worker, sb_candidate pair, int8_t frame) {
    const sb_sequence_view view = sb_subject_read_range(
        &worker->subject, &worker->scan->parameters->model.subject_code.scoring, frame, 0,
        worker->subject.length);
    sb_diagonal_scanner_scan_subject(&worker->diagonal_scanner, view.residues, (size_t)view.end,
                                     worker->loaded_group->first->gap_trigger);
    for (sb_diagonal_hit hit; sb_diagonal_scanner_pop_hit(&worker->diagonal_scanner, &hit);) {
        const int64_t end = SB_MIN(hit.max_end - hit.offset, (int64_t)worker->row_owners.count);
        for (int64_t row = SB_MAX(hit.min_end - hit.offset, 0); row < end;) {
            const row_owner *owner = &worker->row_owners.data[row];
            pair.query = owner->query;
            if (frame)
                pair.anchor = (sb_anchor){0, (int32_t)(owner->start + hit.offset), owner->context,
                                          frame, .filter_score = 1};
            SB_PUSH(worker->candidates, pair);
            row = owner->end;
        }
    }
}

static void scan_subject_range(scan_worker *worker, const query_group *group,
                               sb_subject_range range) {
    if (group->first->is_grouped && worker->loaded_group != group) load_group(worker, group);
    worker->candidates.count = 0;
    for (; range.count; sb_subject_range_advance(&range)) {
        const sb_volume *volume = range.first.volume;
        if (!sb_volume_is_selected(volume, range.first.index)) continue;
        const sb_candidate pair = {group->first->query,
                                   (uint32_t)(volume - worker->scan->fragment->data),
                                   .index = range.first.index};
        if (!group->first->is_grouped) {
            SB_PUSH(worker->candidates, pair);
            continue;
        }
        sb_subject_open(&worker->subject, volume, pair.index);
        int8_t frame = (int8_t)!volume->protein;
        do scan_frame(worker, pair, frame);
        while ((frame = sb_get_next_frame(frame)));
    }
    if (!worker->candidates.count) return;
    if (group->first->is_grouped)
        sb_candidates_sort(worker->candidates.data, worker->candidates.count);
    worker->scan->consume_candidates(worker->scan->consumer_state, worker->candidates.data,
                                     worker->candidates.count);
}

static void scan_groups(const sb_exhaustive_scan *scan, const sb_batch *batch,
                        const query_group *groups, size_t group_count,
                        sb_parallel_context *parallel_context) {
    size_t max_row_count = MAX_GROUP_ROWS;
    for (size_t i = 0; i < group_count; i++)
        max_row_count = SB_MAX(max_row_count, groups[i].first->row_count);
    sb_subject_range_list ranges = sb_partition_subjects(
        scan->fragment, SB_MIN(CELLS_PER_TASK / max_row_count, LETTERS_PER_TASK),
        sb_get_stored_size, nullptr);
    const size_t task_count = group_count * ranges.count;
#pragma omp parallel num_threads(parallel_context->thread_count)
    {
        scan_worker worker = {scan, .batch = batch};
#pragma omp for schedule(dynamic)
        for (size_t task = 0; task < task_count; task++)
            if (sb_subgroup_owns_task(&parallel_context->subgroup, task) &&
                sb_parallel_should_continue(parallel_context, task, task_count))
                scan_subject_range(&worker, &groups[task / ranges.count],
                                   ranges.data[task % ranges.count]);
        free(worker.residues.data);
        free(worker.row_owners.data);
        free(worker.candidates.data);
        sb_diagonal_scanner_release(&worker.diagonal_scanner);
        sb_subject_release(&worker.subject);
    }
    free(ranges.data);
}

void sb_exhaustive_scan_run(const sb_exhaustive_scan *scan, const sb_batch *batch,
                            sb_parallel_context *parallel_context) {
    SB_ARRAY(query_summary) summaries = {};
    for (uint32_t q = 0; q < batch->count; q++)
        if (sb_select_seeding_kind(scan->parameters, &batch->queries[q]) == SB_SEEDING_EXHAUSTIVE)
            SB_PUSH(summaries, summarize_query(batch, q));
    if (!summaries.count) return;
    qsort(summaries.data, summaries.count, sizeof *summaries.data, compare_by_gap_trigger);

    SB_ARRAY(query_group) groups = {};
    for (const query_summary *next = summaries.data, *end = next + summaries.count; next < end;
         next = groups.data[groups.count - 1].end)
        SB_PUSH(groups, build_group(next, end,
                                    scan->parameters->model.options.program->subject ==
                                        SB_SEQUENCE_TRANSLATED));
    sb_parallel_begin_phase(parallel_context, (double)summaries.count / (double)batch->count);
    scan_groups(scan, batch, groups.data, groups.count, parallel_context);
    free(groups.data);
    free(summaries.data);
}
