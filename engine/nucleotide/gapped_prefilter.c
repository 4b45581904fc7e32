#include "engine/nucleotide/gapped_prefilter.h"

sb_hsp sb_convert_ungapped_hsp(const sb_ungapped_hsp *hsp) {
    return (sb_hsp){.score = hsp->score,
                    .query_start = hsp->query_start,
                    .query_end = hsp->query_start + hsp->length,
                    .subject_start = hsp->subject_start,
                    .subject_end = hsp->subject_start + hsp->length,
                    .query_seed = hsp->query_start + hsp->seed_offset,
                    .subject_seed = hsp->subject_start + hsp->seed_offset,
                    .context = hsp->context_index,
                    .subject_frame = 1};
}

static int32_t get_gapped_cutoff(const sb_gapped_prefilter *prefilter, const sb_ungapped_hsp *hsp) {
    return prefilter->batch->queries[hsp->query_index].contexts[hsp->context_index].gapped_cutoff;
}

static void evaluate_with_extension(sb_gapped_prefilter *prefilter, const sb_ungapped_hsp *hsp) {
    const sb_sequence_pair pair = sb_make_sequence_pair(
        &prefilter->batch->queries[hsp->query_index], hsp->volume, hsp->subject_index);
    if (sb_nucleotide_may_reach_cutoff(prefilter->extender, &pair, sb_convert_ungapped_hsp(hsp),
                                       get_gapped_cutoff(prefilter, hsp)))
        SB_PUSH(*prefilter->passed_hsps, *hsp);
}

/* Returns the mask of the first `base_count` of 32 packed bases. `base_count` is clamped to
 * 0..32. */
static uint64_t make_prefix_mask(int64_t base_count) {
    return base_count >= SB_BASES_PER_UINT64 ? UINT64_MAX
                                             : ~(UINT64_MAX >> 2 * SB_MAX(base_count, 0));
}

static uint64_t reverse_bases(uint64_t bases) {
    bases = __builtin_bswap64(bases);
    bases = (bases & UINT64_MAX / 17) << 4 | (bases >> 4 & UINT64_MAX / 17);
    return (bases & UINT64_MAX / 5) << 2 | (bases >> 2 & UINT64_MAX / 5);
}

/* Loads one extension direction into `lane`. Past their ends, the query is padded with A and the
 * subject with T, which mismatch. Returns false if the query has an ambiguous base, which the
 * kernel cannot score. */
static inline __attribute__((always_inline)) bool fill_lane(sb_dna_band_batch *batch, size_t lane,
                                                            const sb_nucleotide_diagonal *diagonal,
                                                            int32_t subject_position,
                                                            bool is_backward) {
    const int64_t query_position =
        subject_position + diagonal->query_offset - diagonal->strand->start;
    const int64_t query_remaining = is_backward
                                        ? query_position
                                        : diagonal->strand->context->length - query_position,
                  subject_remaining =
                      is_backward ? subject_position : diagonal->subject_length - subject_position;
    uint64_t ambiguous_mask = 0;
#pragma GCC unroll 4
    for (int offset = 0; offset < SB_DNA_BAND_COLUMNS; offset += SB_BASES_PER_UINT64) {
        const int64_t position = is_backward ? subject_position - offset - SB_BASES_PER_UINT64
                                             : subject_position + offset;
        uint64_t subject = sb_load_subject_bases(diagonal, position), query = 0;
        subject = (is_backward ? reverse_bases(subject) : subject) |
                  ~make_prefix_mask(subject_remaining - offset);
        if (offset < SB_DNA_BAND_ROWS) {
            const uint64_t valid_mask = make_prefix_mask(query_remaining - offset),
                           bases = sb_packed_load_32_bases(diagonal->strands->bases,
                                                           position + diagonal->query_offset);
            query = (is_backward ? reverse_bases(bases) : bases) & valid_mask;
            ambiguous_mask |=
                sb_strands_get_unflagged_mask(diagonal->strands, position + diagonal->query_offset,
                                              SB_BASE_UNAMBIGUOUS) &
                (is_backward ? ~make_prefix_mask(SB_BASES_PER_UINT64 - query_remaining + offset)
                             : valid_mask);
        }
#pragma GCC unroll 8
        for (int i = 0; i < SB_BASES_PER_UINT64; i += 4) {
            if (offset + i < SB_DNA_BAND_ROWS)
                batch->query[(offset + i) / 4][lane] = (uint8_t)(query >> (56 - 2 * i));
            if (offset + i < SB_DNA_BAND_COLUMNS)
                batch->subject[(offset + i) / 4][lane] = (uint8_t)(subject >> (56 - 2 * i));
        }
    }
    return !ambiguous_mask;
}

/* The kernel's band must cover the longest gap that the X-drop allows, to within two diagonals, and
 * its scores must fit in 8 bits. */
static bool is_kernel_applicable(const sb_search_parameters *parameters, int32_t score) {
    const sb_scoring_model *model = &parameters->model;
    const sb_scoring_options *options = &model->options;
    const int64_t xdrop = SB_MIN(model->xdrop_preliminary, score),
                  gap_open_extend = (int64_t)options->gap_open + options->gap_extend;
    return parameters->seeding.no_greedy && gap_open_extend <= INT8_MAX &&
           xdrop <=
               SB_MIN(gap_open_extend + (SB_DNA_BAND_HALF_WIDTH + 1) * (int64_t)options->gap_extend,
                      INT8_MAX / 2);
}

void sb_gapped_prefilter_add_hsp(sb_gapped_prefilter *prefilter,
                                 const sb_nucleotide_diagonal *diagonal,
                                 const sb_ungapped_hsp *hsp) {
    if (prefilter->parameters->model.options.ungapped ||
        hsp->score >= diagonal->strand->context->gapped_cutoff) {
        SB_PUSH(*prefilter->passed_hsps, *hsp);
        return;
    }
    const size_t lane = 2 * prefilter->pending_count;
    const int32_t seed = sb_shift_preliminary_seed(hsp->subject_start + hsp->seed_offset,
                                                   hsp->subject_start + hsp->length);
    const int32_t subject_position = sb_get_preliminary_start(seed, diagonal->end);
    if (!is_kernel_applicable(prefilter->parameters, hsp->score) ||
        !fill_lane(&prefilter->kernel_batch, lane, diagonal, subject_position, true) ||
        !fill_lane(&prefilter->kernel_batch, lane + 1, diagonal, subject_position, false)) {
        evaluate_with_extension(prefilter, hsp);
        return;
    }
    prefilter->pending_hsps[prefilter->pending_count++] = *hsp;
    if (prefilter->pending_count == countof(prefilter->pending_hsps))
        sb_gapped_prefilter_flush(prefilter);
}

void sb_gapped_prefilter_flush(sb_gapped_prefilter *prefilter) {
    if (!prefilter->pending_count) return;
    const sb_scoring_options *options = &prefilter->parameters->model.options;
    const sb_dna_band_scoring scoring = {(int8_t)options->reward, (int8_t)options->penalty,
                                         (int8_t)(options->gap_open + options->gap_extend),
                                         (int8_t)options->gap_extend};
    sb_dna_band_kernels_select(prefilter->parameters->model.isa)
        ->score_batch(scoring, &prefilter->kernel_batch);
    for (size_t i = 0; i < prefilter->pending_count; i++) {
        const sb_ungapped_hsp *hsp = &prefilter->pending_hsps[i];
        const int8_t *best_scores = &prefilter->kernel_batch.best_scores[2 * i],
                     *last_scores = &prefilter->kernel_batch.last_row_scores[2 * i];
        const int32_t xdrop = SB_MIN(prefilter->parameters->model.xdrop_preliminary, hsp->score);
        if (best_scores[0] + best_scores[1] >=
                SB_MIN(get_gapped_cutoff(prefilter, hsp), INT8_MAX) ||
            last_scores[0] >= best_scores[0] - xdrop || last_scores[1] >= best_scores[1] - xdrop)
            evaluate_with_extension(prefilter, hsp);
    }
    prefilter->pending_count = 0;
}
