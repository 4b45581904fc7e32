#include "engine/cli/search_rules.h"

#include "engine/format/format.h"
#include "engine/hits/filter.h"
#include "engine/stats/matrices.h"

static sb_status check_input_files(const sb_search_options *options, sb_error *err) {
    if (!options->database.db && !options->database.subject)
        return sb_fail(err, SB_EINPUT, "nothing to search: specify -db%s",
                       options->scoring.program->has_profile_subjects ? "" : " or -subject");
    if (options->database.subject && !strcmp(options->database.subject, "-") &&
        !strcmp(options->input.query, "-"))
        return sb_fail(err, SB_EINPUT, "-query and -subject cannot both be standard input");
    return SB_OK;
}

static sb_status check_blastn_options(const sb_search_options *options, sb_error *err) {
    const int template_length = options->seeding.template_length;
    if (options->scoring.program->query == SB_SEQUENCE_NUCLEOTIDE && options->scoring.sum_stats &&
        !options->scoring.ungapped)
        return sb_fail(err, SB_EINPUT, "blastn accepts -sum_stats true only with -ungapped");
    if (options->seeding.no_greedy && !options->scoring.ungapped && !options->scoring.gap_extend)
        return sb_fail(
            err, SB_EINPUT,
            "-gapextend 0 requires greedy extension: -task megablast without -no_greedy");
    if (options->seeding.off_diagonal_range && !options->seeding.window_size)
        return sb_fail(err, SB_EINPUT, "-off_diagonal_range requires a -window_size above 0");
    if (template_length && template_length != 16 && template_length != 18 && template_length != 21)
        return sb_fail(err, SB_EINPUT, "-template_length must be 16, 18 or 21, got %d",
                       template_length);
    if (template_length && options->seeding.word_size != 11 && options->seeding.word_size != 12)
        return sb_fail(err, SB_EINPUT, "-template_type requires -word_size 11 or 12, got %d",
                       options->seeding.word_size);
    return SB_OK;
}

static void warn_if_specified(const sb_arguments *arguments, sb_invocation *invocation,
                              const char *name, const char *message) {
    if (!sb_arguments_find_value(arguments, name)) return;
    sb_put_format(&invocation->warnings, "Warning: [%s] The parameter -%s is %s\n",
                  invocation->name, name, message);
}

static void warn_about_index(const sb_arguments *arguments, sb_invocation *invocation) {
    if (invocation->search.seeding.use_index)
        warn_if_specified(arguments, invocation, "use_index",
                          "ignored; the index is built in memory");
    warn_if_specified(arguments, invocation, "index_name", "ignored; no index file is read");
}

static void resolve_pairwise_limits(const sb_arguments *arguments, sb_search_options *options) {
    if (sb_arguments_find_value(arguments, "max_target_seqs"))
        options->formatting.num_descriptions = options->formatting.num_alignments =
            options->hits.max_target_seqs;
    options->hits.max_target_seqs =
        SB_MAX(options->formatting.num_descriptions, options->formatting.num_alignments);
}

static void resolve_non_pairwise_limits(const sb_arguments *arguments, sb_invocation *invocation) {
    if (sb_arguments_find_value(arguments, "num_alignments"))
        invocation->search.hits.max_target_seqs = invocation->search.formatting.num_alignments;
    warn_if_specified(arguments, invocation, "num_descriptions",
                      "ignored for output formats > 4 . Use -max_target_seqs to control output");
    warn_if_specified(arguments, invocation, "line_length",
                      "not applicable for output formats > 4 .");
    warn_if_specified(arguments, invocation, "sorthits", "ignored for output formats > 4.");
    if (invocation->search.formatting.format.kind != SB_FORMAT_ORGANISMS)
        warn_if_specified(arguments, invocation, "html",
                          "ignored for output formats > 4, except 18.");
}

static sb_status resolve_format_options(const sb_arguments *arguments, sb_invocation *invocation,
                                        sb_error *err) {
    sb_search_options *options = &invocation->search;
    SB_TRY(sb_format_parse(options->formatting.outfmt, options->scoring.program,
                           &options->formatting.format, err));
    options->hits.needs_subject_sequences =
        sb_format_needs_subject_letters(&options->formatting.format) ||
        options->scoring.program->is_iterative;
    if (!sb_arguments_find_value(arguments, "sorthits")) options->formatting.sort_hits = -1;
    if (sb_format_is_text_report(&options->formatting.format))
        resolve_pairwise_limits(arguments, options);
    else
        resolve_non_pairwise_limits(arguments, invocation);
    if (options->formatting.format.kind != SB_FORMAT_PAIRWISE)
        warn_if_specified(arguments, invocation, "sorthsps", "ignored for output formats != 0.");
    if (options->hits.max_target_seqs == 0)
        return sb_fail(err, SB_EINPUT,
                       "with -num_alignments 0 and no descriptions, nothing would be reported");
    if (options->hits.max_target_seqs < 5)
        sb_put_format(&invocation->warnings,
                      "Warning: [%s] Examining 5 or more matches is recommended\n",
                      invocation->name);
    return SB_OK;
}

/* Hit list filters run on at least default_max_target_seqs subjects before truncation, so that a
 * lower -max_target_seqs reports a prefix of the default list. */
static void resolve_hit_list_filters(sb_search_options *options) {
    const double default_best_hit_fraction = 0.1;
    const int default_max_target_seqs = 500;
    if (options->hits.best_hit_overhang > 0 || options->hits.best_hit_score_edge > 0) {
        if (options->hits.best_hit_overhang == 0)
            options->hits.best_hit_overhang = default_best_hit_fraction;
        if (options->hits.best_hit_score_edge == 0)
            options->hits.best_hit_score_edge = default_best_hit_fraction;
    }
    options->hits.max_reported_subjects = options->hits.max_target_seqs;
    if (sb_has_hit_list_filter(&options->hits))
        options->hits.max_target_seqs =
            SB_MAX(options->hits.max_target_seqs, default_max_target_seqs);
}

/* -word_size 5 to 7 selects a reduced alphabet, whose default threshold replaces the task's. */
static void resolve_word_threshold(const sb_arguments *arguments, sb_search_options *options) {
    constexpr int MIN_REDUCED_WORD_SIZE = 5;
    static const double thresholds[] = {19.3, 21, 20.25};
    sb_seeding_options *seeding = &options->seeding;
    if (options->scoring.matrix && seeding->word_size >= MIN_REDUCED_WORD_SIZE &&
        sb_arguments_find_value(arguments, "word_size") &&
        !sb_arguments_find_value(arguments, "threshold"))
        seeding->threshold = thresholds[seeding->word_size - MIN_REDUCED_WORD_SIZE];
}

static bool uses_identity_matrix(const sb_scoring_options *scoring) {
    return scoring->matrix && sb_find_matrix(scoring->matrix) == &sb_identity_matrix;
}

/* IDENTITY has no target frequencies. */
static sb_status resolve_identity_matrix(sb_invocation *invocation, sb_error *err) {
    constexpr int MAX_WORD_SIZE = 5;
    sb_search_options *options = &invocation->search;
    if (!uses_identity_matrix(&options->scoring)) return SB_OK;
    if (options->scoring.program->is_iterative || options->psi.in_pssm)
        return sb_fail(err, SB_EINPUT, "-matrix IDENTITY cannot be used with a PSSM");
    if (options->seeding.word_size > MAX_WORD_SIZE)
        return sb_fail(err, SB_EINPUT, "-matrix IDENTITY requires -word_size 2 to %d, got %d",
                       MAX_WORD_SIZE, options->seeding.word_size);
    if (options->scoring.composition != SB_COMPOSITION_OFF)
        sb_put_format(&invocation->warnings,
                      "Warning: [%s] -matrix IDENTITY has no composition-based statistics; using "
                      "-comp_based_stats 0\n",
                      invocation->name);
    options->scoring.composition = SB_COMPOSITION_OFF;
    return SB_OK;
}

/* As in BLAST+, tblastn -in_pssm has neither composition-based statistics nor sum statistics. */
static void resolve_translated_pssm_search(const sb_arguments *arguments,
                                           sb_invocation *invocation) {
    sb_scoring_options *scoring = &invocation->search.scoring;
    if (!invocation->search.psi.in_pssm || scoring->program->is_iterative) return;
    if (scoring->composition != SB_COMPOSITION_OFF)
        warn_if_specified(arguments, invocation, "comp_based_stats", "ignored with -in_pssm");
    if (scoring->sum_stats)
        warn_if_specified(arguments, invocation, "sum_stats", "ignored with -in_pssm");
    scoring->composition = SB_COMPOSITION_OFF;
    scoring->sum_stats = false;
}

static void resolve_psi_options(sb_search_options *options) {
    sb_psi_options *psi = &options->psi;
    psi->parse_deflines = options->input.parse_deflines;
    psi->inclusion_evalue = SB_MAX(psi->inclusion_evalue, SB_MIN_EVALUE);
    if (psi->in_msa || psi->in_pssm)
        options->input.query = psi->in_msa ? psi->in_msa : psi->in_pssm;
}

sb_status sb_search_rules_apply(const sb_arguments *arguments, sb_invocation *invocation,
                                sb_error *err) {
    sb_search_options *options = &invocation->search;
    resolve_psi_options(options);
    resolve_word_threshold(arguments, options);
    resolve_translated_pssm_search(arguments, invocation);
    SB_TRY(check_input_files(options, err));
    SB_TRY(check_blastn_options(options, err));
    warn_about_index(arguments, invocation);
    if (options->scoring.ungapped && options->scoring.composition != SB_COMPOSITION_OFF)
        return sb_fail(err, SB_EINPUT, "-ungapped requires -comp_based_stats 0");
    if (options->scoring.ungapped && options->scoring.use_sw_traceback)
        return sb_fail(err, SB_EINPUT, "-use_sw_tback cannot be used with -ungapped");
    SB_TRY(resolve_identity_matrix(invocation, err));
    SB_TRY(resolve_format_options(arguments, invocation, err));
    resolve_hit_list_filters(options);
    return SB_OK;
}
