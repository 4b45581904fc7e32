#include "engine/run/layout.h"

#include "engine/run/schedule.h"

#include <math.h>

static const double LOAD_SECONDS_PER_BYTE = 1e-9; /* over a fast network, or mapping cached pages */
/* Of each doubling of the fragment count, for all collectives of one batch. */
static const double MERGE_STEP_SECONDS = 2e-3;
/* Rank 0 receives a subject's table row, and writes it to the journal and to the output. */
static const double WRITE_SECONDS_PER_SUBJECT = 1.5e-7;

constexpr int MIN_BATCH_COST = 3000; /* in query letters: the batch request and the merges */
constexpr int MAX_SUGGESTIONS = 8;

static bool is_valid_layout(const sb_search_options *options, sb_layout layout) {
    bool is_explicit = options->run.fragments || options->run.groups;
    return layout.fragment_count > 0 &&
           (!options->run.fragments || options->run.fragments == layout.fragment_count) &&
           (!options->run.groups || options->run.groups == layout.group_count) &&
           (!is_explicit ||
            layout.group_count * sb_layout_get_group_size(layout) == layout.rank_count);
}

static sb_layout make_layout(const sb_search_options *options, int rank_count, int group_size) {
    bool has_dedicated_master = options->run.master == SB_MASTER_DEDICATED;
    return (sb_layout){rank_count, group_size - has_dedicated_master, rank_count / group_size,
                       has_dedicated_master, .subgroup_size = 1};
}

static void append_valid_layouts(const sb_search_options *options, int rank_count,
                                 sb_buffer *text) {
    int suggestion_count = 0;
    for (int group_size = rank_count; group_size > 0 && suggestion_count < MAX_SUGGESTIONS;
         group_size--) {
        sb_layout layout = make_layout(options, rank_count, group_size);
        if (rank_count % group_size == 0 && layout.fragment_count)
            sb_put_format(text, "%s-fragments %d -groups %d", suggestion_count++ ? ", " : "",
                          layout.fragment_count, layout.group_count);
    }
    if (!suggestion_count) sb_put_text(text, "-master shared");
}

sb_status sb_layout_check_options(const sb_search_options *options, int rank_count, sb_error *err) {
    for (int group_size = 1; group_size <= rank_count; group_size++)
        if (is_valid_layout(options, make_layout(options, rank_count, group_size))) return SB_OK;
    sb_buffer suggestions = {};
    append_valid_layouts(options, rank_count, &suggestions);
    sb_error_set(err, "the layout does not fit %d rank%s: ranks must be %s x groups. These fit: %s",
                 rank_count, rank_count == 1 ? "" : "s",
                 options->run.master == SB_MASTER_DEDICATED ? "(fragments + 1)" : "fragments",
                 sb_buffer_get_string(&suggestions));
    free(suggestions.data);
    return SB_EINPUT;
}

/* Returns the smallest subgroup size at which each distinct fragment is large relative to the
 * longest sequence: a subject is never split between fragments, and each fragment repeats the work
 * on a query. */
static int choose_subgroup_size(const sb_search_options *options, int fragment_count,
                                const sb_workload *workload) {
    constexpr int LONG_SEQUENCE_LENGTH = 1 << 21;
    constexpr int MIN_FRAGMENT_TO_SUBJECT_RATIO = 8;
    constexpr int LONG_QUERY_MIN_LETTERS = 1 << 26;
    const sb_program *program = options->scoring.program;
    const sb_database_info *database = workload->database;
    uint64_t min_letters = 0;
    if (program->query != SB_SEQUENCE_PROTEIN &&
        workload->queries.max_length >= LONG_SEQUENCE_LENGTH)
        min_letters = LONG_QUERY_MIN_LETTERS;
    if (program->subject != SB_SEQUENCE_PROTEIN && database->max_length >= LONG_SEQUENCE_LENGTH)
        min_letters =
            SB_MAX(min_letters, MIN_FRAGMENT_TO_SUBJECT_RATIO * (uint64_t)database->max_length);
    int subgroup_size = 1;
    while (
        !options->seeding.exact && subgroup_size < fragment_count &&
        (fragment_count % subgroup_size ||
         database->stored_letter_count / (uint64_t)(fragment_count / subgroup_size) < min_letters))
        subgroup_size++;
    return subgroup_size;
}

sb_rank_range sb_layout_get_subgroup(sb_layout layout, int rank) {
    int fragment_index = sb_layout_get_fragment_index(layout, rank),
        first = layout.has_dedicated_master + fragment_index * layout.subgroup_size;
    return fragment_index < 0 || layout.subgroup_size == 1
               ? (sb_rank_range){}
               : (sb_rank_range){first, first + layout.subgroup_size};
}

/* Sequences are not split, so one fragment has the longest in addition to its fraction of the
 * others. */
static double estimate_max_fragment_letters(sb_layout layout, const sb_database_info *database) {
    double max_length = database->max_length;
    return max_length / layout.subgroup_size +
           ((double)database->stored_letter_count - max_length) / layout.fragment_count;
}

static double estimate_query_letter_seconds(sb_layout layout, const sb_workload *workload) {
    double fragment_letters = estimate_max_fragment_letters(layout, workload->database);
    double block_count = 1 + floor(fragment_letters / workload->costs.max_block_letters);
    return fragment_letters * workload->costs.per_cell +
           block_count * workload->costs.per_query_letter;
}

uint64_t sb_layout_estimate_batch_cost(sb_layout layout, const sb_workload *workload) {
    double scan_seconds = estimate_max_fragment_letters(layout, workload->database) *
                          workload->costs.per_subject_letter;
    return MIN_BATCH_COST +
           (uint64_t)(scan_seconds / estimate_query_letter_seconds(layout, workload));
}

static double estimate_run_seconds(sb_layout layout, const sb_workload *workload) {
    uint64_t busy_group_count =
        SB_MIN((uint64_t)layout.group_count, SB_MAX(workload->queries.count, 1));
    uint64_t group_cost =
        SB_MAX(workload->queries.cost / busy_group_count, workload->queries.max_length);
    sb_batch_sizes sizes = {sb_layout_estimate_batch_cost(layout, workload),
                            workload->max_batch_cost};
    uint64_t batch_count = sb_schedule_estimate_batch_count(sizes, layout.group_count, group_cost);
    double search_seconds = (double)(group_cost + batch_count * sizes.fixed_cost) *
                            estimate_query_letter_seconds(layout, workload) /
                            workload->thread_count;
    double merge_seconds =
        (double)batch_count * log2(sb_layout_count_distinct_fragments(layout)) * MERGE_STEP_SECONDS;
    /* Rank 0's group waits while it writes, and the other groups take over that work. */
    double write_seconds = (double)workload->queries.count *
                           (double)workload->max_subjects_per_query * WRITE_SECONDS_PER_SUBJECT /
                           (double)busy_group_count;
    double load_seconds = (double)workload->database->byte_count /
                          sb_layout_count_distinct_fragments(layout) * LOAD_SECONDS_PER_BYTE;
    return search_seconds + merge_seconds + write_seconds + load_seconds;
}

sb_layout sb_layout_choose(const sb_search_options *options, int rank_count,
                           const sb_workload *workload) {
    sb_layout best = {};
    double min_seconds = INFINITY;
    for (int group_size = 1; group_size <= rank_count; group_size++) {
        sb_layout layout = make_layout(options, rank_count, group_size);
        if (!is_valid_layout(options, layout)) continue;
        layout.subgroup_size = choose_subgroup_size(options, layout.fragment_count, workload);
        double seconds = estimate_run_seconds(layout, workload);
        if (seconds < min_seconds) {
            best = layout;
            min_seconds = seconds;
        }
    }
    return best;
}
