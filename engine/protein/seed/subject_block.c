#include "engine/protein/seed/subject_block.h"

#include "engine/seq/translate.h"

#include <string.h>

constexpr int CHUNK_LENGTH = 1 << 18;
constexpr int SPACING = SB_SEQUENCE_SPACING + 1; /* for the flank of a three-letter word */
constexpr int PREFETCH_DISTANCE = 4096;          /* hardware prefetching stops at page boundaries */
constexpr int OVERLAP = 2 * SB_BLOCK_PADDING; /* so that some chunk contains each band entirely */

size_t sb_estimate_encoded_length(const sb_fragment *fragment) {
    size_t length = 0;
    for (size_t v = 0; v < fragment->count; v++) {
        const sb_volume *volume = &fragment->data[v];
        size_t bytes = sb_volume_get_sequence_offset(volume, volume->sequence_count),
               sentinel_count = (size_t)volume->sequence_count * SPACING;
        length += volume->protein ? bytes + sentinel_count : 8 * bytes + 6 * sentinel_count;
    }
    return length;
}

sb_subject_block sb_subject_block_open(const sb_scoring_model *model, const sb_fragment *fragment) {
    const bool is_translated = model->options.program->subject == SB_SEQUENCE_TRANSLATED;
    return (sb_subject_block){.fragment = fragment,
                              .iterator = {sb_get_all_subjects(fragment), CHUNK_LENGTH + OVERLAP,
                                           OVERLAP, .is_translated = is_translated}};
}

/* Reads chunks that total `length` letters, and lists those that this rank owns. */
static void list_chunks(sb_subject_block *block, size_t length, const sb_subgroup *subgroup) {
    sb_subject_chunk chunk;
    for (size_t i = 0, total_length = 0;
         total_length < length && sb_chunk_iterator_read_next(&block->iterator, &chunk); i++) {
        total_length += chunk.length + SPACING;
        if (!sb_subgroup_owns_task(subgroup, i)) continue;
        SB_PUSH(block->chunks,
                (sb_sequence_chunk){(uint32_t)(chunk.subject.volume - block->fragment->data),
                                    chunk.subject.index, chunk.start, chunk.length,
                                    (uint32_t)block->length, chunk.frame});
        block->length += chunk.length + SPACING;
    }
}

/* Writes the encoded `chunk` and the SPACING sentinels after it to `residues`. */
static void encode_chunk(const sb_seed_plan *plan, const sb_volume *volume,
                         const sb_sequence_chunk *chunk, uint8_t *residues) {
    const uint8_t *codes = sb_volume_get_sequence_data(volume, chunk->index);
    if (volume->protein) {
        codes += chunk->start;
        for (size_t offset = 0; offset < SB_MIN(chunk->length, PREFETCH_DISTANCE); offset += 64)
            __builtin_prefetch(codes + PREFETCH_DISTANCE + offset, 0, 2);
    } else {
        sb_translate_packed_frame(&plan->model->subject_code.scoring, codes,
                                  sb_volume_get_sequence_length(volume, chunk->index), chunk->frame,
                                  chunk->start, chunk->length, residues);
        codes = residues;
    }
    sb_word_kernels_select(plan->model->isa)
        ->encode_residues(codes, chunk->length, plan->residue_encoding, residues);
    memset(residues + chunk->length, SB_SENTINEL, SPACING);
}

void sb_subject_block_load_next(sb_subject_block *block, const sb_seed_plan *plan, size_t length,
                                const sb_subgroup *subgroup, sb_page_buffer *buffer,
                                int thread_count) {
    block->chunks.count = 0;
    block->length = SB_SEQUENCE_SPACING; /* leading sentinels keep band ids non-negative */
    list_chunks(block, length, subgroup);
    size_t unpadded_length = block->length;
    block->length =
        (unpadded_length + SB_WORD_CHUNK_STEP - 1) / SB_WORD_CHUNK_STEP * SB_WORD_CHUNK_STEP;
    block->residues =
        (uint8_t *)sb_page_buffer_reserve(buffer, block->length + 2 * SB_BLOCK_PADDING) +
        SB_BLOCK_PADDING;
    memset(block->residues - SB_BLOCK_PADDING, SB_SENTINEL, SB_BLOCK_PADDING + SB_SEQUENCE_SPACING);
    memset(block->residues + unpadded_length, SB_SENTINEL,
           block->length - unpadded_length + SB_BLOCK_PADDING);
    SB_RESERVE(block->chunk_hints, (unpadded_length >> SB_CHUNK_HINT_BITS) + 1)[0] = 0;

#pragma omp parallel for schedule(guided) num_threads(thread_count)
    for (size_t i = 0; i < block->chunks.count; i++) {
        const sb_sequence_chunk *chunk = &block->chunks.data[i];
        encode_chunk(plan, &block->fragment->data[chunk->volume], chunk,
                     block->residues + chunk->block_offset);
        size_t hint_index =
            ((size_t)chunk->block_offset + (1 << SB_CHUNK_HINT_BITS) - 1) >> SB_CHUNK_HINT_BITS;
        for (; hint_index << SB_CHUNK_HINT_BITS < chunk->block_offset + chunk->length + SPACING;
             hint_index++)
            block->chunk_hints.data[hint_index] = (uint32_t)i;
    }
}

void sb_subject_block_release(sb_subject_block *block) {
    free(block->chunks.data);
    free(block->chunk_hints.data);
}
