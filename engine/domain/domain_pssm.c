#include "engine/domain/domain_pssm.h"

#include "engine/db/volume_set.h"
#include "engine/pssm/pssm_estimate.h"

/* An ungapped part of an alignment. */
typedef struct {
    int32_t start, end; /* in the query; half-open */
    int32_t diagonal;   /* profile column minus query position */
} segment;

typedef SB_ARRAY(segment) segment_list; /* in ascending order */

static segment_list list_segments(const sb_hit *hit, const sb_alignment *alignment) {
    segment_list segments = {};
    int32_t position = alignment->hsp.query_start, column = alignment->hsp.subject_start;
    const sb_edit_op *ops = sb_hit_get_edit_ops(hit, alignment);
    for (uint32_t i = 0; i < alignment->edit_op_count; i++) {
        const int32_t end = position + sb_edit_get_query_length(ops[i]);
        if (sb_edit_get_type(ops[i]) == SB_EDIT_MATCH)
            SB_PUSH(segments, ((segment){position, end, column - position}));
        position = end;
        column += sb_edit_get_subject_length(ops[i]);
    }
    return segments;
}

/* Returns the query range in which `better` aligns the same profile columns as `worse`; its start
 * exceeds its end if there is none. As in BLAST+, adjacent segments intersect, and a segment of
 * `worse` that covers only a part of one of `better` is not compared with the later ones. */
static sb_range32 find_shared_range(const segment_list *better, const segment_list *worse) {
    sb_range32 range = {INT32_MAX, -1};
    for (size_t i = 0, k = 0; i < better->count; i++) {
        const segment own = better->data[i];
        for (bool is_first = true; k < worse->count; k++) {
            const int32_t shift = worse->data[k].diagonal - own.diagonal,
                          start = worse->data[k].start + shift, end = worse->data[k].end + shift;
            if (end < own.start) continue;
            if (start >= own.end) break;
            range.start = SB_MIN(range.start, SB_MAX(start, own.start));
            range.end = SB_MIN(end, own.end);
            if (is_first && start <= own.start && end >= own.end) break;
            is_first = false;
        }
    }
    return range;
}

/* Removes `range` of the query from `segments`. As in BLAST+, if the range ends between two
 * segments, the second is removed too. */
static void remove_range(segment_list *segments, sb_range32 range) {
    if (range.start > range.end || !segments->count || segments->data[0].start >= range.end) return;
    segment_list kept = {};
    bool follows_removed_end = false;
    for (size_t i = 0; i < segments->count; i++) {
        const segment old = segments->data[i];
        if (old.start < range.start)
            SB_PUSH(kept, ((segment){old.start, SB_MIN(old.end, range.start), old.diagonal}));
        if (old.end > range.end && !(follows_removed_end && old.start >= range.end))
            SB_PUSH(kept, ((segment){SB_MAX(old.start, range.end), old.end, old.diagonal}));
        follows_removed_end = old.end > range.start && old.end <= range.end;
    }
    free(segments->data);
    *segments = kept;
}

/* Adds row `index` of `rows` to `column`, normalized to the sum `weight`. */
static void add_frequencies(sb_pssm_column *column, const uint8_t *rows, size_t index,
                            double weight) {
    const sb_stored_row row = sb_read_stored_row(rows, index);
    double total = 0;
    for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++) total += (uint32_t)row.values[code];
    if (total == 0) return;
    for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
        column->observed_frequencies[code] += (uint32_t)row.values[code] / total * weight;
}

static void add_hit(sb_pssm *pssm, const sb_volume_set *volume_set, const sb_hit *hit,
                    double inclusion_evalue) {
    const sb_volume_entry *entry = &volume_set->volumes.data[volume_set->volumes.count - 1];
    while (entry->index.volume.first_oid > hit->key.oid) entry--;
    const uint32_t index = hit->key.oid - entry->index.volume.first_oid;
    const uint8_t *rows = sb_volume_get_profile_rows(&entry->index.volume,
                                                     entry->profiles.observed_frequencies, index);
    SB_AUTO_FREE double *observations = SB_NEW(double, hit->subject_length + 1);
    sb_profile_files_read_observations(&entry->profiles, index, observations);

    SB_AUTO_FREE segment_list *alignments = SB_NEW(segment_list, hit->alignment_count);
    for (uint32_t i = 0; i < hit->alignment_count; i++) {
        if (hit->alignments[i].hsp.evalue >= inclusion_evalue) continue;
        segment_list *segments = &alignments[i];
        *segments = list_segments(hit, &hit->alignments[i]);
        /* A repeat must not count twice where its alignments overlap. */
        for (uint32_t k = i; k-- > 0;)
            remove_range(segments, find_shared_range(&alignments[k], segments));
        for (size_t k = 0; k < segments->count; k++) {
            const segment part = segments->data[k];
            for (int32_t position = part.start; position < part.end; position++) {
                const int32_t column = position + part.diagonal;
                add_frequencies(&pssm->columns[position], rows, (size_t)column,
                                observations[column]);
            }
        }
    }
    for (uint32_t i = 0; i < hit->alignment_count; i++) free(alignments[i].data);
}

sb_pssm *sb_compute_domain_pssm(const sb_database *database, const sb_hit_list *hits,
                                double inclusion_evalue, const sb_context *query,
                                const sb_scoring_model *model) {
    sb_pssm *pssm = sb_pssm_create(query->unmasked, query->length);
    for (size_t i = 0; i < hits->count; i++)
        add_hit(pssm, sb_database_get_volume_set(database), sb_hit_list_get_hit(hits, i),
                inclusion_evalue);
    if (sb_pssm_estimate_from_counts(pssm, model)) return pssm;
    free(pssm);
    return nullptr;
}
