#include "engine/protein/word_finder.h"

#include "engine/align/subject.h"
#include "engine/protein/diagonal.h"
#include "engine/protein/diagonal_scanner.h"

#include <string.h>

/* A narrow band of diagonals is scanned in overlapping tiles of the subject. An HSP is assumed to
 * reach its gap trigger within TILE_OVERLAP residues. */
constexpr int MIN_TILE_LENGTH = 2048;
constexpr int TILE_OVERLAP = 256;

struct sb_word_finder {
    const sb_scoring_model *model;
    sb_word_rules rules;

    const sb_query *query;
    int32_t context_offsets[SB_MAX_CONTEXTS]; /* into `residues` and `word_thresholds` */
    SB_ARRAY(uint8_t) residues;
    SB_ARRAY(int16_t) word_thresholds;
    int32_t min_gap_trigger;

    sb_diagonal_scanner scanner;
    SB_ARRAY(sb_diagonal_hit) band_hits; /* for sb_word_finder_search_band */
    SB_ARRAY(int32_t) workspace;
};

sb_word_finder *sb_word_finder_create(const sb_search_parameters *parameters) {
    const sb_scoring_model *model = &parameters->model;
    sb_word_finder *finder = SB_NEW(sb_word_finder, 1);
    finder->model = model;
    sb_word_rules_init(&finder->rules, parameters);
    return finder;
}

void sb_word_finder_destroy(sb_word_finder *finder) {
    free(finder->residues.data);
    free(finder->word_thresholds.data);
    sb_diagonal_scanner_release(&finder->scanner);
    free(finder->band_hits.data);
    free(finder->workspace.data);
    free(finder);
}

/* The word thresholds of a chromosome-sized query would use too much memory per thread, so they are
 * recomputed for each diagonal. */
static bool should_cache_thresholds(const sb_query *query) {
    return !query->contexts->is_long || query->sequence.length <= 1 << 22;
}

void sb_word_finder_set_query(sb_word_finder *finder, const sb_query *query) {
    finder->query = query;
    finder->min_gap_trigger = SB_DIAGONAL_MAX_SCORE;
    size_t length = 0;
    for (uint32_t i = 0; i < query->context_count; i++) {
        const sb_context *context = &query->contexts[i];
        finder->context_offsets[i] = (int32_t)length;
        if (!context->searchable) continue;
        finder->min_gap_trigger = SB_MAX(1, SB_MIN(finder->min_gap_trigger, context->gap_trigger));
        if (!should_cache_thresholds(query)) continue;
        const size_t end = length + context->length + SB_DIAGONAL_SEPARATOR_LENGTH;
        memcpy(SB_RESERVE(finder->residues, end) + length, context->residues, end - length);
        sb_compute_word_thresholds(
            &finder->rules, context,
            SB_RESERVE(finder->word_thresholds, end + SB_DIAGONAL_WORD_BATCH) + length);
        length = end;
    }
    const sb_scoring_model *model = finder->model;
    const sb_context *first_context = query->contexts;
    if (first_context->profile)
        sb_diagonal_scanner_set_query(&finder->scanner, model->isa, first_context->profile, nullptr,
                                      first_context->length);
    else if (!first_context->is_long)
        sb_diagonal_scanner_set_query(&finder->scanner, model->isa, model->matrix,
                                      finder->residues.data, length);
}

static const int16_t *get_word_thresholds(sb_word_finder *finder, uint8_t context,
                                          int64_t query_offset, int64_t length) {
    sb_context subrange = finder->query->contexts[context];
    if (should_cache_thresholds(finder->query))
        return finder->word_thresholds.data + finder->context_offsets[context] + query_offset;
    subrange.residues += query_offset;
    subrange.masked += query_offset;
    subrange.length = (uint32_t)length;
    sb_compute_word_thresholds(
        &finder->rules, &subrange,
        SB_RESERVE(finder->word_thresholds, subrange.length + SB_DIAGONAL_WORD_BATCH));
    return finder->word_thresholds.data;
}

/* Runs the two-hit search on the diagonal of `hit`, whose query coordinates are relative to
 * `context` and whose subject coordinates are relative to subject.start. */
static void search_diagonal_hit(sb_word_finder *finder, uint8_t context, sb_sequence_view query,
                                sb_diagonal_hit hit, sb_sequence_view subject, int frame,
                                sb_hsps *out) {
    const sb_context *query_context = &finder->query->contexts[context];
    const int64_t query_offset = SB_MAX(-hit.offset, query.start),
                  subject_offset = query_offset + hit.offset;
    const int64_t length =
        SB_MIN(query.end - query_offset, subject.end - subject.start - subject_offset);
    /* With an X-drop this large, the scan's saturated scores do not bound where an HSP ends. */
    const bool can_end_anywhere =
        query_context->xdrop_ungapped > SB_DIAGONAL_MAX_SCORE - finder->min_gap_trigger;
    const int64_t min_end = can_end_anywhere ? 0 : hit.min_end - subject_offset,
                  max_end = can_end_anywhere ? length : hit.max_end - subject_offset;
    if (length < finder->rules.word_size || max_end <= 0 || min_end >= length ||
        !query_context->searchable)
        return;

    const sb_diagonal diagonal = {
        .model = finder->model,
        .rules = &finder->rules,
        .context = query_context,
        .query = query_context->residues + query_offset,
        .subject = subject.residues + subject_offset,
        .word_thresholds = get_word_thresholds(finder, context, query_offset, length),
        .subject_masks = subject.masks,
        .min_end = (int32_t)SB_MAX(min_end, 0),
        .max_end = (int32_t)SB_MIN(max_end, length),
        .length = (int32_t)length,
        .hsp_template = {.query_start = (int32_t)query_offset,
                         .subject_start = subject.start + (int32_t)subject_offset,
                         .context = context,
                         .subject_frame = (int8_t)frame},
        .workspace = SB_RESERVE(finder->workspace, 3 * ((size_t)length + SB_DIAGONAL_WORD_BATCH))};
    sb_diagonal_find_hsps(&diagonal, out);
}

void sb_word_finder_search_subject(sb_word_finder *finder, sb_sequence_view subject, int frame,
                                   sb_hsps *out) {
    sb_diagonal_scanner_scan_subject(&finder->scanner, subject.residues,
                                     (size_t)(subject.end - subject.start),
                                     finder->min_gap_trigger);
    for (sb_diagonal_hit hit; sb_diagonal_scanner_pop_hit(&finder->scanner, &hit);)
        for (uint8_t i = 0; i < finder->query->context_count; i++)
            search_diagonal_hit(finder, i, sb_context_get_view(&finder->query->contexts[i]),
                                (sb_diagonal_hit){hit.offset + finder->context_offsets[i],
                                                  hit.min_end, hit.max_end},
                                subject, frame, out);
}

void sb_word_finder_search_diagonal(sb_word_finder *finder, uint8_t context, int64_t diagonal,
                                    sb_sequence_view subject, int frame, sb_hsps *out) {
    search_diagonal_hit(finder, context, sb_context_get_view(&finder->query->contexts[context]),
                        (sb_diagonal_hit){diagonal - subject.start, 0, subject.end - subject.start},
                        subject, frame, out);
}

/* Appends to finder->band_hits the diagonal hits in [band_start, band_end) within columns
 * `tile_start` to `tile_end` of `subject`. Building the striped profile costs far more per residue
 * than scanning, so it is built from the shorter sequence. */
static void scan_tile(sb_word_finder *finder, sb_sequence_view query, int64_t band_start,
                      int64_t band_end, sb_sequence_view subject, int64_t tile_start,
                      int64_t tile_end) {
    const int64_t column_count = tile_end - tile_start,
                  query_start = SB_MAX(band_start + subject.start + tile_start, query.start),
                  row_count = SB_MIN(band_end + subject.start + tile_end, query.end) - query_start;
    if (row_count <= 0) return;
    const bool is_transposed = column_count < row_count;
    const uint8_t *sequences[] = {query.residues + (query_start - query.start),
                                  subject.residues + tile_start};
    sb_diagonal_scanner_set_query(&finder->scanner, finder->model->isa, finder->model->matrix,
                                  sequences[is_transposed],
                                  (size_t)SB_MIN(row_count, column_count));
    sb_diagonal_scanner_scan_subject(&finder->scanner, sequences[!is_transposed],
                                     (size_t)SB_MAX(row_count, column_count),
                                     finder->min_gap_trigger);
    for (sb_diagonal_hit hit; sb_diagonal_scanner_pop_hit(&finder->scanner, &hit);) {
        if (is_transposed)
            hit =
                (sb_diagonal_hit){-hit.offset, hit.min_end - hit.offset, hit.max_end - hit.offset};
        hit = (sb_diagonal_hit){hit.offset + tile_start - query_start, hit.min_end + tile_start,
                                hit.max_end + tile_start};
        const int64_t band_position = -hit.offset - subject.start;
        if (band_start <= band_position && band_position < band_end)
            SB_PUSH(finder->band_hits, hit);
    }
}

static int compare_hit_offsets(const void *a, const void *b) {
    return SB_COMPARE(((const sb_diagonal_hit *)a)->offset, ((const sb_diagonal_hit *)b)->offset);
}

void sb_word_finder_search_band(sb_word_finder *finder, uint8_t context, sb_sequence_view query,
                                int64_t band_start, int64_t band_end, sb_sequence_view subject,
                                int frame, sb_hsps *out) {
    const sb_context *query_context = &finder->query->contexts[context];
    const int64_t column_count = subject.end - subject.start,
                  tile_length = SB_MAX(band_end - band_start, MIN_TILE_LENGTH);
    finder->band_hits.count = 0;
    for (int64_t tile_start = 0; query_context->searchable && tile_start < column_count;
         tile_start += tile_length)
        scan_tile(finder, query, band_start, band_end, subject,
                  SB_MAX(tile_start - TILE_OVERLAP, 0),
                  SB_MIN(tile_start + tile_length, column_count));
    const size_t hit_count = finder->band_hits.count;
    if (hit_count && column_count > tile_length)
        qsort(finder->band_hits.data, hit_count, sizeof(sb_diagonal_hit), compare_hit_offsets);
    for (size_t i = 0; i < hit_count;) {
        sb_diagonal_hit merged = finder->band_hits.data[i];
        for (; i < hit_count && finder->band_hits.data[i].offset == merged.offset; i++) {
            merged.min_end = SB_MIN(merged.min_end, finder->band_hits.data[i].min_end);
            merged.max_end = SB_MAX(merged.max_end, finder->band_hits.data[i].max_end);
        }
        search_diagonal_hit(finder, context, query, merged, subject, frame, out);
    }
}
