#include "engine/protein/seed/query_block.h"

#include "engine/base/memory.h"
#include "engine/protein/seed/local_bias.h"
#include "engine/protein/seed/threshold_offsets.h"

constexpr size_t MATRIX_ROW_COUNT = SB_RESIDUE_CODE_COUNT * (SB_MAX_LOCAL_BIAS + 1);

/* Returns the number of tiles for `context` and the sentinels that follow it. The flank of a
 * three-letter word needs one more than SB_SEQUENCE_SPACING. */
static uint32_t count_tiles(const sb_context *context) {
    return (context->length + SB_SEQUENCE_SPACING + SB_QUERY_TILE_SIZE) / SB_QUERY_TILE_SIZE;
}

static size_t get_allocation_size(const sb_query_block *queries) {
    return ((size_t)queries->tile_count * SB_QUERY_TILE_SIZE + 2 * SB_BLOCK_PADDING) *
           sizeof *queries->rows;
}

static size_t count_profile_rows(const sb_query *query) {
    return query->contexts[0].profile ? query->contexts[0].length : 0;
}

/* Assigns each searchable context its offset in the block. Returns the number of contexts. */
static uint32_t assign_context_offsets(sb_query_block *queries, const sb_batch *batch,
                                       const int32_t *min_scores) {
    SB_ARRAY(sb_context_entry) entries = {};
    for (; queries->end_query < batch->count; queries->end_query++) {
        const sb_query *query = &batch->queries[queries->end_query];
        const int32_t min_score = min_scores ? min_scores[queries->end_query] : 0;
        if (min_score == SB_SKIP_MAIN_PASS || !query->context_count ||
            sb_select_seeding_kind(queries->plan->parameters, query) != queries->plan->kind)
            continue;
        if (queries->row_count + count_profile_rows(query) > UINT16_MAX) break;
        queries->row_count += count_profile_rows(query);
        for (uint8_t c = 0; c < query->context_count; c++) {
            const sb_context *context = &query->contexts[c];
            if (!context->searchable) continue;
            SB_PUSH(entries,
                    (sb_context_entry){
                        context, queries->end_query, queries->tile_count * SB_QUERY_TILE_SIZE,
                        sb_compute_seed_thresholds(queries->plan, context, min_score), c});
            queries->tile_count += count_tiles(context);
        }
    }
    queries->contexts = entries.data;
    return (uint32_t)entries.count;
}

static uint16_t set_row(sb_query_block *queries, size_t row_index,
                        const int8_t scores[SB_MATRIX_DIMENSION]) {
    sb_seed_row row = sb_compute_seed_row(queries->plan, scores);
    queries->reduced_rows[row_index] = row.reduced;
    queries->residue_rows[row_index] = row.residues;
    queries->word_rows[row_index] = row.word;
    return (uint16_t)row_index;
}

static void set_matrix_rows(sb_query_block *queries) {
    for (size_t row = SB_SENTINEL_ROW + 1; row < MATRIX_ROW_COUNT; row++) {
        const int8_t *matrix_row = queries->plan->model->matrix[row % SB_RESIDUE_CODE_COUNT];
        int8_t scores[SB_MATRIX_DIMENSION];
        for (int code = 0; code < SB_MATRIX_DIMENSION; code++)
            scores[code] =
                (int8_t)SB_MAX(matrix_row[code] - (int)(row / SB_RESIDUE_CODE_COUNT), INT8_MIN);
        set_row(queries, row, scores);
    }
}

static void subtract_local_biases(sb_query_block *queries, const sb_context_entry *entry) {
    SB_AUTO_FREE uint8_t *biases = SB_NEW(uint8_t, entry->context->length);
    sb_compute_local_biases(queries->plan->model, entry->context, biases);
    for (uint32_t i = 0; i < entry->context->length; i++)
        queries->rows[entry->block_offset + i] += (uint16_t)(biases[i] * SB_RESIDUE_CODE_COUNT);
}

void sb_query_block_init(sb_query_block *queries, const sb_seed_plan *plan, const sb_batch *batch,
                         const int32_t *min_scores, uint32_t first_query) {
    *queries =
        (sb_query_block){.plan = plan, .end_query = first_query, .row_count = MATRIX_ROW_COUNT};
    uint32_t context_count = assign_context_offsets(queries, batch, min_scores);
    static_assert(SB_SENTINEL_ROW == 0, "zero-filled pages must read as sentinels");
    queries->rows = (uint16_t *)sb_pages_alloc(get_allocation_size(queries)) + SB_BLOCK_PADDING;
    queries->threshold_offsets = SB_NEW(uint8_t, (size_t)queries->tile_count *SB_QUERY_TILE_SIZE);
    queries->tile_contexts = SB_NEW(uint32_t, queries->tile_count);
    queries->reduced_rows = sb_pages_alloc(queries->row_count * sizeof *queries->reduced_rows);
    queries->residue_rows = SB_NEW(sb_residue_score_row, queries->row_count);
    queries->word_rows = SB_NEW(sb_word_scores, queries->row_count);

    set_matrix_rows(queries);
    size_t row = MATRIX_ROW_COUNT;
    for (uint32_t entry_index = 0; entry_index < context_count; entry_index++) {
        const sb_context *context = queries->contexts[entry_index].context;
        uint32_t offset = queries->contexts[entry_index].block_offset;
        for (uint32_t i = 0; i < context->length; i++)
            queries->rows[offset + i] = context->profile
                                            ? set_row(queries, row++, context->profile[i])
                                            : context->residues[i];
        if (queries->contexts[entry_index].thresholds.subtracts_local_bias)
            subtract_local_biases(queries, &queries->contexts[entry_index]);
        if (context->frame && plan->kind == SB_SEEDING_SPACED)
            sb_compute_threshold_offsets(
                context, queries->contexts[entry_index].thresholds.open_frame_length,
                queries->threshold_offsets + offset);
        for (uint32_t tile = 0; tile < count_tiles(context); tile++)
            queries->tile_contexts[offset / SB_QUERY_TILE_SIZE + tile] = entry_index;
    }
}

void sb_query_block_release(sb_query_block *queries) {
    sb_pages_free(queries->rows - SB_BLOCK_PADDING, get_allocation_size(queries));
    sb_pages_free(queries->reduced_rows, queries->row_count * sizeof *queries->reduced_rows);
    free(queries->residue_rows);
    free(queries->word_rows);
    free(queries->threshold_offsets);
    free(queries->contexts);
    free(queries->tile_contexts);
}
