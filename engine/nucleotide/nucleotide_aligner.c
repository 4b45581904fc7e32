#include "engine/nucleotide/nucleotide_aligner.h"

#include "engine/hits/containment.h"
#include "engine/hits/purge.h"

constexpr int RESCORE_MARGIN = 512; /* maximum bases that rescoring can add at each end */

struct sb_nucleotide_aligner {
    const sb_search_parameters *parameters;
    const sb_scoring_model *model; /* &parameters->model */
    const sb_sequence_pair *pair;
    sb_nucleotide_extender *extender;
    bool skips_identity_filter; /* HSPs below -perc_identity can still cull others */
    sb_containment_set containment;
    sb_subject subject_reader;
    sb_map endpoints;
    sb_alignment_set alignments;
    sb_hsps trimmed_hsps;
};

sb_nucleotide_aligner *sb_nucleotide_aligner_create(const sb_search_parameters *parameters,
                                                    sb_nucleotide_extender *extender) {
    const sb_scoring_model *model = &parameters->model;
    sb_nucleotide_aligner *aligner = SB_NEW(sb_nucleotide_aligner, 1);
    aligner->parameters = parameters;
    aligner->model = model;
    aligner->extender = extender;
    aligner->subject_reader.is_untranslated = true;
    aligner->containment.diagonal_limit = parameters->seeding.min_diagonal_separation;
    return aligner;
}

void sb_nucleotide_aligner_destroy(sb_nucleotide_aligner *aligner) {
    if (!aligner) return;
    sb_containment_set_release(&aligner->containment);
    sb_subject_release(&aligner->subject_reader);
    free(aligner->endpoints.slots.data);
    free(aligner->alignments.scripts.data);
    free(aligner->alignments.hsps.data);
    free(aligner->trimmed_hsps.data);
    free(aligner);
}

static const sb_context *get_context(const sb_nucleotide_aligner *aligner, const sb_hsp *hsp) {
    return &aligner->pair->query->contexts[hsp->context];
}

static sb_edit_op *get_script(const sb_nucleotide_aligner *aligner, const sb_hsp *hsp) {
    return aligner->alignments.scripts.data + hsp->script_offset;
}

static sb_pair_bases load_bases(const sb_nucleotide_aligner *aligner, const sb_hsp *hsp,
                                int32_t margin) {
    return sb_nucleotide_extender_load_bases(aligner->extender, aligner->pair, hsp, margin);
}

static void add_ungapped_script(sb_nucleotide_aligner *aligner, sb_hsp *hsp) {
    hsp->script_offset = (uint32_t)aligner->alignments.scripts.count;
    SB_PUSH(aligner->alignments.scripts, 1);
    SB_PUSH(aligner->alignments.scripts,
            sb_edit_make_op(SB_EDIT_MATCH, (uint32_t)(hsp->query_end - hsp->query_start)));
}

static void filter_by_evalue(const sb_nucleotide_aligner *aligner, sb_hsps *hsps) {
    sb_apply_evalue_cutoff(aligner->model, aligner->pair->query,
                           (uint32_t)aligner->pair->subject_length, 1,
                           aligner->model->options.evalue, hsps);
}

/* With -ungapped, the preliminary stage only rescores HSPs with the subject's ambiguity codes. */
static void rescore_ungapped_hsps(sb_nucleotide_aligner *aligner, sb_hsps *hsps) {
    if (!sb_volume_has_ambiguities(aligner->pair->subject.volume, aligner->pair->subject.index))
        return;
    size_t kept_count = 0;
    for (size_t i = 0; i < hsps->count; i++) {
        sb_hsp hsp = hsps->data[i];
        aligner->alignments.scripts.count = 0;
        add_ungapped_script(aligner, &hsp);
        sb_script_rescore_and_trim(aligner->model, &hsp, get_script(aligner, &hsp),
                                   load_bases(aligner, &hsp, 0));
        if (hsp.score >= get_context(aligner, &hsp)->gap_trigger) hsps->data[kept_count++] = hsp;
    }
    hsps->count = kept_count;
}

static void extend_preliminary_hsps(sb_nucleotide_aligner *aligner, sb_hsps *hsps) {
    sb_hsps_sort_by_score(hsps->data, hsps->count);
    sb_containment_set_clear(&aligner->containment);
    size_t kept_count = 0;
    for (size_t i = 0; i < hsps->count; i++) {
        sb_hsp hsp = hsps->data[i];
        if (sb_containment_set_contains_hsp(&aligner->containment, &hsp)) continue;
        aligner->alignments.scripts.count = 0;
        sb_nucleotide_extend_preliminary(aligner->extender, aligner->pair, &hsp,
                                         &aligner->alignments.scripts);
        if (hsp.score < get_context(aligner, &hsp)->gapped_cutoff) continue;
        sb_containment_set_add_hsp(&aligner->containment, &hsp, aligner->alignments.scripts.data);
        hsps->data[kept_count++] = hsp;
    }
    hsps->count = kept_count;
}

void sb_nucleotide_run_preliminary_stage(sb_nucleotide_aligner *aligner,
                                         const sb_sequence_pair *pair, sb_hsps *hsps) {
    aligner->pair = pair;
    (aligner->model->options.ungapped ? rescore_ungapped_hsps : extend_preliminary_hsps)(aligner,
                                                                                         hsps);
    hsps->count = sb_hsps_purge_common_endpoints(hsps->data, hsps->count);
    filter_by_evalue(aligner, hsps);
    sb_hsps_sort_by_score(hsps->data, hsps->count);
}

static bool has_min_identity(sb_nucleotide_aligner *aligner, const sb_hsp *hsp) {
    const double min_identity = aligner->parameters->hits.options.perc_identity;
    if (min_identity == 0 || aligner->skips_identity_filter) return true;
    sb_pair_bases bases = load_bases(aligner, hsp, 0);
    bases.query = get_context(aligner, hsp)->unmasked;
    return sb_script_compute_percent_identity(hsp, get_script(aligner, hsp), bases) >= min_identity;
}

static void extend_final_hsps(sb_nucleotide_aligner *aligner, const sb_hsp *hsps,
                              size_t hsp_count) {
    sb_containment_set_clear(&aligner->containment);
    for (size_t i = 0; i < hsp_count; i++) {
        sb_hsp hsp = hsps[i];
        if (sb_containment_set_contains_hsp(&aligner->containment, &hsp)) continue;
        sb_nucleotide_extend_final(aligner->extender, aligner->pair, &hsp,
                                   &aligner->alignments.scripts);
        if (hsp.score <= 0 ||
            (aligner->parameters->seeding.no_greedy && !has_min_identity(aligner, &hsp)))
            continue;
        sb_containment_set_add_hsp(&aligner->containment, &hsp, get_script(aligner, &hsp));
        SB_PUSH(aligner->alignments.hsps, hsp);
    }
}

/* Orders by descending score, query start and query end, and then by traceback order. */
static int compare_trim_priority(const void *first, const void *second) {
    const sb_hsp *a = first, *b = second;
    if (a->score != b->score) return SB_COMPARE(b->score, a->score);
    if (a->query_start != b->query_start) return SB_COMPARE(b->query_start, a->query_start);
    if (a->query_end != b->query_end) return SB_COMPARE(b->query_end, a->query_end);
    return SB_COMPARE(a->script_offset, b->script_offset);
}

/* Among HSPs with the same start (or end, if `compares_ends`), keeps the best unchanged. The parts
 * of the others that extend beyond it move to `trimmed_hsps`, to be rescored. */
static void trim_shared_endpoints(sb_nucleotide_aligner *aligner, bool compares_ends) {
    sb_map_clear(&aligner->endpoints);
    size_t kept_count = 0;
    for (size_t i = 0; i < aligner->alignments.hsps.count; i++) {
        sb_hsp hsp = aligner->alignments.hsps.data[i];
        const uint64_t key = (uint64_t)(compares_ends ? hsp.query_end : hsp.query_start) << 32 |
                             (uint64_t)(compares_ends ? hsp.subject_end : hsp.subject_start) << 1 |
                             hsp.context;
        const uint32_t best_number = sb_map_get(&aligner->endpoints, key);
        if (!best_number) {
            aligner->alignments.hsps.data[kept_count++] = hsp;
            sb_map_put(&aligner->endpoints, key, (uint32_t)kept_count);
        } else if (sb_script_trim_overlap(&hsp, get_script(aligner, &hsp),
                                          &aligner->alignments.hsps.data[best_number - 1],
                                          compares_ends)) {
            SB_PUSH(aligner->trimmed_hsps, hsp);
        }
    }
    aligner->alignments.hsps.count = kept_count;
}

/* Rescores the trimmed HSPs. Greedy extension scores ambiguity codes as mismatches, so with it all
 * HSPs are rescored. */
static void rescore_alignments(sb_nucleotide_aligner *aligner) {
    sb_hsps *hsps = &aligner->alignments.hsps;
    size_t kept_count = !aligner->parameters->seeding.no_greedy ? 0 : hsps->count;
    for (size_t i = 0; i < aligner->trimmed_hsps.count; i++)
        SB_PUSH(*hsps, aligner->trimmed_hsps.data[i]);
    for (size_t i = kept_count; i < hsps->count; i++) {
        sb_hsp hsp = hsps->data[i];
        sb_script_rescore_and_trim(aligner->model, &hsp, get_script(aligner, &hsp),
                                   load_bases(aligner, &hsp, RESCORE_MARGIN));
        if (hsp.score >= get_context(aligner, &hsp)->gapped_cutoff &&
            has_min_identity(aligner, &hsp))
            hsps->data[kept_count++] = hsp;
    }
    hsps->count = kept_count;
}

size_t sb_nucleotide_purge_redundant_hsps(sb_nucleotide_aligner *aligner, sb_hsp *hsps,
                                          size_t hsp_count) {
    if (aligner->model->options.ungapped) return hsp_count;
    hsp_count = sb_hsps_purge_common_endpoints(hsps, hsp_count);
    sb_hsps_sort_by_score(hsps, hsp_count);
    sb_containment_set_clear(&aligner->containment);
    size_t kept_count = 0;
    for (size_t i = 0; i < hsp_count; i++) {
        if (sb_containment_set_contains_hsp(&aligner->containment, &hsps[i])) continue;
        sb_containment_set_add_hsp(&aligner->containment, &hsps[i], nullptr);
        hsps[kept_count++] = hsps[i];
    }
    return kept_count;
}

static void run_gapped_traceback(sb_nucleotide_aligner *aligner, const sb_hsp *hsps,
                                 size_t hsp_count) {
    extend_final_hsps(aligner, hsps, hsp_count);
    if (aligner->alignments.hsps.count > 1)
        qsort(aligner->alignments.hsps.data, aligner->alignments.hsps.count, sizeof(sb_hsp),
              compare_trim_priority);
    trim_shared_endpoints(aligner, false);
    trim_shared_endpoints(aligner, true);
    rescore_alignments(aligner);
    aligner->alignments.hsps.count = sb_nucleotide_purge_redundant_hsps(
        aligner, aligner->alignments.hsps.data, aligner->alignments.hsps.count);
    filter_by_evalue(aligner, &aligner->alignments.hsps);
}

sb_alignment_set *sb_nucleotide_run_traceback_stage(sb_nucleotide_aligner *aligner,
                                                    const sb_sequence_pair *pair,
                                                    const sb_hsp *hsps, size_t hsp_count,
                                                    bool is_preliminary) {
    aligner->pair = pair;
    aligner->skips_identity_filter =
        is_preliminary && sb_has_hit_list_filter(&aligner->parameters->hits.options);
    aligner->alignments.scripts.count = aligner->alignments.hsps.count =
        aligner->trimmed_hsps.count = 0;
    if (aligner->model->options.ungapped) {
        for (size_t i = 0; i < hsp_count; i++) {
            SB_PUSH(aligner->alignments.hsps, hsps[i]);
            add_ungapped_script(aligner, &aligner->alignments.hsps.data[i]);
        }
    } else {
        run_gapped_traceback(aligner, hsps, hsp_count);
    }
    return &aligner->alignments;
}

void sb_nucleotide_write_hit(sb_nucleotide_aligner *aligner, const sb_sequence_pair *pair,
                             sb_alignment_set *alignments, sb_buffer *out) {
    sb_sequence_pair_write_hit(pair, aligner->parameters, &aligner->subject_reader,
                               &alignments->hsps, &alignments->scripts, out);
}
