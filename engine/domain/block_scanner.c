#include "engine/domain/block_scanner.h"

#include "engine/protein/diagonal.h"

constexpr int64_t DIAGONALS_PER_SCAN = 1 << 16; /* bounds the scan's tables for a long query */

static int8_t (*get_scan_rows(const sb_block_scanner *scanner))
    [SB_MATRIX_DIMENSION] { return (void *)scanner->scan_rows.data; }

static int32_t get_scale(const sb_block_scanner *scanner) {
    return scanner->parameters->profiles.scale;
}

static void append_profile(sb_block_scanner *scanner, sb_subject_ref subject) {
    const size_t first_row = scanner->rows.count;
    const uint32_t length = sb_volume_get_sequence_length(subject.volume, subject.index);
    SB_PUSH(scanner->profiles, (sb_block_profile){subject, (uint32_t)first_row, length});
    scanner->rows.count += length + SB_DIAGONAL_SEPARATOR_LENGTH;
    sb_score_row *rows = SB_RESERVE(scanner->rows, scanner->rows.count) + first_row;
    sb_read_profile_scores(subject, get_scale(scanner), rows);
    sb_convert_to_scan_scores(
        rows, length, get_scale(scanner),
        sb_buffer_extend(&scanner->scan_rows, (size_t)length * SB_MATRIX_DIMENSION));
    constexpr size_t SEPARATOR_SIZE = SB_DIAGONAL_SEPARATOR_LENGTH * SB_MATRIX_DIMENSION;
    memset(sb_buffer_extend(&scanner->scan_rows, SEPARATOR_SIZE), INT8_MIN, SEPARATOR_SIZE);
}

static int8_t find_max_scan_score(const sb_block_scanner *scanner) {
    uint8_t max_scores[SB_MATRIX_DIMENSION] = {}; /* biased, since SSE2 has only an unsigned max */
    for (size_t i = 0; i < scanner->rows.count; i++)
        for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++)
            max_scores[code] =
                SB_MAX(max_scores[code], (uint8_t)(get_scan_rows(scanner)[i][code] - INT8_MIN));
    int max_score = 0;
    for (size_t code = 0; code < SB_MATRIX_DIMENSION; code++)
        max_score = SB_MAX(max_score, max_scores[code] + INT8_MIN);
    return (int8_t)max_score;
}

void sb_block_scanner_load(sb_block_scanner *scanner, sb_subject_range range) {
    const sb_search_parameters *parameters = scanner->parameters;
    scanner->profiles.count = scanner->rows.count = scanner->scan_rows.count = 0;
    for (; range.count; sb_subject_range_advance(&range))
        if (sb_volume_is_selected(range.first.volume, range.first.index))
            append_profile(scanner, range.first);
    if (!scanner->profiles.count) return;
    sb_diagonal_scanner_set_query(&scanner->diagonal_scanner, parameters->model.isa,
                                  get_scan_rows(scanner), nullptr, scanner->rows.count);
    scanner->max_score = find_max_scan_score(scanner) * sb_get_scan_unit(get_scale(scanner));
    scanner->rules.word_size = SB_PROFILE_WORD_SIZE;
    scanner->rules.window_size = parameters->seeding.window_size;
    scanner->rules.threshold = parameters->profiles.word_threshold;
    const size_t capacity = scanner->rows.count + SB_DIAGONAL_WORD_BATCH;
    while (scanner->word_thresholds.count < capacity)
        SB_PUSH(scanner->word_thresholds, (int16_t)scanner->rules.threshold);
    SB_RESERVE(scanner->workspace, 3 * capacity);
}

/* Runs the two-hit search on the diagonal of `hit`, whose positions are relative to `profile` and
 * `frame`. `cutoff` is that of the scan. */
static void search_diagonal(sb_block_scanner *scanner, const sb_block_profile *profile,
                            const sb_stream_frame *frame, sb_diagonal_hit hit, int32_t cutoff) {
    const int32_t scale = get_scale(scanner);
    const sb_context *context = frame->context,
                     cutoffs = {.xdrop_ungapped = sb_scale_cutoff(context->xdrop_ungapped, scale),
                                .gap_trigger = sb_scale_cutoff(context->gap_trigger, scale)};
    const int64_t first_row = SB_MAX(-hit.offset, 0), first_position = first_row + hit.offset,
                  length = SB_MIN(profile->length - first_row, context->length - first_position);
    /* With an X-drop this large, the scan's saturated scores do not bound where an HSP ends. */
    const bool can_end_anywhere =
        cutoffs.xdrop_ungapped > (SB_DIAGONAL_MAX_SCORE - cutoff) * sb_get_scan_unit(scale);
    const int64_t min_end = can_end_anywhere ? 0 : hit.min_end - first_position,
                  max_end = can_end_anywhere ? length : hit.max_end - first_position;
    if (length < SB_PROFILE_WORD_SIZE || max_end <= 0 || min_end >= length) return;
    const sb_diagonal diagonal = {
        .model = &scanner->parameters->model,
        .rules = &scanner->rules,
        .context = &cutoffs,
        .query = sb_volume_get_sequence_data(profile->subject.volume, profile->subject.index) +
                 first_row,
        .subject = context->residues + first_position,
        .wide_rows = &scanner->rows.data[profile->first_row + first_row].values,
        .word_thresholds = scanner->word_thresholds.data,
        .length = (int32_t)length,
        .min_end = (int32_t)SB_MAX(min_end, 0),
        .max_end = (int32_t)SB_MIN(max_end, length),
        .hsp_template = {.query_start = (int32_t)first_row,
                         .subject_start = (int32_t)first_position,
                         .subject_frame = (int8_t)context->frame},
        .workspace = scanner->workspace.data};
    scanner->hsps.count = 0;
    sb_diagonal_find_hsps(&diagonal, &scanner->hsps);
    for (size_t i = 0; i < scanner->hsps.count; i++)
        SB_PUSH(scanner->seeds, (sb_domain_seed){(uint32_t)(profile - scanner->profiles.data),
                                                 frame, scanner->hsps.data[i]});
}

/* Returns the frame in [first, end) that contains `position`. */
static const sb_stream_frame *find_frame(const sb_stream_frame *first, const sb_stream_frame *end,
                                         int64_t position) {
    for (size_t count = (size_t)(end - first); count > 1; count -= count / 2)
        first += (int64_t)first[count / 2].offset <= position ? count / 2 : 0;
    return first;
}

/* Searches each pair of a profile and a frame that the range of `hit` covers. Its positions are
 * relative to the block and the stream. */
static void search_hit(sb_block_scanner *scanner, const sb_stream_frame *first,
                       const sb_stream_frame *end, sb_diagonal_hit hit, int32_t cutoff) {
    const sb_block_profile *profile = scanner->profiles.data;
    const int64_t end_position = SB_MIN(hit.max_end, hit.offset + (int64_t)scanner->rows.count);
    int64_t position = SB_MAX(hit.min_end, hit.offset);
    for (const sb_stream_frame *frame = find_frame(first, end, position);
         position < end_position;) {
        const int64_t frame_start = (int64_t)frame->offset, frame_end = (int64_t)frame[1].offset,
                      profile_start = hit.offset + profile->first_row,
                      profile_end = profile_start + profile->length + SB_DIAGONAL_SEPARATOR_LENGTH;
        if (profile_end > position)
            search_diagonal(scanner, profile, frame,
                            (sb_diagonal_hit){profile_start - frame_start,
                                              hit.min_end - frame_start, hit.max_end - frame_start},
                            cutoff);
        position = SB_MAX(position, SB_MIN(profile_end, frame_end));
        profile += profile_end <= position;
        frame += frame_end <= position;
    }
}

/* Scans the frames [first, end), whose queries have the same trigger. */
static void scan_frames(sb_block_scanner *scanner, const uint8_t *residues,
                        const sb_stream_frame *first, const sb_stream_frame *end) {
    const int32_t cutoff = SB_MIN(sb_scale_cutoff(first->query_trigger, get_scale(scanner)) /
                                      sb_get_scan_unit(get_scale(scanner)),
                                  SB_DIAGONAL_MAX_SCORE);
    const int64_t first_position = (int64_t)first->offset, end_position = (int64_t)end->offset;
    for (int64_t start = first_position; start < end_position; start += DIAGONALS_PER_SCAN) {
        const int64_t length =
            SB_MIN(DIAGONALS_PER_SCAN + (int64_t)scanner->rows.count, end_position - start);
        sb_diagonal_scanner_scan_subject(&scanner->diagonal_scanner, residues + start,
                                         (size_t)length, cutoff);
        for (sb_diagonal_hit hit; sb_diagonal_scanner_pop_hit(&scanner->diagonal_scanner, &hit);)
            if (hit.offset < DIAGONALS_PER_SCAN && (hit.offset >= 0 || start == first_position))
                search_hit(
                    scanner, first, end,
                    (sb_diagonal_hit){hit.offset + start, hit.min_end + start, hit.max_end + start},
                    cutoff);
    }
}

static int compare_seeds(const void *first, const void *second) {
    const sb_domain_seed *a = first, *b = second;
    return a->profile_index != b->profile_index ? SB_COMPARE(a->profile_index, b->profile_index)
                                                : SB_COMPARE(a->frame, b->frame);
}

void sb_block_scanner_find_seeds(sb_block_scanner *scanner, const sb_query_stream *stream,
                                 size_t group) {
    scanner->seeds.count = 0;
    if (!scanner->profiles.count) return;
    const sb_stream_frame *first = stream->frames.data + stream->group_bounds.data[group],
                          *group_end = stream->frames.data + stream->group_bounds.data[group + 1];
    for (const sb_stream_frame *end = first; first < group_end; first = end) {
        while (end < group_end && end->query_trigger == first->query_trigger) end++;
        scan_frames(scanner, stream->residues.data, first, end);
    }
    if (scanner->seeds.count)
        qsort(scanner->seeds.data, scanner->seeds.count, sizeof *scanner->seeds.data,
              compare_seeds);
}

sb_xdrop_scoring sb_block_scanner_get_scoring(const sb_block_scanner *scanner,
                                              uint32_t profile_index) {
    const sb_scoring_model *model = &scanner->parameters->model;
    const uint32_t first_row = scanner->profiles.data[profile_index].first_row;
    sb_xdrop_scoring scoring = sb_make_profile_scoring(
        model, get_scale(scanner), model->xdrop_preliminary, &scanner->rows.data[first_row]);
    scoring.max_score = scanner->max_score;
    if (sb_get_scan_unit(get_scale(scanner)) == 1)
        scoring.scores8 = get_scan_rows(scanner) + first_row;
    return scoring;
}

void sb_block_scanner_release(sb_block_scanner *scanner) {
    free(scanner->profiles.data);
    free(scanner->rows.data);
    free(scanner->scan_rows.data);
    free(scanner->seeds.data);
    sb_diagonal_scanner_release(&scanner->diagonal_scanner);
    free(scanner->word_thresholds.data);
    free(scanner->workspace.data);
    free(scanner->hsps.data);
}
