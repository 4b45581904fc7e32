#include "engine/protein/seed/seeder.h"

#include "engine/align/method_costs.h"
#include "engine/protein/seed/memory_fractions.h"

/* Per letter of a subject block: the letter, index entries, chunks and mapped database pages. */
constexpr size_t BYTES_PER_LETTER = 4;
constexpr size_t TARGET_BUCKET_SIZE = 512; /* larger buckets do not improve lane utilization */
/* A longer block saves little time unless the batch is long, because each one traverses the word
 * trie. */
constexpr size_t SHORT_BATCH_BUCKET_SIZE = 132;
constexpr size_t BLOCK_LETTERS_PER_TILE = 12288;
constexpr size_t BIN_BYTES_PER_TILE = 8192; /* enough bands to fill the gapped filters' lanes */
constexpr size_t MIN_BIN_BYTES_PER_THREAD = 8 << 20;
/* A longer block's index is freed while its candidates are aligned, which maps their subjects. */
constexpr size_t MAX_RETAINED_INDEX_LENGTH = 32 << 20;
constexpr size_t MIN_FLUSH_CANDIDATES = 4096;

static size_t get_block_memory(size_t memory_limit) {
    return memory_limit / 8 * SUBJECT_BLOCK_EIGHTHS;
}

static size_t get_pass_memory(size_t memory_limit) {
    return memory_limit - get_block_memory(memory_limit);
}

/* Returns the memory per query position, for its seed hits in one subject block and its entries in
 * the word trie. */
static size_t get_bytes_per_position(const sb_search_parameters *parameters) {
    const sb_scoring_model *model = &parameters->model;
    const bool is_translated = model->options.program->query == SB_SEQUENCE_TRANSLATED;
    if (parameters->probe.is_enabled && model->options.evalue <= SB_MAX_SPARSE_EVALUE)
        return is_translated ? 40 : 128;
    if (parameters->uses_anchors_only) return 192;
    return is_translated ? 384 : 512;
}

size_t sb_seeder_get_pass_length(const sb_search_parameters *parameters, size_t memory_limit) {
    return SB_MAX(get_pass_memory(memory_limit) / get_bytes_per_position(parameters),
                  SB_QUERY_TILE_SIZE);
}

static size_t get_block_capacity(size_t memory_limit) {
    return get_block_memory(memory_limit) / BYTES_PER_LETTER + 1;
}

static size_t count_words(sb_spaced_seed shape) {
    size_t word_count = 1;
    for (int k = 0; k < shape.weight; k++) word_count *= SB_REDUCED_ALPHABET_SIZE;
    return word_count;
}

static size_t get_max_block_length(sb_spaced_seed shape, size_t memory_limit) {
    return SB_MIN(TARGET_BUCKET_SIZE * count_words(shape), get_block_capacity(memory_limit));
}

double sb_seeder_estimate_max_block_letters(const sb_scoring_model *model, size_t memory_limit) {
    double letter_count = (double)model->totals.letter_count + 1;
    double sentinel_count = (double)model->totals.sequence_count * SB_SEQUENCE_SPACING;
    bool translated = model->options.program->subject == SB_SEQUENCE_TRANSLATED;
    double total_length =
        translated ? 2 * letter_count + 6 * sentinel_count : letter_count + sentinel_count;
    return (double)get_max_block_length(sb_select_seed_shape(model), memory_limit) * letter_count /
           total_length;
}

/* The state of one batch's search over the subject blocks of a fragment. */
typedef struct {
    const sb_seeder *seeder;
    sb_parallel_context *parallel_context;
    const sb_batch *batch;
    sb_subgroup tile_subgroup, chunk_subgroup; /* only one of the two is partitioned among ranks */
    sb_query_block queries;
    sb_seed_source source;
    sb_subject_block subject_block;
    sb_gapped_filter **filters;
    sb_candidate_lists candidate_lists;
    sb_candidates deferred;
    sb_page_buffer block_buffer, index_buffer, *bin_buffers; /* one bin buffer per thread */
} seeder_state;

static void free_bins(const seeder_state *state) {
    for (int i = 0; i < state->parallel_context->thread_count; i++)
        sb_page_buffer_release(&state->bin_buffers[i]);
}

static void collect_candidates(seeder_state *state) {
    for (int i = 0; i < state->parallel_context->thread_count; i++) {
        const sb_candidates candidates = sb_gapped_filter_take_candidates(state->filters[i]);
        if (candidates.data) SB_PUSH(state->candidate_lists, candidates);
    }
}

static size_t count_candidates(const seeder_state *state) {
    size_t count = 0;
    for (size_t i = 0; i < state->candidate_lists.count; i++)
        count += state->candidate_lists.data[i].count;
    return count;
}

/* Collective on the subgroup. Leaves each rank with all candidates of the pairs that it owns. */
static void redistribute_candidates(seeder_state *state) {
    const sb_subgroup *subgroup = &state->parallel_context->subgroup;
    sb_candidates merged = sb_candidates_merge(&state->candidate_lists, state->batch->count,
                                               state->parallel_context->thread_count);
    SB_SUBGROUP_ALLGATHER(subgroup, merged);
    size_t kept_count = 0;
    for (const sb_candidate *candidate = merged.data; candidate != merged.data + merged.count;
         candidate++)
        if (sb_subgroup_owns_pair(subgroup, candidate->query, candidate->volume, candidate->index))
            merged.data[kept_count++] = *candidate;
    merged.count = kept_count;
    SB_PUSH(state->candidate_lists, merged);
}

/* Delivers the candidates of complete pairs. Defers those whose query extends to `end_tile` or
 * beyond, or whose subject continues in the next block. */
static void flush_candidates(seeder_state *state, uint32_t end_tile) {
    const size_t bytes = (count_candidates(state) + state->deferred.count) * sizeof(sb_candidate);
    if (bytes * sb_subgroup_get_size(&state->parallel_context->subgroup) >
        state->seeder->memory_limit / 8 * CANDIDATE_COPY_EIGHTHS)
        free_bins(state); /* frees memory for the copies */
    if (state->parallel_context->subgroup.peer_count) redistribute_candidates(state);
    SB_PUSH(state->candidate_lists, state->deferred);
    state->deferred = (sb_candidates){};
    sb_candidates merged = sb_candidates_merge(&state->candidate_lists, state->batch->count,
                                               state->parallel_context->thread_count);

    const sb_subject_ref next = state->subject_block.iterator.remaining.first;
    uint32_t next_query = end_tile < state->queries.tile_count
                              ? sb_get_tile_context(&state->queries, end_tile)->query
                              : UINT32_MAX;
    size_t complete_count = 0;
    for (size_t i = 0; i < merged.count; i++) {
        const sb_candidate candidate = merged.data[i];
        bool subject_continues = &state->seeder->fragment->data[candidate.volume] == next.volume &&
                                 candidate.index == next.index;
        if (candidate.query >= next_query || subject_continues)
            SB_PUSH(state->deferred, candidate);
        else
            merged.data[complete_count++] = candidate;
    }
    state->seeder->consume_candidates(state->seeder->consumer_state, merged.data, complete_count);
    free(merged.data);
}

static size_t get_max_candidates(const seeder_state *state) {
    return get_pass_memory(state->seeder->memory_limit) / 8 * PASS_CANDIDATE_EIGHTHS /
           sizeof(sb_candidate) / (size_t)state->parallel_context->thread_count;
}

/* Whether `pass` completes a query before the last pass over this subject block. Always false in a
 * subgroup, whose ranks exchange candidates only at the end of a block. */
static bool can_flush_after_pass(const seeder_state *state, const sb_seed_pass *pass) {
    return !state->parallel_context->subgroup.peer_count &&
           pass->end_tile < state->queries.tile_count &&
           sb_get_tile_context(&state->queries, pass->first_tile)->query !=
               sb_get_tile_context(&state->queries, pass->end_tile)->query;
}

static void search_subject_block(seeder_state *state, double progress_end) {
    const sb_seed_plan *plan = state->seeder->plan;
    sb_parallel_context *parallel_context = state->parallel_context;
    sb_sequence_blocks blocks = {state->subject_block.residues, state->queries.rows,
                                 state->queries.reduced_rows, state->queries.residue_rows};
    sb_seed_pass pass = {.inputs = {plan, &state->queries, &state->subject_block, blocks},
                         .source = &state->source,
                         .memory_limit = get_pass_memory(state->seeder->memory_limit),
                         .filters = state->filters,
                         .bin_buffers = state->bin_buffers};
    const uint32_t first_tile = (uint32_t)sb_subgroup_get_block_bound(&state->tile_subgroup,
                                                                      state->queries.tile_count, 0),
                   end_tile = (uint32_t)sb_subgroup_get_block_bound(&state->tile_subgroup,
                                                                    state->queries.tile_count, 1),
                   tile_count = end_tile - first_tile;
    const double progress_start = parallel_context->phase_end;
    uint32_t max_pass_tiles = (uint32_t)SB_MIN(
        sb_seeder_get_pass_length(state->seeder->plan->parameters, state->seeder->memory_limit) /
            SB_QUERY_TILE_SIZE,
        tile_count);
    for (pass.first_tile = first_tile;
         pass.first_tile < end_tile && !atomic_load(&parallel_context->is_cancelled);) {
        uint32_t remaining_tiles = end_tile - pass.first_tile,
                 pass_count = (remaining_tiles - 1) / max_pass_tiles + 1;
        uint32_t pass_tiles = (remaining_tiles - 1) / pass_count + 1;
        pass.end_tile = pass.first_tile + pass_tiles;
        pass.max_candidates = pass_tiles > 1 ? get_max_candidates(state) : SIZE_MAX;
        double pass_progress_end = progress_start + (progress_end - progress_start) *
                                                        (pass.end_tile - first_tile) / tile_count;
        if (sb_seed_pass_run(&pass, parallel_context,
                             parallel_context->phase_end +
                                 0.6 * (pass_progress_end - parallel_context->phase_end))) {
            sb_parallel_begin_phase(parallel_context, pass_progress_end);
            collect_candidates(state);
            if (can_flush_after_pass(state, &pass)) flush_candidates(state, pass.end_tile);
            pass.first_tile = pass.end_tile;
        } else { /* too many candidates (queries with many homologs): retry with fewer tiles */
            for (int i = 0; i < parallel_context->thread_count; i++)
                free(sb_gapped_filter_take_candidates(state->filters[i]).data);
            max_pass_tiles = (pass_tiles + 3) / 4;
            parallel_context->phase_end = progress_start + (progress_end - progress_start) *
                                                               (pass.first_tile - first_tile) /
                                                               tile_count;
        }
    }
    /* Accumulate MIN_FLUSH_CANDIDATES over several blocks, to fill the aligner's vector lanes. */
    bool is_last = !state->subject_block.iterator.remaining.count;
    if (state->subject_block.length > MAX_RETAINED_INDEX_LENGTH)
        sb_page_buffer_release(&state->index_buffer);
    if (is_last || parallel_context->subgroup.peer_count ||
        count_candidates(state) >= MIN_FLUSH_CANDIDATES)
        flush_candidates(state, state->queries.tile_count);
}

/* Releases the mapped database pages of the subjects from `first` through `next`. */
static void release_pages(sb_subject_ref first, sb_subject_ref next) {
    for (const sb_volume *volume = first.volume; volume <= next.volume; volume++) {
        uint32_t from = volume == first.volume ? first.index : 0;
        uint32_t to = volume == next.volume ? SB_MIN(next.index + 1, volume->sequence_count)
                                            : volume->sequence_count;
        sb_volume subrange = sb_volume_get_slice(volume, from, to - from);
        sb_volume_release_pages(&subrange);
    }
}

/* Collective on the subgroup, whose ranks may differ in thread count and vector width but must use
 * the same block length. */
static size_t choose_block_length(const seeder_state *state) {
    const sb_spaced_seed shape = state->seeder->plan->shape;
    size_t max_length = get_max_block_length(shape, state->seeder->memory_limit);
    if (state->source.kind == SB_SEED_SOURCE_INDEX)
        max_length = SB_MIN(max_length, SB_MAX(SHORT_BATCH_BUCKET_SIZE * count_words(shape),
                                               BLOCK_LETTERS_PER_TILE * state->queries.tile_count));
    return sb_subgroup_allreduce_min(&state->parallel_context->subgroup,
                                     SB_MIN(max_length, state->source.max_block_length));
}

static void search_fragment(seeder_state *state, double progress_end) {
    const sb_fragment *fragment = state->seeder->fragment;
    sb_parallel_context *parallel_context = state->parallel_context;
    size_t total_length = sb_estimate_encoded_length(fragment);
    size_t block_length = choose_block_length(state);
    bool partitions_tiles =
        (size_t)state->queries.tile_count * SB_QUERY_TILE_SIZE * SB_LETTERS_PER_QUERY_POSITION >
        total_length;
    state->tile_subgroup = partitions_tiles ? parallel_context->subgroup : (sb_subgroup){};
    state->chunk_subgroup = partitions_tiles ? (sb_subgroup){} : parallel_context->subgroup;
    size_t block_count =
        total_length / block_length / sb_subgroup_get_size(&state->chunk_subgroup) + 1;
    /* The 1/256 margin covers chunk overlaps, which would otherwise need an extra block. */
    size_t balanced_length = (total_length + total_length / 256) / block_count + 1;

    const bool releases_pages =
        total_length > (state->source.kind == SB_SEED_SOURCE_INDEX
                            ? block_length
                            : get_block_capacity(state->seeder->memory_limit));

    state->subject_block = sb_subject_block_open(state->seeder->plan->model, fragment);
    const sb_subject_range *remaining = &state->subject_block.iterator.remaining;
    while (remaining->count && sb_parallel_should_all_continue(parallel_context)) {
        const sb_subject_ref first = remaining->first;
        sb_subject_block_load_next(&state->subject_block, state->seeder->plan, balanced_length,
                                   &state->chunk_subgroup, &state->block_buffer,
                                   parallel_context->thread_count);
        if (releases_pages) release_pages(first, remaining->first); /* the block is a copy */
        search_subject_block(state, parallel_context->phase_end +
                                        (progress_end - parallel_context->phase_end) /
                                            (double)block_count);
        if (releases_pages) release_pages(first, remaining->first);
        block_count -= block_count > 1;
    }
    sb_subject_block_release(&state->subject_block);
}

static void search_query_block(seeder_state *state, double progress_end) {
    int thread_count = state->parallel_context->thread_count;
    state->source = sb_seed_source_select(
        &state->queries, get_block_memory(state->seeder->memory_limit) / BYTES_PER_LETTER,
        &state->index_buffer, state->parallel_context);
    state->source.max_bin_bytes =
        SB_MIN(state->source.max_bin_bytes, BIN_BYTES_PER_TILE * state->queries.tile_count +
                                                MIN_BIN_BYTES_PER_THREAD * (size_t)thread_count);
    state->filters = SB_NEW(sb_gapped_filter *, (size_t)thread_count);
    for (int i = 0; i < thread_count; i++) state->filters[i] = sb_gapped_filter_create();
    search_fragment(state, progress_end);
    for (int i = 0; i < thread_count; i++) sb_gapped_filter_destroy(state->filters[i]);
    free(state->filters);
    sb_seed_source_release(&state->source);
}

void sb_seeder_run(const sb_seeder *seeder, const sb_batch *batch,
                   sb_parallel_context *parallel_context) {
    seeder_state state = {seeder, parallel_context, .batch = batch,
                          .bin_buffers =
                              SB_NEW(sb_page_buffer, (size_t)parallel_context->thread_count)};
    const double progress_start = parallel_context->phase_end;
    for (uint32_t first_query = 0; first_query < batch->count;
         first_query = state.queries.end_query) {
        sb_query_block_init(&state.queries, seeder->plan, batch, seeder->min_scores, first_query);
        if (state.queries.tile_count)
            search_query_block(&state, progress_start + (1 - progress_start) *
                                                            state.queries.end_query /
                                                            (double)batch->count);
        sb_query_block_release(&state.queries);
    }
    for (size_t i = 0; i < state.candidate_lists.count; i++)
        free(state.candidate_lists.data[i].data);
    free(state.candidate_lists.data);
    free(state.deferred.data);
    sb_page_buffer_release(&state.block_buffer);
    sb_page_buffer_release(&state.index_buffer);
    free_bins(&state);
    free(state.bin_buffers);
}
