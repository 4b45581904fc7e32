#include "engine/protein/score_bounds.h"

#include "engine/align/subject.h"
#include "engine/stats/evalue.h"
#include "kernels/align/sw_scan.h"

/* Each lane scans on to the end of its last subject, so a task must be far longer than one. */
constexpr size_t RESIDUES_PER_TASK = 1 << 19;
constexpr uint32_t MAX_SEQUENCE_LENGTH = 1 << 13;
constexpr int MAX_FILTER_SCORE = 220; /* above it, the bound would almost surely saturate */
/* Above it, most candidates are random pairs with one short HSP, which cost less than the scan. */
constexpr double MAX_EVALUE = 1;
constexpr size_t ALIGNMENT = 64;

typedef struct {
    sb_candidate *first, *end;
} candidate_range;

typedef SB_ARRAY(candidate_range) candidate_ranges;

/* One thread's workspace. */
typedef struct {
    sb_search_context *context;
    sb_subject subject;
    sb_residue_array residues, rows;
    SB_ARRAY(sb_candidate *) tile_candidates;
} bound_scanner;

static uint32_t get_subject_length(const sb_search_context *context,
                                   const sb_candidate *candidate) {
    return sb_volume_get_sequence_length(&context->fragment->data[candidate->volume],
                                         candidate->index);
}

static bool needs_scan(const sb_search_context *context, const sb_candidate *candidate) {
    return candidate->anchor.filter_score <= MAX_FILTER_SCORE &&
           get_subject_length(context, candidate) <= MAX_SEQUENCE_LENGTH;
}

static void append_subject(bound_scanner *scanner, sb_candidate *candidate) {
    sb_subject_open(&scanner->subject, &scanner->context->fragment->data[candidate->volume],
                    candidate->index);
    const sb_sequence_view view =
        sb_subject_read_range(&scanner->subject, nullptr, 0, 0, scanner->subject.length);
    const size_t offset = scanner->residues.count,
                 tile_count = (size_t)view.end / SB_SW_TILE_COLUMNS + 1,
                 size = tile_count * SB_SW_TILE_COLUMNS;
    uint8_t *residues = SB_RESERVE(scanner->residues, offset + size + SB_SW_PADDING) + offset;
    memcpy(residues, view.residues, size + SB_SW_PADDING); /* includes the view's padding */
    residues[0] |= SB_SW_SUBJECT_START;
    scanner->residues.count += size;
    for (size_t i = 0; i < tile_count; i++) SB_PUSH(scanner->tile_candidates, candidate);
}

static void raise_bound(void *state, sb_sw_tile tile) {
    sb_candidate *candidate = ((bound_scanner *)state)->tile_candidates.data[tile.tile_column];
    candidate->score_bound = SB_MAX(candidate->score_bound, tile.score);
}

static bool should_continue(void *state) {
    return sb_parallel_should_continue(&((bound_scanner *)state)->context->parallel, 0, 1);
}

static void scan_range(bound_scanner *scanner, const sb_context *query, candidate_range range) {
    const sb_scoring_model *model = &scanner->context->parameters->model;
    const uint8_t threshold = (uint8_t)SB_MIN(SB_MAX(query->gapped_cutoff, 2), UINT8_MAX);
    scanner->residues.count = scanner->tile_candidates.count = 0;
    for (sb_candidate *candidate = range.first; candidate < range.end; candidate++) {
        if (!needs_scan(scanner->context, candidate)) continue;
        candidate->score_bound = threshold - 1;
        append_subject(scanner, candidate);
    }
    if (!scanner->residues.count) return;
    uint8_t *rows = SB_RESERVE(scanner->rows, query->length * (size_t)SB_SW_ROW_BYTES + ALIGNMENT);
    const sb_sw_scan scan = {.matrix = model->matrix,
                             .gap_open_extend =
                                 (int8_t)(model->options.gap_open + model->options.gap_extend),
                             .gap_extend = (int8_t)model->options.gap_extend,
                             .queries = &(sb_sw_query){query->residues, query->length, threshold},
                             .query_count = 1,
                             .subject_block = scanner->residues.data,
                             .tile_column_count = (uint32_t)scanner->tile_candidates.count,
                             .max_alignment_span = MAX_SEQUENCE_LENGTH + SB_SW_TILE_COLUMNS,
                             .workspace = rows + -(uintptr_t)rows % ALIGNMENT,
                             .report_tile = raise_bound,
                             .should_continue = should_continue,
                             .state = scanner};
    sb_sw_kernels_select(model->isa)->run_scan(&scan);
}

static int compare_by_bound(const void *first, const void *second) {
    const sb_candidate *a = first, *b = second;
    const uint8_t a_rank = (uint8_t)-a->score_bound, b_rank = (uint8_t)-b->score_bound;
    return a_rank != b_rank ? SB_COMPARE(a_rank, b_rank) : sb_compare_candidates(a, b);
}

/* Whether a pair has one candidate, and is ranked by its best HSP's score under the matrix. */
static bool has_bounded_keys(const sb_search_parameters *parameters) {
    return parameters->aligns_lazily && !parameters->uses_anchors_only &&
           !parameters->model.links_hsps &&
           parameters->model.options.program->query == SB_SEQUENCE_PROTEIN;
}

static void add_tasks(const sb_search_context *context, candidate_range range,
                      candidate_ranges *tasks) {
    size_t total_length = 0;
    for (const sb_candidate *candidate = range.first; candidate < range.end; candidate++)
        total_length += get_subject_length(context, candidate);
    const size_t count = (size_t)(range.end - range.first),
                 task_count = total_length / RESIDUES_PER_TASK + 1;
    for (size_t i = 0; i < task_count; i++)
        SB_PUSH(*tasks, (candidate_range){range.first + count * i / task_count,
                                          range.first + count * (i + 1) / task_count});
}

void sb_bound_candidate_scores(sb_search_context *context, const sb_batch *batch,
                               const sb_preliminary_hit_list *hit_lists, sb_candidate *candidates,
                               size_t count) {
    if (!has_bounded_keys(context->parameters) ||
        context->parameters->model.options.evalue > MAX_EVALUE)
        return;
    SB_AUTO_FREE candidate_ranges queries = {};
    SB_AUTO_FREE candidate_ranges tasks = {};
    for (size_t start = 0, end = 0; start < count; start = end) {
        const uint32_t query = candidates[start].query;
        while (end < count && candidates[end].query == query) end++;
        const size_t limit = hit_lists[query].limit;
        if (end - start < limit / 4 || end - start + hit_lists[query].entries.count < 2 * limit ||
            batch->queries[query].contexts->length > MAX_SEQUENCE_LENGTH)
            continue;
        SB_PUSH(queries, (candidate_range){candidates + start, candidates + end});
        add_tasks(context, queries.data[queries.count - 1], &tasks);
    }
#pragma omp parallel num_threads(context->parallel.thread_count) if (tasks.count)
    {
        bound_scanner scanner = {.context = context};
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < tasks.count; i++)
            scan_range(&scanner, batch->queries[tasks.data[i].first->query].contexts,
                       tasks.data[i]);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < queries.count; i++)
            qsort(queries.data[i].first, (size_t)(queries.data[i].end - queries.data[i].first),
                  sizeof(sb_candidate), compare_by_bound);
        sb_subject_release(&scanner.subject);
        free(scanner.residues.data);
        free(scanner.rows.data);
        free(scanner.tile_candidates.data);
    }
}

bool sb_can_enter_hit_list(const sb_search_context *context, const sb_query *query,
                           sb_preliminary_hit_list *hit_list, const sb_candidate *candidate) {
    const uint8_t bound = candidate->score_bound;
    if (!bound || bound == UINT8_MAX) return true;
    const sb_scoring_model *model = &context->parameters->model;
    const sb_hit_key key = {
        sb_compute_evalue(model, query->contexts, bound, get_subject_length(context, candidate)),
        bound, context->fragment->data[candidate->volume].first_oid + candidate->index};
    return key.evalue <= sb_get_preliminary_evalue(model, query->contexts) &&
           sb_preliminary_hit_list_admits(hit_list, &key);
}
