#include "engine/hits/batch.h"

#include "engine/seq/dust.h"
#include "engine/seq/seg.h"
#include "engine/seq/window_masker.h"

#include <omp.h>

constexpr int LONG_QUERY_MIN_LENGTH = 12000; /* bases */

/* Divides the single allocation that holds a query's contexts, title and letter arrays. The
 * allocation starts at query->contexts. */
typedef struct {
    uint8_t *next;
} bump_allocator;

static uint8_t *allocate_padded(bump_allocator *allocator, uint32_t length) {
    uint8_t *array = allocator->next;
    allocator->next += (size_t)length + SB_CONTEXT_PADDING;
    return array;
}

static uint32_t get_query_frames(const sb_scoring_options *options, int frames[SB_MAX_CONTEXTS]) {
    sb_sequence_type sequence_type = options->program->query;
    if (sequence_type == SB_SEQUENCE_PROTEIN) return frames[0] = 0, 1;
    uint32_t frame_count = 0;
    int frames_per_strand = sequence_type == SB_SEQUENCE_TRANSLATED ? 3 : 1;
    for (int k = 1; k <= frames_per_strand && options->strand != SB_STRAND_MINUS; k++)
        frames[frame_count++] = k;
    for (int k = 1; k <= frames_per_strand && options->strand != SB_STRAND_PLUS; k++)
        frames[frame_count++] = -k;
    return frame_count;
}

/* Sets masked[i] for each position i of `context` whose letter or codon has a lower-case letter in
 * `sequence`. */
static void mask_lower_case(const sb_sequence *sequence, const sb_context *context,
                            uint32_t letters_per_position, uint8_t *masked) {
    uint32_t frame_offset = context->frame ? (uint32_t)abs(context->frame) - 1 : 0;
    for (uint32_t i = 0; i < context->length * letters_per_position; i++) {
        uint32_t position =
            context->frame < 0 ? sequence->length - 1 - frame_offset - i : frame_offset + i;
        if (sequence->letters[position] & SB_LOWER_CASE) masked[i / letters_per_position] = 1;
    }
}

typedef struct {
    const sb_scoring_model *model;
    const sb_input_options *input;
    sb_seg **seg_maskers; /* one per thread; entries are nullptr if SEG is off */
    uint8_t *base_mask; /* for the current forward strand; nullptr without DUST and WindowMasker */
} query_preparer;

static void apply_hard_mask(const sb_scoring_model *model, bool is_hard_masking,
                            const sb_context *context, uint8_t *hard_masked) {
    const uint8_t unknown = sb_get_mask_residue(model), *letters = context->residues,
                  *masked = context->masked;
    for (uint32_t i = 0, length = context->length; i < length; i++) {
        uint8_t letter = letters[i]; /* BLAST treats O in a query as X */
        hard_masked[i] =
            letter == SB_RESIDUE_O || (masked[i] && is_hard_masking) ? unknown : letter;
    }
}

/* Most bases are unmasked, so it skips to each mask. */
static void copy_base_mask(const uint8_t *base_mask, uint32_t length, bool is_reversed,
                           uint8_t *masked) {
    const uint8_t *end = base_mask + length;
    for (const uint8_t *start = memchr(base_mask, 1, length); start;) {
        const uint8_t *gap = memchr(start, 0, (size_t)(end - start)), *stop = gap ? gap : end;
        memset(masked + (is_reversed ? end - stop : start - base_mask), 1, (size_t)(stop - start));
        start = memchr(stop, 1, (size_t)(end - stop));
    }
}

constexpr int ARRAYS_PER_CONTEXT = 3; /* pages of unused arrays are never touched */

/* `upper_case` is sequence->letters with SB_LOWER_CASE cleared. */
static void fill_context(const query_preparer *preparer, const sb_sequence *sequence,
                         const uint8_t *upper_case, sb_context *context, bump_allocator allocator) {
    const sb_scoring_model *model = preparer->model;
    const sb_scoring_options *options = &model->options;
    bool is_translated = options->program->query == SB_SEQUENCE_TRANSLATED;
    uint32_t length = context->length;
    uint8_t *masked = allocate_padded(&allocator, length),
            *scoring_letters = allocate_padded(&allocator, length),
            *unmasked = allocate_padded(&allocator, length);
    context->masked = masked;
    context->residues = context->unmasked = upper_case;
    if (is_translated) {
        sb_translate_frame(&model->query_code.scoring, upper_case, sequence->length, context->frame,
                           0, length, scoring_letters);
        sb_translate_frame(&model->query_code.display, upper_case, sequence->length, context->frame,
                           0, length, unmasked);
        context->residues = scoring_letters;
        context->unmasked = unmasked;
    } else if (context->frame < 0) {
        sb_reverse_complement(upper_case, length, unmasked);
        context->residues = context->unmasked = unmasked;
    }

    sb_seg *seg = preparer->seg_maskers[omp_get_thread_num()];
    if (seg) sb_ranges_fill(sb_seg_find_ranges(seg, context->residues, length), masked, 1);
    if (preparer->base_mask)
        copy_base_mask(preparer->base_mask, length, context->frame < 0, masked);
    if (preparer->input->lcase_masking)
        mask_lower_case(sequence, context, is_translated ? 3 : 1, masked);
    if (!preparer->input->soft_masking || !sb_is_nucleotide_search(model)) {
        apply_hard_mask(model, !preparer->input->soft_masking, context, scoring_letters);
        context->residues = scoring_letters;
    }
    sb_context_compute_statistics(context, model);
}

static void copy_in_upper_case(const sb_sequence *sequence, uint8_t *restrict upper_case) {
    const uint8_t *letters = sequence->letters;
#pragma omp simd
    for (size_t i = 0; i < sequence->length; i++) upper_case[i] = letters[i] & (SB_LOWER_CASE - 1);
}

static size_t get_bytes_per_context(const sb_scoring_options *options, uint32_t query_length) {
    const bool is_translated = options->program->query == SB_SEQUENCE_TRANSLATED;
    return ARRAYS_PER_CONTEXT *
           ((size_t)(is_translated ? query_length / 3 : query_length) + SB_CONTEXT_PADDING);
}

/* Returns a query with copies of the title and, in upper case, the letters. The memory of its
 * contexts' arrays follows the letters. */
static sb_query allocate_query(const sb_scoring_options *options, const sb_sequence *sequence) {
    bool is_translated = options->program->query == SB_SEQUENCE_TRANSLATED;
    int frames[SB_MAX_CONTEXTS];
    uint32_t context_count = get_query_frames(options, frames), length = sequence->length;
    size_t title_size = strlen(sequence->title) + 1;
    sb_context *contexts = sb_alloc(1, context_count * sizeof *contexts + title_size + length +
                                           2 * SB_CONTEXT_PADDING +
                                           context_count * get_bytes_per_context(options, length));
    for (uint32_t i = 0; i < context_count; i++) {
        contexts[i].frame = frames[i];
        contexts[i].length = is_translated ? sb_get_frame_length(length, frames[i]) : length;
        contexts[i].is_long = is_translated && length >= LONG_QUERY_MIN_LENGTH;
    }
    char *title = memcpy(contexts + context_count, sequence->title, title_size);
    uint8_t *upper_case = (uint8_t *)title + title_size + SB_CONTEXT_PADDING;
    copy_in_upper_case(sequence, upper_case);
    sb_query query = {
        .sequence = *sequence, .context_count = (uint8_t)context_count, .contexts = contexts};
    query.sequence.title = title;
    query.sequence.letters = upper_case;
    return query;
}

/* Fills the contexts of a `query` from allocate_query. `dust_ranges` is its entry from
 * gather_dust_ranges, or nullptr to run DUST here. */
static void prepare_query(query_preparer *preparer, const sb_sequence *sequence,
                          const sb_ranges *dust_ranges, const sb_query *query) {
    const uint32_t length = sequence->length;
    const uint8_t *upper_case = query->sequence.letters;
    uint8_t *arrays = (uint8_t *)upper_case + length + SB_CONTEXT_PADDING;
    const size_t bytes_per_context = get_bytes_per_context(&preparer->model->options, length);
    const sb_input_options *input = preparer->input;
    preparer->base_mask =
        input->dust.enabled || input->unit_counts ? SB_NEW(uint8_t, length) : nullptr;
    if (dust_ranges)
        sb_dust_merge_partial_ranges(input->dust, dust_ranges, length, preparer->base_mask);
    else if (input->dust.enabled)
        sb_dust_compute_mask(input->dust, upper_case, length, preparer->base_mask);
    if (input->unit_counts)
        sb_window_masker_mask_repeats(input->unit_counts, upper_case, length, preparer->base_mask);
    for (uint32_t i = 0; i < query->context_count; i++) {
#pragma omp task if (length >= LONG_QUERY_MIN_LENGTH)
        fill_context(preparer, sequence, upper_case, (sb_context *)&query->contexts[i],
                     (bump_allocator){arrays + i * bytes_per_context});
    }
#pragma omp taskwait
    free(preparer->base_mask);
}

/* Collective. Returns each query's partial DUST ranges from all ranks. */
static sb_ranges *gather_dust_ranges(sb_dust_options options, const sb_batch *batch,
                                     int thread_count, const sb_subgroup *ranks) {
    sb_ranges *ranges = SB_NEW(sb_ranges, batch->count);
#pragma omp parallel for schedule(dynamic) num_threads(thread_count)
    for (size_t i = 0; i < batch->count; i++) {
        const sb_sequence *sequence = &batch->queries[i].sequence;
        sb_subgroup rotated = *ranks; /* so that short queries go to different ranks */
        rotated.rank = (ranks->rank + i) % sb_subgroup_get_size(ranks);
        sb_dust_find_partial_ranges(options, sequence->letters, sequence->length, &rotated,
                                    &ranges[i]);
    }
    typedef struct {
        size_t query_index;
        sb_range32 range;
    } query_mask;
    SB_AUTO_FREE SB_ARRAY(query_mask) masks = {};
    for (size_t i = 0; i < batch->count; i++)
        while (ranges[i].count) SB_PUSH(masks, (query_mask){i, ranges[i].data[--ranges[i].count]});
    SB_SUBGROUP_ALLGATHER(ranks, masks);
    for (size_t i = 0; i < masks.count; i++)
        SB_PUSH(ranges[masks.data[i].query_index], masks.data[i].range);
    return ranges;
}

void sb_batch_init(sb_batch *batch, const sb_scoring_model *model, const sb_input_options *input,
                   const sb_sequence *sequences, size_t sequence_count, int thread_count) {
    sb_batch_init_on_ranks(batch, model, input, sequences, sequence_count, thread_count,
                           &(sb_subgroup){});
}

void sb_batch_init_on_ranks(sb_batch *batch, const sb_scoring_model *model,
                            const sb_input_options *input, const sb_sequence *sequences,
                            size_t sequence_count, int thread_count, const sb_subgroup *ranks) {
    *batch = (sb_batch){.count = sequence_count, .queries = SB_NEW(sb_query, sequence_count)};
#pragma omp parallel for schedule(guided) num_threads(thread_count)
    for (size_t i = 0; i < sequence_count; i++) {
        const sb_sequence subsequence = sb_get_subsequence(sequences[i], input->query_loc);
        batch->queries[i] = allocate_query(&model->options, &subsequence);
        batch->queries[i].full_length = sequences[i].length;
    }
    sb_ranges *dust_ranges = ranks->peer_count && input->dust.enabled
                                 ? gather_dust_ranges(input->dust, batch, thread_count, ranks)
                                 : nullptr;
    sb_seg **seg_maskers = SB_NEW(sb_seg *, (size_t)thread_count);
#pragma omp parallel num_threads(thread_count)
    {
        sb_seg_options seg = input->seg;
        if (seg.enabled) seg_maskers[omp_get_thread_num()] = sb_seg_create(seg);
        query_preparer preparer = {model, input, seg_maskers, nullptr};
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < sequence_count; i++) {
            sb_sequence subsequence = sb_get_subsequence(sequences[i], input->query_loc);
            prepare_query(&preparer, &subsequence, dust_ranges ? &dust_ranges[i] : nullptr,
                          &batch->queries[i]);
            if (dust_ranges) free(dust_ranges[i].data);
        }
        sb_seg_destroy(seg_maskers[omp_get_thread_num()]);
    }
    free(seg_maskers);
    free(dust_ranges);
}

void sb_batch_release(sb_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) free((void *)batch->queries[i].contexts);
    free(batch->queries);
    *batch = (sb_batch){};
}
