#include "engine/exact/sw_scanner.h"

#include "kernels/align/sw_scan.h"

constexpr int TARGET_ROW_COUNT = 1 << 12; /* per scan, so that the DP state fits in the L2 cache */
constexpr int MAX_REGION_GAP = 32;        /* bridges short dips of a score below the threshold */
constexpr int MIN_MERGE_COUNT = 1 << 14;  /* regions buffered before they are merged */
constexpr int ALIGNMENT = 64;

/* A range of rows of one query context. */
typedef struct {
    const sb_query *query;
    uint8_t context;
    uint32_t first_row;
} query_chunk;

struct sb_sw_scanner {
    const sb_exact_scoring *scoring;
    const sb_sw_scan_task *task;
    uint32_t max_frame_length; /* over the task's subjects */
    sb_sw_subject_block subject_block;
    int32_t max_column_span;
    SB_ARRAY(query_chunk) query_chunks;
    SB_ARRAY(sb_sw_query) queries; /* one per query chunk */
    sb_residue_array residues, workspace;
    sb_candidate_regions regions;
    size_t merge_threshold;
};

sb_sw_scanner *sb_sw_scanner_create(const sb_exact_scoring *scoring) {
    sb_sw_scanner *scanner = SB_NEW(sb_sw_scanner, 1);
    scanner->scoring = scoring;
    return scanner;
}

void sb_sw_scanner_destroy(sb_sw_scanner *scanner) {
    if (!scanner) return;
    sb_sw_subject_block_release(&scanner->subject_block);
    free(scanner->query_chunks.data);
    free(scanner->queries.data);
    free(scanner->residues.data);
    free(scanner->workspace.data);
    free(scanner->regions.data);
    free(scanner);
}

static void merge_regions(sb_sw_scanner *scanner) {
    scanner->regions.count =
        sb_merge_candidate_regions(scanner->regions.data, scanner->regions.count, MAX_REGION_GAP);
    scanner->merge_threshold = 2 * scanner->regions.count + MIN_MERGE_COUNT;
}

static void add_tile(void *state, sb_sw_tile tile) {
    sb_sw_scanner *scanner = state;
    const query_chunk *chunk = &scanner->query_chunks.data[tile.query_index];
    const sb_sw_subject_chunk *subject_chunk =
        sb_sw_subject_block_find_chunk(&scanner->subject_block, tile.tile_column);
    const bool in_query = chunk->query->contexts[0].length >
                          sb_get_max_frame_length(scanner->scoring->model, subject_chunk->subject);
    const int32_t start =
        in_query ? (int32_t)(chunk->first_row + tile.tile_row * SB_SW_TILE_ROWS)
                 : subject_chunk->start + (int32_t)(tile.tile_column - subject_chunk->first_block) *
                                              SB_SW_TILE_COLUMNS;
    const int32_t end =
        start + SB_MIN(in_query ? SB_SW_TILE_ROWS : SB_SW_TILE_COLUMNS, INT32_MAX - start);
    SB_PUSH(scanner->regions,
            (sb_candidate_region){chunk->query, subject_chunk->subject, start, end, chunk->context,
                                  subject_chunk->frame, in_query, tile.score});
    if (scanner->regions.count >= scanner->merge_threshold) merge_regions(scanner);
}

static bool should_continue(void *state) {
    const sb_sw_scan_task *task = ((const sb_sw_scanner *)state)->task;
    return sb_parallel_should_continue(task->parallel_context, task->task_index, task->task_count);
}

static void scan_query_chunks(sb_sw_scanner *scanner) {
    const sb_exact_scoring *scoring = scanner->scoring;
    const uint8_t *residues = scanner->residues.data;
    for (size_t i = 0; i < scanner->queries.count; residues += scanner->queries.data[i++].length)
        scanner->queries.data[i].residues = residues;
    uint8_t *workspace =
        SB_RESERVE(scanner->workspace, scanner->residues.count * SB_SW_ROW_BYTES + ALIGNMENT);
    const sb_sw_scan scan = {
        .matrix = scoring->matrix8,
        .gap_open_extend = scoring->gap_first,
        .gap_extend = scoring->gap_extend,
        .queries = scanner->queries.data,
        .query_count = (uint32_t)scanner->queries.count,
        .subject_block = scanner->subject_block.residues.data,
        .tile_column_count = (uint32_t)(scanner->subject_block.residues.count / SB_SW_TILE_COLUMNS),
        .max_alignment_span = (uint32_t)scanner->max_column_span,
        .workspace = workspace + -(uintptr_t)workspace % ALIGNMENT,
        .report_tile = add_tile,
        .should_continue = should_continue,
        .state = scanner};
    if (scanner->queries.count && should_continue(scanner))
        sb_sw_kernels_select(scoring->model->isa)->run_scan(&scan);
    scanner->query_chunks.count = scanner->queries.count = scanner->residues.count = 0;
}

static void add_query_chunk(sb_sw_scanner *scanner, query_chunk chunk, uint32_t length) {
    const sb_exact_scoring *scoring = scanner->scoring;
    const sb_context *context = &chunk.query->contexts[chunk.context];
    const uint8_t unknown = sb_get_mask_residue(scoring->model);
    for (uint32_t i = chunk.first_row; i < chunk.first_row + length; i++)
        SB_PUSH(scanner->residues, context->masked[i] ? unknown : context->residues[i]);
    const int32_t min_score = sb_exact_get_min_score(scoring->model, context) * scoring->scale;
    SB_PUSH(scanner->query_chunks, chunk);
    SB_PUSH(scanner->queries,
            (sb_sw_query){.length = length,
                          .threshold = (uint8_t)SB_MIN(min_score, scoring->saturation_score)});
    if (scanner->residues.count >= TARGET_ROW_COUNT) scan_query_chunks(scanner);
}

/* Splits a context that is far longer than any subject into overlapping chunks. */
static void add_context(sb_sw_scanner *scanner, const sb_query *query, uint8_t context_index) {
    const uint32_t max_span =
        (uint32_t)sb_exact_get_max_span(scanner->scoring, scanner->max_frame_length);
    const uint32_t overlap = (max_span / SB_SW_TILE_ROWS + 1) * SB_SW_TILE_ROWS;
    const uint32_t max_chunk_length = TARGET_ROW_COUNT + 4 * overlap,
                   length = query->contexts[context_index].length;
    uint32_t first_row = 0;
    for (; length - first_row > max_chunk_length; first_row += max_chunk_length - overlap)
        add_query_chunk(scanner, (query_chunk){query, context_index, first_row}, max_chunk_length);
    add_query_chunk(scanner, (query_chunk){query, context_index, first_row}, length - first_row);
}

sb_candidate_regions *sb_sw_scanner_run(sb_sw_scanner *scanner, const sb_sw_scan_task *task) {
    const sb_query *end = task->queries + task->query_count;
    uint32_t max_context_length = 0;
    for (const sb_query *query = task->queries; query < end; query++)
        for (uint8_t c = 0; c < query->context_count; c++)
            max_context_length = SB_MAX(max_context_length, query->contexts[c].length);
    scanner->task = task;
    scanner->max_frame_length =
        sb_get_range_max_frame_length(scanner->scoring->model, task->subjects);
    scanner->max_column_span =
        (int32_t)SB_MIN((uint32_t)sb_exact_get_max_span(scanner->scoring, max_context_length),
                        scanner->max_frame_length);
    scanner->regions.count = 0;
    scanner->merge_threshold = MIN_MERGE_COUNT;

    sb_sw_subject_block_open(&scanner->subject_block, scanner->scoring->model, task->subjects,
                             task->block_length, scanner->max_column_span);
    while (should_continue(scanner) && sb_sw_subject_block_load_next(&scanner->subject_block)) {
        for (const sb_query *query = task->queries; query < end; query++)
            for (uint8_t c = 0; c < query->context_count; c++)
                if (query->contexts[c].searchable) add_context(scanner, query, c);
        scan_query_chunks(scanner);
    }
    merge_regions(scanner);
    return &scanner->regions;
}
