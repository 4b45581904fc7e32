/* usage: sample_hits PROGRAM OPTION...
 *
 * Runs a protein search, and prints what each earlier stage saw of a sample of its hits, as one
 * JSON object per line. fit_cutoffs.py fits engine/protein/fitted_cutoffs.h to these samples. */
#include "engine/base/spillable.h"
#include "engine/cli/options.h"
#include "engine/protein/cutoff_model.h"
#include "engine/protein/probe/probe.h"
#include "engine/protein/seed/neighborhood.h"
#include "engine/protein/seed/wide_band_filter.h"
#include "engine/run/fragment_store.h"
#include "engine/run/queries.h"
#include "engine/run/session.h"

#include <stdio.h>

constexpr size_t MAX_HITS_PER_QUERY = 60;
constexpr int MAX_LEVEL = 22;
constexpr int MIN_UNGAPPED_SCORE = 24;
constexpr int DIAGONAL_MARGIN = 12;     /* searched on each side of an alignment's ends */
constexpr double MAX_SEEDED_SCORE = 16; /* in gap triggers; stronger hits have no seeds listed */

enum { RARITY, UNGAPPED, COARSE, NARROW, WIDE, FILTER_COUNT };

typedef struct {
    int scores[FILTER_COUNT];
} seed_scores;

typedef struct {
    sb_seed_plan plan;
    sb_fragment *fragment;
    sb_query_block queries; /* of one query */
    SB_ARRAY(uint8_t) subject;
    sb_sequence_chunk chunk;
    sb_seed_inputs inputs;
    sb_subject_tile tile;
    sb_wide_band_filter wide_filter;
    SB_ARRAY(seed_scores) seeds; /* none is at most as good as another in every filter */
} hit_sampler;

static void exit_on_error(sb_status status, const sb_error *err) {
    if (status != SB_OK) sb_exit_with_error(status, "%s", err->text);
}

static bool is_dominated(seed_scores seed, seed_scores other) {
    for (int i = 0; i < FILTER_COUNT; i++)
        if (seed.scores[i] > other.scores[i]) return false;
    return true;
}

static void add_seed(hit_sampler *sampler, seed_scores seed) {
    size_t kept_count = 0;
    for (size_t i = 0; i < sampler->seeds.count; i++)
        if (is_dominated(seed, sampler->seeds.data[i])) return;
    for (size_t i = 0; i < sampler->seeds.count; i++)
        if (!is_dominated(sampler->seeds.data[i], seed))
            sampler->seeds.data[kept_count++] = sampler->seeds.data[i];
    sampler->seeds.count = kept_count;
    SB_PUSH(sampler->seeds, seed);
}

static bool is_seed_at_level(hit_sampler *sampler, sb_seed_hit seed, int level) {
    sampler->queries
        .contexts[sampler->queries.tile_contexts[seed.query_position / SB_QUERY_TILE_SIZE]]
        .thresholds.word = sampler->plan.word_thresholds[level - SB_MIN_SEED_LEVEL];
    return sb_is_seed(&sampler->queries,
                      sb_compute_query_seed(&sampler->queries, seed.query_position),
                      sampler->inputs.blocks.subjects + seed.subject_position);
}

static int measure_ungapped_score(hit_sampler *sampler, sb_seed_hit seed) {
    const sb_join_kernels *kernels = &sb_join_kernels_reference;
    kernels->load_tile(&sampler->tile, sampler->inputs.blocks.subjects, &seed.subject_position, 1);
    int low = 0, high = INT8_MAX;
    while (low < high) {
        const sb_query_seed query = {
            seed.query_position, 0, (int8_t)((low + high) / 2),
            sb_compute_query_seed(&sampler->queries, seed.query_position).has_short_flanks};
        sb_seed_hit hits[2];
        if (kernels->join_seeds(&sampler->tile, &sampler->inputs.blocks, &query, 1, hits))
            low = query.ungapped_cutoff + 1;
        else
            high = query.ungapped_cutoff;
    }
    return low;
}

static void measure_band(hit_sampler *sampler, uint32_t tile, uint32_t band_id, seed_scores *seed) {
    const sb_seed_plan *plan = &sampler->plan;
    const sb_scoring_options *options = &plan->model->options;
    const sb_band_kernels *kernels = sb_band_kernels_select(plan->model->isa);
    const sb_band_query coarse = sb_get_band_query(&sampler->inputs, tile, plan->coarse_gap_open,
                                                   plan->coarse_gap_extend),
                        narrow = sb_get_band_query(&sampler->inputs, tile, options->gap_open,
                                                   options->gap_extend);
    uint8_t coarse_score, narrow_score;
    kernels->score_coarse(&coarse, &band_id, 1, &coarse_score);
    kernels->score_narrow(&narrow, &band_id, 1, &narrow_score);
    sampler->wide_filter.pending.count = 0;
    SB_PUSH(sampler->wide_filter.pending,
            (sb_pending_band){{&sampler->chunk, .id = band_id}, .tile = tile});
    sb_wide_band_filter_run(&sampler->wide_filter, &sampler->inputs);
    seed->scores[COARSE] = coarse_score;
    seed->scores[NARROW] = narrow_score;
    seed->scores[WIDE] =
        SB_MAX(SB_MAX(coarse_score, narrow_score), sampler->wide_filter.scores.data[0]);
}

static void measure_diagonal(hit_sampler *sampler, const sb_context_entry *entry, const sb_hsp *hsp,
                             int32_t diagonal) {
    seed_scores scores = {};
    uint32_t measured_tile = UINT32_MAX;
    for (int32_t row = SB_MAX(hsp->query_start, -diagonal);
         row < SB_MIN(hsp->query_end, (int32_t)sampler->chunk.length - diagonal); row++) {
        const sb_seed_hit seed = {entry->block_offset + (uint32_t)row,
                                  sampler->chunk.block_offset + (uint32_t)(row + diagonal)};
        int level = MAX_LEVEL;
        if (!is_seed_at_level(sampler, seed, level)) continue;
        scores.scores[UNGAPPED] = measure_ungapped_score(sampler, seed);
        if (scores.scores[UNGAPPED] < MIN_UNGAPPED_SCORE) continue;
        while (level > SB_MIN_SEED_LEVEL && is_seed_at_level(sampler, seed, level - 1)) level--;
        scores.scores[RARITY] = -level;
        const uint32_t tile = seed.query_position / SB_QUERY_TILE_SIZE;
        if (tile != measured_tile)
            measure_band(sampler, tile,
                         seed.subject_position - seed.query_position % SB_QUERY_TILE_SIZE, &scores);
        measured_tile = tile;
        add_seed(sampler, scores);
    }
}

static void load_subject(hit_sampler *sampler, uint32_t oid) {
    const sb_subject_ref subject = sb_find_subject(sampler->fragment, oid);
    const uint32_t length = sb_volume_get_sequence_length(subject.volume, subject.index);
    const size_t size = length + 4 * (size_t)SB_BLOCK_PADDING;
    uint8_t *residues = memset(SB_RESERVE(sampler->subject, size), SB_SENTINEL, size);
    sampler->chunk = (sb_sequence_chunk){.length = length, .block_offset = 2 * SB_BLOCK_PADDING};
    sb_word_kernels_reference.encode_residues(
        sb_volume_get_sequence_data(subject.volume, subject.index), length,
        sampler->plan.residue_encoding, residues + sampler->chunk.block_offset);
    const sb_query_block *queries = &sampler->queries;
    sampler->inputs = (sb_seed_inputs){
        &sampler->plan, queries,
        .blocks = {residues, queries->rows, queries->reduced_rows, queries->residue_rows}};
}

static void measure_seeds(hit_sampler *sampler, const sb_hit *hit) {
    load_subject(sampler, hit->key.oid);
    for (uint32_t i = 0; i < SB_MIN(hit->alignment_count, 4U); i++) {
        const sb_hsp *hsp = &hit->alignments[i].hsp;
        const sb_context_entry *entry = sampler->queries.contexts;
        while (entry->context_index != hsp->context) entry++;
        const int32_t first = hsp->subject_start - hsp->query_start,
                      last = hsp->subject_end - hsp->query_end;
        for (int32_t diagonal = SB_MIN(first, last) - DIAGONAL_MARGIN;
             diagonal <= SB_MAX(first, last) + DIAGONAL_MARGIN; diagonal++)
            measure_diagonal(sampler, entry, hsp, diagonal);
    }
}

static void print_features(const char *name, sb_cutoff_fit features) {
    printf("\"%s\": ", name);
    for (size_t i = 0; i < countof(features.terms); i++)
        printf("%c%g", i ? ',' : '[', features.terms[i]);
    printf("], ");
}

static void print_seeds(const hit_sampler *sampler) {
    printf(", \"seeds\": [");
    for (size_t i = 0; i < sampler->seeds.count; i++) {
        const int *scores = sampler->seeds.data[i].scores;
        printf("%s[%d, %d, %d, %d, %d]", i ? ", " : "", scores[RARITY], scores[UNGAPPED],
               scores[COARSE], scores[NARROW], scores[WIDE]);
    }
    printf("]");
}

/* What the stages before traceback found for one query. */
typedef struct {
    const sb_query *query;
    const sb_estimate_list *estimates;
    uint32_t omitted_count;
    sb_buffer preliminary_hits; /* from sb_search_export_hits */
} query_evidence;

static uint32_t find_estimate(const query_evidence *evidence, uint32_t oid) {
    for (size_t i = 0; i < evidence->estimates->entries.count; i++)
        if (evidence->estimates->entries.data[i].oid == oid)
            return evidence->estimates->entries.data[i].estimate;
    return 0;
}

static int64_t find_chain_score(const query_evidence *evidence, uint32_t oid) {
    const sb_preliminary_hit *hit = (const void *)evidence->preliminary_hits.data;
    while (~hit->key.oid != oid) hit = (const void *)(hit->hsps + hit->hsp_count);
    return sb_compute_chain_score(hit->hsps, hit->hsp_count);
}

static void print_hit(hit_sampler *sampler, const query_evidence *evidence, const sb_hit *hit) {
    const sb_context *context = &evidence->query->contexts[hit->alignments->hsp.context];
    const int32_t score = hit->key.score, trigger = context->default_gap_trigger;
    if (score < SB_MIN_FITTED_SCORE * trigger) return;
    printf("{");
    print_features("filter_features", sb_compute_filter_features(context, score));
    print_features("estimate_features",
                   sb_compute_estimate_features(sampler->plan.model, evidence->query, score));
    printf("\"is_short\": %d, ", sb_is_short_context(context));
    printf("\"trigger\": %d, \"score\": %d, \"chain\": %ld, \"estimate\": %u", trigger, score,
           find_chain_score(evidence, hit->key.oid),
           find_estimate(evidence, hit->key.oid) + evidence->omitted_count);
    sampler->seeds.count = 0;
    if (score <= MAX_SEEDED_SCORE * trigger) {
        sb_query_block_init(&sampler->queries, &sampler->plan,
                            &(sb_batch){1, (sb_query *)evidence->query}, &score, 0);
        measure_seeds(sampler, hit);
        sb_query_block_release(&sampler->queries);
        print_seeds(sampler);
    }
    printf("}\n");
}

/* Samples evenly from the hits with distinct scores, so that large families do not dominate. */
static void print_hits(hit_sampler *sampler, const query_evidence *evidence,
                       const sb_buffer *records) {
    const sb_hit_list hits = sb_hit_list_create_index(records);
    for (size_t i = 0;
         sb_is_probed_query(sampler->plan.parameters, evidence->query) && i < hits.count;
         i += 1 + i * 4 / MAX_HITS_PER_QUERY)
        if (!i || hits.data[i]->key.evalue != hits.data[i - 1]->key.evalue)
            print_hit(sampler, evidence, hits.data[i]);
    sb_spillable_free(hits.data);
}

static void sample_batch(hit_sampler *sampler, const sb_search_parameters *parameters,
                         const sb_batch *batch, size_t memory_limit) {
    sb_search_parameters probe_parameters = *parameters;
    probe_parameters.probe.limits = (sb_list_limits){UINT32_MAX / 4, UINT32_MAX};
    sb_seed_plan_init(&sampler->plan, &probe_parameters, SB_SEEDING_SPACED);
    SB_AUTO_FREE uint32_t *omitted_counts = SB_NEW(uint32_t, batch->count);
    SB_AUTO_FREE sb_estimate_list *estimates = SB_NEW(sb_estimate_list, batch->count);
    for (size_t i = 0; i < batch->count; i++) sb_estimate_list_init(&estimates[i]);
    sb_probe_table table;
    sb_probe_table_init(&table, &sampler->plan, batch, 1, omitted_counts);
    sb_probe_fragment(&table, &sampler->plan, sampler->fragment,
                      &(sb_parallel_context){.thread_count = 1}, estimates, batch->count);
    sb_probe_table_release(&table);

    sb_search *search = sb_search_create(parameters, sampler->fragment,
                                         (sb_search_resources){1, .memory_limit = memory_limit});
    sb_search_begin_batch(search, batch);
    sb_search_run_preliminary_stage(search);
    for (size_t i = 0; i < batch->count; i++) {
        query_evidence evidence = {&batch->queries[i], &estimates[i],
                                   .omitted_count = omitted_counts[i]};
        sb_search_export_hits(search, i, &evidence.preliminary_hits);
        sb_search_run_traceback_stage(search, i, 1,
                                      &(sb_traceback_selection){SB_HIT_KEY_LAST, SB_HIT_KEY_LAST});
        const sb_buffer hits = sb_search_take_hits(search, i);
        print_hits(sampler, &evidence, &hits);
        sb_spillable_free(hits.data);
        sb_spillable_free(evidence.preliminary_hits.data);
        sb_estimate_list_release(&estimates[i]);
    }
    sb_search_destroy(search);
}

int main(int argc, char **argv) {
    static sb_invocation invocation;
    static sb_search_setup setup;
    static hit_sampler sampler;
    const sb_search_options *options = &invocation.search;
    sb_error err;
    exit_on_error(sb_options_parse(argc - 1, argv + 1, &invocation, &err), &err);
    sb_resources resources = {
        .thread_count = 1,
        .memory = sb_compute_memory_budget(sb_compute_memory_limit(options, 1, 1), false),
        .signal_state = &(sb_signal_state){}};
    exit_on_error(sb_options_select_isa(&resources.isa, &err), &err);
    sb_fragment_store store = sb_fragment_store_create(&sb_file_backend, options, &resources);
    exit_on_error(store.backend->read_info(&store, &err), &err);
    exit_on_error(sb_search_setup_init(&setup, options, &store.database_info, resources.isa, &err),
                  &err);
    exit_on_error(store.backend->load_fragment(&store, 0, 1, 0, &err), &err);
    sampler.fragment = &store.fragment;

    sb_queries *queries;
    sb_buffer packed = {};
    exit_on_error(sb_queries_open(options, &setup.parameters.model, &resources, &queries, &err),
                  &err);
    exit_on_error(sb_queries_read_batch(queries, &(sb_query_cursor){},
                                        (sb_query_cursor){UINT32_MAX, UINT32_MAX, UINT64_MAX},
                                        &packed, &err),
                  &err);
    const sb_sequences sequences = sb_queries_unpack_batch(&packed);
    sb_batch batch;
    sb_batch_init(&batch, &setup.parameters.model, &options->input, sequences.data, sequences.count,
                  1);
    sample_batch(&sampler, &setup.parameters, &batch, resources.memory.search);
    return 0;
}
