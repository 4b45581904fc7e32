#include "engine/align/sequence_pair.h"

#include "engine/hits/link.h"
#include "engine/hits/purge.h"
#include "engine/seq/sequence.h"
#include "engine/stats/evalue.h"

void sb_apply_evalue_cutoff(const sb_scoring_model *model, const sb_query *query,
                            uint32_t subject_length, int32_t scale, double max_evalue,
                            sb_hsps *hsps) {
    const sb_link_parameters parameters = {model, query->contexts, query->context_count,
                                           subject_length, scale};
    sb_hsps_set_evalues(&parameters, hsps->data, hsps->count);
    hsps->count = sb_hsps_purge_by_evalue(hsps->data, hsps->count, max_evalue);
    for (size_t i = 0; scale > 1 && i < hsps->count; i++)
        hsps->data[i].score = (hsps->data[i].score + scale / 2) / scale;
}

/* Appends `size` bytes, zero-padded to a multiple of 8. Returns their offset in the hit record that
 * starts at `hit_offset`. */
static uint32_t append_padded(sb_buffer *out, size_t hit_offset, const void *bytes, size_t size) {
    static const char zeros[8];
    const size_t offset = out->count - hit_offset;
    sb_put_bytes(out, bytes, size);
    sb_put_bytes(out, zeros, -size % 8);
    return (uint32_t)offset;
}

static void count_identities_and_positives(const sb_scoring_model *model, const uint8_t *query,
                                           const uint8_t *subject, uint32_t length,
                                           sb_alignment *alignment) {
    uint32_t identities = 0, positives = 0;
    for (uint32_t i = 0; i < length; i++) {
        const bool is_identical = query[i] == subject[i];
        identities += is_identical;
        positives += is_identical | (model->matrix[query[i]][subject[i]] > 0);
    }
    alignment->identities += identities;
    alignment->positives += positives;
}

/* `query` and `subject` are the unmasked residue codes of the aligned ranges, as reported. */
static void count_columns(const sb_scoring_model *model, const sb_edit_op *ops,
                          const uint8_t *query, const uint8_t *subject, sb_alignment *alignment) {
    for (uint32_t i = 0; i < alignment->edit_op_count; i++) {
        const uint32_t length = sb_edit_get_length(ops[i]);
        alignment->length += length;
        if (sb_edit_get_type(ops[i]) == SB_EDIT_MATCH) {
            count_identities_and_positives(model, query, subject, length, alignment);
        } else {
            alignment->gap_columns += length;
            alignment->gap_opens++;
        }
        query += sb_edit_get_query_length(ops[i]);
        subject += sb_edit_get_subject_length(ops[i]);
    }
}

void sb_sequence_pair_write_hit(const sb_sequence_pair *pair,
                                const sb_search_parameters *parameters, sb_subject *reader,
                                sb_hsps *hsps, const sb_edit_scripts *edit_scripts,
                                sb_buffer *out) {
    if (!hsps->count) return;
    const sb_scoring_model *model = &parameters->model;
    const sb_subject_ref subject = pair->subject;
    /* Reports show the original letters of hard masks too. */
    sb_volume displayed_volume = *subject.volume;
    if (displayed_volume.mask_selection.mode) displayed_volume.mask_selection.mode = SB_MASKS_SOFT;
    sb_subject_open(reader, &displayed_volume, subject.index);
    sb_hsps_sort_by_evalue(hsps->data, hsps->count);
    const size_t hit_offset = out->count,
                 fixed_size = sizeof(sb_hit) + hsps->count * sizeof(sb_alignment);
    memset(sb_buffer_extend(out, fixed_size), 0, fixed_size);

    for (size_t i = 0; i < hsps->count; i++) {
        const sb_hsp *hsp = &hsps->data[i];
        const sb_context *context = &pair->query->contexts[hsp->context];
        const sb_edit_op *script = edit_scripts->data + hsp->script_offset, *ops = script + 1;
        const sb_sequence_view view =
            sb_subject_read_range(reader, &model->subject_code.display, hsp->subject_frame,
                                  hsp->subject_start, hsp->subject_end);
        sb_alignment alignment = {.hsp = *hsp, .edit_op_count = script[0]};
        alignment.hsp.bit_score = sb_compute_bit_score(model, context, hsp->score);
        count_columns(model, ops, context->unmasked + hsp->query_start, view.residues, &alignment);
        alignment.edit_ops_offset = append_padded(out, hit_offset, ops, script[0] * sizeof *ops);
        if (parameters->hits.options.needs_subject_sequences) {
            /* As in BLAST+, a translated subject shows no masks. */
            if (view.masks && model->options.program->subject != SB_SEQUENCE_TRANSLATED)
                sb_frame_masks_apply(view.masks, view.start, view.end, UINT8_MAX, SB_LOWER_CASE,
                                     sb_subject_get_residues(reader));
            alignment.residues_offset =
                append_padded(out, hit_offset, view.residues, (size_t)(view.end - view.start));
        }
        ((sb_hit *)(out->data + hit_offset))->alignments[i] = alignment;
    }

    reader->volume = subject.volume;

    const sb_bytes header = sb_volume_get_sequence_header(subject.volume, subject.index);
    const uint32_t header_offset = append_padded(out, hit_offset, header.data, header.size);
    sb_hit *hit = (sb_hit *)(out->data + hit_offset);
    hit->key =
        sb_compute_hit_key(hsps->data, hsps->count, subject.volume->first_oid + subject.index);
    hit->subject_length = (uint32_t)pair->subject_length;
    hit->alignment_count = (uint32_t)hsps->count;
    hit->header_offset = header_offset;
    hit->header_size = (uint32_t)header.size;
    hit->size = (uint32_t)(out->count - hit_offset);
}
