#include "engine/nucleotide/diagonal_bands.h"

constexpr int BAND_WIDTH_BITS = 15;
constexpr int BAND_WIDTH = 1 << BAND_WIDTH_BITS;
constexpr int MAX_CONTAINMENT_DISTANCE = 64; /* in diagonals */
constexpr int MIN_HSP_COUNT = 1024;
/* Bands run the traceback before the global hit cutoff is known. They are used only for
 * subjects with at least 1/512 of the database's letters: there are so few that nearly all pass
 * the cutoff. */
constexpr int MAX_BANDED_SUBJECTS = 512;

/* Returns the diagonal plus half a band, so that the main diagonal, which near-identical sequences
 * follow, is in the middle of band 0. */
static int64_t get_shifted_diagonal(int32_t query_position, int32_t subject_position) {
    return (int64_t)subject_position - query_position + BAND_WIDTH / 2;
}

int32_t sb_get_diagonal_band(const sb_ungapped_hsp *hsp) {
    return (int32_t)(get_shifted_diagonal(hsp->query_start, hsp->subject_start) >> BAND_WIDTH_BITS);
}

bool sb_are_diagonal_bands_applicable(const sb_scoring_model *model, const sb_sequence_pair *pair,
                                      size_t hsp_count) {
    return hsp_count >= MIN_HSP_COUNT && !model->links_hsps &&
           (uint64_t)pair->subject_length * MAX_BANDED_SUBJECTS >= model->totals.letter_count;
}

static int64_t compute_overhang(int32_t band_index, int64_t diagonal) {
    return llabs(diagonal - ((int64_t)band_index * BAND_WIDTH + BAND_WIDTH / 2)) - BAND_WIDTH / 2;
}

void sb_diagonal_band_align(sb_nucleotide_aligner *aligner, const sb_sequence_pair *pair,
                            int32_t band_index, sb_hsps *hsps, uint64_t task_index,
                            sb_buffer *out) {
    sb_nucleotide_run_preliminary_stage(aligner, pair, hsps);
    if (!hsps->count) return;
    const sb_alignment_set *alignments =
        sb_nucleotide_run_traceback_stage(aligner, pair, hsps->data, hsps->count, true);
    const size_t hsp_bytes = alignments->hsps.count * sizeof(sb_hsp),
                 script_bytes = alignments->scripts.count * sizeof(sb_edit_op),
                 padding = -script_bytes % 8;
    sb_diagonal_band_record header = {
        sizeof header + hsp_bytes + script_bytes + padding,
        task_index,
        sb_compute_hit_key(hsps->data, hsps->count,
                           pair->subject.volume->first_oid + pair->subject.index),
        (uint32_t)alignments->hsps.count,
        (uint32_t)alignments->scripts.count,
        .max_overhang = 0};
    for (size_t i = 0; i < alignments->hsps.count; i++) {
        const sb_hsp *hsp = &alignments->hsps.data[i];
        const int64_t start_overhang = compute_overhang(
                          band_index, get_shifted_diagonal(hsp->query_start, hsp->subject_start)),
                      end_overhang = compute_overhang(
                          band_index, get_shifted_diagonal(hsp->query_end, hsp->subject_end));
        header.max_overhang = SB_MAX(header.max_overhang, SB_MAX(start_overhang, end_overhang));
    }
    sb_put_bytes(out, &header, sizeof header);
    sb_put_bytes(out, alignments->hsps.data, hsp_bytes);
    sb_put_bytes(out, alignments->scripts.data, script_bytes);
    memset(sb_buffer_extend(out, padding), 0, padding);
}

static void append_alignments(sb_alignment_set *alignments, const sb_diagonal_band_record *record) {
    const sb_hsp *hsps = (const sb_hsp *)(record + 1);
    const sb_edit_op *ops = (const sb_edit_op *)(hsps + record->hsp_count);
    for (size_t i = 0; i < record->hsp_count; i++) {
        SB_PUSH(alignments->hsps, hsps[i]);
        alignments->hsps.data[alignments->hsps.count - 1].script_offset +=
            (uint32_t)alignments->scripts.count;
    }
    for (size_t i = 0; i < record->op_count; i++) SB_PUSH(alignments->scripts, ops[i]);
}

static bool is_near_border(int64_t diagonal, int64_t distance) {
    return ((diagonal + distance) & (BAND_WIDTH - 1)) <= 2 * distance;
}

/* Purges redundant HSPs among those with an endpoint within `distance` diagonals of a band border.
 * Elsewhere, alignments from different bands cannot overlap. */
static void purge_near_borders(sb_nucleotide_aligner *aligner, sb_hsps *hsps, int64_t distance) {
    size_t interior_count = 0;
    for (size_t i = 0; i < hsps->count; i++) {
        const sb_hsp hsp = hsps->data[i];
        if (is_near_border(get_shifted_diagonal(hsp.query_start, hsp.subject_start), distance) ||
            is_near_border(get_shifted_diagonal(hsp.query_end, hsp.subject_end), distance))
            continue;
        hsps->data[i] = hsps->data[interior_count];
        hsps->data[interior_count++] = hsp;
    }
    if (interior_count < hsps->count)
        hsps->count = interior_count +
                      sb_nucleotide_purge_redundant_hsps(aligner, hsps->data + interior_count,
                                                         hsps->count - interior_count);
}

sb_hit_key sb_diagonal_bands_merge(sb_nucleotide_aligner *aligner,
                                   const sb_diagonal_band_record *const *records,
                                   size_t record_count, sb_alignment_set *out) {
    sb_hit_key key = SB_HIT_KEY_LAST;
    int64_t max_overhang = 0;
    size_t hsp_count = 0;
    for (size_t i = 0; i < record_count; i++) hsp_count += records[i] ? records[i]->hsp_count : 0;
    *out = (sb_alignment_set){};
    SB_RESERVE(out->hsps, hsp_count);
    for (size_t i = 0; i < record_count; i++) {
        const sb_diagonal_band_record *record = records[i];
        if (!record) continue;
        key = (sb_hit_key){SB_MIN(key.evalue, record->key.evalue),
                           SB_MAX(key.score, record->key.score), record->key.oid};
        max_overhang = SB_MAX(max_overhang, record->max_overhang);
        append_alignments(out, record);
    }
    purge_near_borders(aligner, &out->hsps, max_overhang + MAX_CONTAINMENT_DISTANCE);
    return key;
}
