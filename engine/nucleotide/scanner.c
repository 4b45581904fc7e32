#include "engine/nucleotide/scanner.h"

#include "engine/base/map.h"
#include "engine/nucleotide/ungapped.h"

constexpr int BLOCK_SAMPLE_COUNT = 4096;
constexpr int BLOCK_BYTES = BLOCK_SAMPLE_COUNT * SB_BASES_PER_UINT64 / 4;
constexpr int HIT_BUFFER_SIZE = 4096;

void sb_scan_plan_init(sb_scan_plan *plan, const sb_search_parameters *parameters,
                       const sb_batch *batch, const sb_fragment *fragment, int thread_count) {
    const sb_scoring_model *model = &parameters->model;
    const sb_scoring_options *options = &model->options;
    *plan = (sb_scan_plan){.parameters = parameters,
                           .model = model,
                           .batch = batch,
                           .word = sb_make_nucleotide_word(&parameters->seeding)};
    sb_strands_init(&plan->strands, batch, thread_count);
    for (const sb_volume *volume = fragment->data; volume < fragment->data + fragment->count;
         volume++)
        plan->subject_base_count +=
            4 * (int64_t)sb_volume_get_sequence_offset(volume, volume->sequence_count);
    int64_t xdrop = 0, min_score = INT8_MAX;
    for (size_t i = 0; i < plan->strands.entry_count; i++) {
        xdrop = SB_MAX(xdrop, plan->strands.entries[i].context->xdrop_ungapped);
        min_score = SB_MIN(min_score, plan->strands.entries[i].context->gap_trigger);
    }
    if (!plan->word.templates[0])
        min_score = SB_MAX(min_score, (int64_t)plan->word.span * options->reward);
    plan->uses_ungapped_filter = options->reward <= 3 && options->penalty >= -4 &&
                                 xdrop <= INT8_MAX && !parameters->seeding.off_diagonal_range;
    plan->filter_scoring =
        (sb_ungapped_filter_scoring){(int8_t)options->reward, (int8_t)options->penalty,
                                     (int8_t)xdrop, (int8_t)SB_MIN(min_score, INT8_MAX)};
}

void sb_scan_plan_release(sb_scan_plan *plan) {
    for (size_t i = 0; i < SB_MAX_KMER_TABLES; i++) sb_kmer_index_release(&plan->indexes[i]);
    sb_strands_release(&plan->strands);
}

int64_t sb_scan_plan_build_indexes(sb_scan_plan *plan, int64_t start, int64_t end,
                                   int64_t max_positions, int thread_count) {
    const size_t table_count = sb_count_kmer_tables(&plan->word);
    const int64_t max_end =
                      start + SB_MAX(max_positions / (int64_t)table_count, SB_STRAND_CHUNK_LENGTH),
                  index_end = SB_MIN(sb_strands_find_chunk_start(&plan->strands, max_end), end);
    for (size_t i = 0; i < table_count && plan->indexes[i].start != start; i++) {
        sb_kmer_index_release(&plan->indexes[i]);
        const sb_kmer_plan kmer_plan =
            sb_select_kmer_plan(&plan->word, i, index_end - start, plan->subject_base_count);
        sb_kmer_index_init(&plan->indexes[i], &plan->strands, &kmer_plan, start, index_end,
                           thread_count);
    }
    return index_end;
}

/* A subject and its offsets in the volume, in bases. */
typedef struct {
    uint32_t index;
    int32_t length;
    int64_t start, next_start;
} subject_info;

/* The buffered k-mer hits of one lookup table in the current block. */
typedef struct {
    sb_scan_cursor cursor;
    size_t next_index, hit_count;
    sb_kmer_hit hits[HIT_BUFFER_SIZE];
} hit_stream;

struct sb_scanner {
    sb_gapped_prefilter prefilter;
    const sb_scan_plan *plan;
    const sb_scan_task *task;
    subject_info subject;
    sb_map diagonal_ends; /* subject end of the last HSP on each diagonal */
    hit_stream streams[SB_MAX_KMER_TABLES];
    uint8_t block[BLOCK_BYTES + 2 * SB_SCAN_PADDING]; /* padded copy of the volume's bases */
};

sb_scanner *sb_scanner_create(sb_nucleotide_extender *extender) {
    sb_scanner *scanner = SB_NEW(sb_scanner, 1);
    scanner->prefilter.extender = extender;
    return scanner;
}

void sb_scanner_destroy(sb_scanner *scanner) {
    if (scanner) free(scanner->diagonal_ends.slots.data);
    free(scanner);
}

static void open_subject(sb_scanner *scanner, uint32_t index) {
    const sb_volume *volume = scanner->task->volume;
    scanner->subject =
        (subject_info){index, (int32_t)sb_volume_get_sequence_length(volume, index),
                       4 * (int64_t)sb_volume_get_sequence_offset(volume, index),
                       4 * (int64_t)sb_volume_get_sequence_offset(volume, index + 1)};
    sb_map_clear(&scanner->diagonal_ends);
}

/* Verifies and extends the k-mer hit at `query_position` in the packed strands and
 * `subject_position` in the current subject, and passes any resulting HSP to the gapped
 * prefilter. */
static void extend_kmer_hit(sb_scanner *scanner, int64_t query_position, int32_t subject_position) {
    const sb_scan_plan *plan = scanner->plan;
    const sb_strand_entry *strand = sb_strands_find_entry(&plan->strands, query_position);
    const int64_t query_offset = query_position - subject_position,
                  strand_start = strand->start - query_offset;
    sb_nucleotide_diagonal diagonal = {
        &plan->strands, strand,
        sb_volume_get_sequence_data(scanner->task->volume, scanner->subject.index),
        scanner->subject.length,
        .masks = sb_volume_get_masks(scanner->task->volume, scanner->subject.index)};
    sb_diagonal_set_query_offset(&diagonal, query_offset);
    const int32_t seed =
        sb_find_seed_start(&diagonal, &plan->word, subject_position, plan->indexes->period);
    if (seed < scanner->task->chunk_start ||
        seed - scanner->task->chunk_start >= SB_SUBJECT_CHUNK_LENGTH ||
        seed + query_offset < plan->indexes->start || seed + query_offset >= plan->indexes->end)
        return;

    /* The key includes the query chunk, so that results do not depend on which chunks are indexed
     * together. */
    const uint64_t key =
        (uint64_t)query_offset << 12 | (uint64_t)(seed - strand_start) / SB_STRAND_CHUNK_LENGTH;
    const int32_t previous_end = (int32_t)sb_map_get(&scanner->diagonal_ends, key),
                  window_size = plan->parameters->seeding.window_size;
    if (seed < previous_end) return;
    const sb_seed_kind kind =
        sb_classify_seed(&diagonal, &plan->word, seed, window_size, previous_end);
    /* Two hits on different diagonals start a gapped extension whatever their ungapped score. */
    const bool is_gapped_pair =
        kind == SB_SEED_UNPAIRED &&
        sb_has_off_diagonal_hit(&diagonal, &plan->word, plan->parameters, seed);
    if (kind != SB_SEED_EXTENDABLE && !is_gapped_pair) return;
    sb_ungapped_segment segment;
    if (!sb_extend_ungapped(&diagonal, plan->parameters, seed, &segment) && !is_gapped_pair) return;
    sb_map_put(&scanner->diagonal_ends, key, (uint32_t)SB_MAX(segment.end, 1));
    sb_gapped_prefilter_add_hsp(&scanner->prefilter, &diagonal,
                                &(sb_ungapped_hsp){{scanner->task->volume},
                                                   scanner->subject.index,
                                                   strand->query_index,
                                                   (int32_t)(segment.start - strand_start),
                                                   segment.start,
                                                   segment.end - segment.start,
                                                   seed - segment.start,
                                                   segment.score,
                                                   strand->context_index});
}

static void copy_block(sb_scanner *scanner, int64_t block_start, int64_t block_end) {
    const sb_volume *volume = scanner->task->volume;
    const int64_t first_byte = block_start / 4 - SB_SCAN_PADDING,
                  end_byte = (block_end + 3) / 4 + SB_SCAN_PADDING;
    const int64_t copy_start = SB_MAX(first_byte, 0),
                  copy_end = SB_MIN(end_byte,
                                    sb_volume_get_sequence_offset(volume, volume->sequence_count));
    memcpy(scanner->block + (copy_start - first_byte), volume->sequences + copy_start,
           (size_t)(copy_end - copy_start));
}

/* Returns the next k-mer hit of table `table_index` in the block without consuming it, or
 * nullptr. */
static const sb_kmer_hit *peek_hit(sb_scanner *scanner, size_t table_index) {
    const sb_scan_plan *plan = scanner->plan;
    hit_stream *stream = &scanner->streams[table_index];
    while (stream->next_index == stream->hit_count &&
           stream->cursor.position < stream->cursor.end) {
        const sb_dna_scan_kernels *kernels = sb_dna_scan_kernels_select(plan->model->isa);
        const uint8_t *block = scanner->block + SB_SCAN_PADDING,
                      *query_bases = plan->strands.bases + plan->indexes->start / 4;
        stream->next_index = 0;
        stream->hit_count = kernels->find_hits(&plan->indexes[table_index].table, block,
                                               &stream->cursor, stream->hits, HIT_BUFFER_SIZE);
        if (plan->uses_ungapped_filter)
            stream->hit_count = kernels->filter_hits(plan->filter_scoring, query_bases, block,
                                                     stream->hits, stream->hit_count);
    }
    return stream->next_index < stream->hit_count ? &stream->hits[stream->next_index] : nullptr;
}

/* Scans [block_start, block_end) of the volume's bases, across subject boundaries. The hits of the
 * two tables are merged in subject order. */
static void scan_block(sb_scanner *scanner, int64_t block_start, int64_t block_end) {
    copy_block(scanner, block_start, block_end);
    for (size_t i = 0; i < sb_count_kmer_tables(&scanner->plan->word); i++)
        scanner->streams[i].cursor = (sb_scan_cursor){.end = (uint32_t)(block_end - block_start)};
    for (;;) {
        const sb_kmer_hit *next_hits[] = {peek_hit(scanner, 0), peek_hit(scanner, 1)};
        const size_t table_index =
            next_hits[1] && (!next_hits[0] || next_hits[1]->subject < next_hits[0]->subject);
        if (!next_hits[table_index]) return;
        scanner->streams[table_index].next_index++;
        const int64_t position = block_start + next_hits[table_index]->subject;
        while (position >= scanner->subject.next_start)
            open_subject(scanner, scanner->subject.index + 1);
        if (position - scanner->subject.start < scanner->subject.length)
            extend_kmer_hit(scanner,
                            scanner->plan->indexes->start +
                                (next_hits[table_index]->query & ~SB_SCAN_NEAR_AMBIGUITY),
                            (int32_t)(position - scanner->subject.start));
    }
}

void sb_scanner_find_hsps(sb_scanner *scanner, const sb_scan_plan *plan, const sb_scan_task *task,
                          sb_ungapped_hsps *hsps) {
    scanner->plan = plan;
    scanner->task = task;
    scanner->prefilter.parameters = plan->parameters;
    scanner->prefilter.batch = plan->batch;
    scanner->prefilter.passed_hsps = hsps;
    open_subject(scanner, task->first_subject);
    const int64_t stride = plan->indexes->table.shape.stride,
                  start = scanner->subject.start + task->chunk_start;
    int64_t end = 4 * (int64_t)sb_volume_get_sequence_offset(task->volume, task->end_subject);
    if (task->end_subject == task->first_subject + 1)
        end = SB_MIN(start + SB_SUBJECT_CHUNK_LENGTH + plan->indexes->period,
                     scanner->subject.start + scanner->subject.length);
    for (int64_t block_start = start; block_start < end; block_start += BLOCK_SAMPLE_COUNT * stride)
        scan_block(scanner, block_start, SB_MIN(block_start + BLOCK_SAMPLE_COUNT * stride, end));
    sb_gapped_prefilter_flush(&scanner->prefilter);
}
