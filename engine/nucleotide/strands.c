#include "engine/nucleotide/strands.h"

#include "engine/base/memory.h"
#include "kernels/seed/nucleotide_scan.h"

constexpr int PADDING_LENGTH = 4 * SB_SCAN_PADDING;
constexpr int MIN_STRAND_SPACING = 4; /* no subject byte is aligned to two strands */

/* Packs the bases and flags of `strand` at 2 bits each. Reads up to 3 residues of padding past its
 * end, which get no flags. */
static void pack_strand(const sb_strand_entry *strand, uint8_t *bases, uint8_t *flags) {
    constexpr int FLAG_SHIFT = 8;
    constexpr int ALL_FLAGS = (SB_BASE_UNAMBIGUOUS | SB_BASE_SEEDABLE) << FLAG_SHIFT;
    static const uint16_t codes[2][SB_BASE_CODE_COUNT] = {
        {[1] = ALL_FLAGS, [2] = ALL_FLAGS | 1, [4] = ALL_FLAGS | 2, [8] = ALL_FLAGS | 3},
        {[1] = 1 << FLAG_SHIFT,
         [2] = 1 << FLAG_SHIFT | 1,
         [4] = 1 << FLAG_SHIFT | 2,
         [8] = 1 << FLAG_SHIFT | 3}};
    const uint8_t *residues = strand->context->residues, *masked = strand->context->masked;
    for (size_t i = 0, length = strand->context->length; i < length; i += 4) {
        unsigned bits = 0;
#pragma GCC unroll 4
        for (size_t j = i; j < i + 4; j++) bits = bits << 2 | codes[masked[j] != 0][residues[j]];
        bases[i / 4] = (uint8_t)bits;
        flags[i / 4] = (uint8_t)(bits >> FLAG_SHIFT);
    }
}

static void assign_strand_offsets(sb_strands *strands, const sb_batch *batch) {
    strands->entries = SB_NEW(sb_strand_entry, 2 * batch->count + 1);
    int64_t position = PADDING_LENGTH;
    for (size_t query_index = 0; query_index < batch->count; query_index++)
        for (uint32_t context_index = 0; context_index < batch->queries[query_index].context_count;
             context_index++) {
            const sb_context *context = &batch->queries[query_index].contexts[context_index];
            if (!context->searchable) continue;
            strands->entries[strands->entry_count++] =
                (sb_strand_entry){position, context, (uint32_t)query_index, (uint8_t)context_index};
            position += ((context->length + MIN_STRAND_SPACING) / SB_BASES_PER_UINT64 + 1) *
                        (int64_t)SB_BASES_PER_UINT64;
        }
    strands->length = strands->entries[strands->entry_count].start = position;
}

void sb_strands_init(sb_strands *strands, const sb_batch *batch, int thread_count) {
    *strands = (sb_strands){};
    assign_strand_offsets(strands, batch);
    strands->bases = SB_NEW(uint8_t, (size_t)(strands->length + PADDING_LENGTH) / 4);
    strands->flags = SB_NEW(uint8_t, (size_t)(strands->length + PADDING_LENGTH) / 4);
    strands->entry_hints = SB_NEW(uint32_t, (size_t)strands->length / 256 + 1);
#pragma omp parallel for schedule(guided) num_threads(thread_count)
    for (size_t i = 0; i < strands->entry_count; i++) {
        const sb_strand_entry *strand = &strands->entries[i];
        pack_strand(strand, strands->bases + strand->start / 4, strands->flags + strand->start / 4);
        for (int64_t block = (strand->start + 255) / 256; block * 256 < strand[1].start; block++)
            strands->entry_hints[block] = (uint32_t)i;
    }
}

void sb_strands_release(sb_strands *strands) {
    free(strands->bases);
    free(strands->flags);
    free(strands->entries);
    free(strands->entry_hints);
}

int64_t sb_strands_find_chunk_start(const sb_strands *strands, int64_t position) {
    if (position >= strands->length) return strands->length;
    if (position < PADDING_LENGTH) return PADDING_LENGTH;
    const int64_t start = sb_strands_find_entry(strands, position)->start;
    return start + (position - start) / SB_STRAND_CHUNK_LENGTH * SB_STRAND_CHUNK_LENGTH;
}
