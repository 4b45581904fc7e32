/* The index is built by a counting sort of positions by k-mer hash. Each thread reads all k-mers
 * and sorts those in its range of buckets, so no locks are needed. */
#include "engine/nucleotide/kmer_index.h"

#include "engine/base/memory.h"

constexpr int KMER_BATCH_SIZE = 256;
constexpr int MIN_PRESENCE_BITS = 17; /* a bitmap of this size still fits in the L1 cache */

typedef struct {
    const sb_kmer_index *index;
    const sb_strands *strands;
    const sb_kmer_plan *plan;
    uint64_t *presence;
    uint32_t *bucket_starts, *positions;
    uint16_t *fingerprints;
} index_builder;

typedef struct {
    uint64_t hash;
    uint32_t position;
    uint16_t fingerprint;
} kmer_entry;

typedef struct {
    uint64_t first_bucket, bucket_count;
} bucket_range;

/* Returns SB_SCAN_NEAR_AMBIGUITY if the ungapped filter would read an ambiguous query base for a
 * k-mer in the 32 bases from `position`, and otherwise 0. */
static uint32_t get_ambiguity_flag(const sb_strands *strands, int64_t position) {
    const sb_strand_entry *strand = sb_strands_find_entry(strands, position);
    const int64_t end = strand->start + strand->context->length;
    for (int64_t window_start = SB_MAX(position - SB_UNGAPPED_FILTER_LEFT, strand->start);
         window_start <= position + SB_UNGAPPED_FILTER_RIGHT && window_start < end;
         window_start += SB_BASES_PER_UINT64) {
        const uint64_t ambiguous_mask =
            sb_strands_get_unflagged_mask(strands, window_start, SB_BASE_UNAMBIGUOUS);
        if (ambiguous_mask && window_start + __builtin_clzll(ambiguous_mask) / 2 < end)
            return SB_SCAN_NEAR_AMBIGUITY;
    }
    return 0;
}

/* Writes the seedable k-mers at the sampled positions from `position` to `end` (at most
 * KMER_BATCH_SIZE) that hash into `buckets`. Returns their count. */
static size_t collect_kmers(const index_builder *builder, bucket_range buckets, int64_t position,
                            int64_t end, kmer_entry *kmers) {
    const sb_kmer_table table = builder->index->table;
    const sb_strands *strands = builder->strands;
    const int64_t origin = builder->index->start, stride = builder->plan->query_stride;
    size_t count = 0;
    while (position < end) {
        const int64_t window_start = position / SB_BASES_PER_UINT64 * SB_BASES_PER_UINT64,
                      window_end = SB_MIN(window_start + SB_BASES_PER_UINT64, end);
        const uint32_t ambiguity_flag = get_ambiguity_flag(strands, window_start);
        const bool is_all_seedable =
            !(sb_strands_get_unflagged_mask(strands, window_start, SB_BASE_SEEDABLE) |
              sb_strands_get_unflagged_mask(strands, window_start + SB_BASES_PER_UINT64,
                                            SB_BASE_SEEDABLE));
        for (; position < window_end; position += stride) {
            if (!is_all_seedable &&
                sb_strands_get_unflagged_mask(strands, position, SB_BASE_SEEDABLE) >>
                    (64 - 2 * builder->plan->span))
                continue;
            const uint64_t bases = sb_packed_load_29_bases(strands->bases,
                                                           position - table.shape.left_flank),
                           hash = sb_kmer_compute_hash(&table.shape, bases);
            kmers[count] = (kmer_entry){hash, (uint32_t)(position - origin) | ambiguity_flag,
                                        sb_kmer_get_fingerprint(&table.shape, bases)};
            count += (hash >> table.bucket_shift) - buckets.first_bucket < buckets.bucket_count;
        }
    }
    return count;
}

static void count_kmers(const index_builder *builder, const kmer_entry *kmers, size_t count) {
    const int32_t bucket_shift = builder->index->table.bucket_shift,
                  presence_shift = builder->index->table.presence_shift;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&builder->bucket_starts[kmers[i].hash >> bucket_shift], 1);
        if (builder->presence)
            __builtin_prefetch(&builder->presence[(kmers[i].hash >> presence_shift) / 64], 1);
    }
    for (size_t i = 0; i < count; i++) builder->bucket_starts[kmers[i].hash >> bucket_shift]++;
    for (size_t i = 0; builder->presence && i < count; i++) {
        const uint64_t bit = kmers[i].hash >> presence_shift;
        builder->presence[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

/* Fills each bucket backward from its end, which leaves `bucket_starts` pointing to its start. */
static void scatter_kmers(const index_builder *builder, const kmer_entry *kmers, size_t count) {
    const int32_t bucket_shift = builder->index->table.bucket_shift;
    uint32_t entry_indexes[KMER_BATCH_SIZE];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&builder->bucket_starts[kmers[i].hash >> bucket_shift], 1);
    for (size_t i = 0; i < count; i++) {
        entry_indexes[i] = --builder->bucket_starts[kmers[i].hash >> bucket_shift];
        __builtin_prefetch(&builder->fingerprints[entry_indexes[i]], 1);
        __builtin_prefetch(&builder->positions[entry_indexes[i]], 1);
    }
    for (size_t i = 0; i < count; i++) {
        builder->fingerprints[entry_indexes[i]] = kmers[i].fingerprint;
        builder->positions[entry_indexes[i]] = kmers[i].position;
    }
}

static void visit_kmers(const index_builder *builder, int64_t end, int thread_count,
                        void (*visit_batch)(const index_builder *, const kmer_entry *, size_t)) {
    /* A multiple of 64 buckets per thread, so that no two threads write the same uint64 of the
     * presence bitmap. */
    const uint64_t bucket_count = UINT64_C(1) << (64 - builder->index->table.bucket_shift),
                   buckets_per_thread = (bucket_count / 64 / (uint64_t)thread_count + 1) * 64;
    const int64_t step = (int64_t)KMER_BATCH_SIZE * builder->plan->query_stride;
#pragma omp parallel for num_threads(thread_count)
    for (uint64_t first_bucket = 0; first_bucket < bucket_count; first_bucket += buckets_per_thread)
        for (int64_t position = builder->index->start; position < end; position += step) {
            kmer_entry kmers[KMER_BATCH_SIZE];
            visit_batch(builder, kmers,
                        collect_kmers(builder, (bucket_range){first_bucket, buckets_per_thread},
                                      position, SB_MIN(position + step, end), kmers));
        }
}

void sb_kmer_index_init(sb_kmer_index *index, const sb_strands *strands, const sb_kmer_plan *plan,
                        int64_t start, int64_t end, int thread_count) {
    /* The sampled k-mer of a word that starts in the range may be up to 32 bases past `end`. */
    const int64_t sample_end = SB_MIN(end + SB_BASES_PER_UINT64, strands->length);
    const size_t position_count = (size_t)((sample_end - start) / plan->query_stride + 1);
    const int kmer_bits = 2 * plan->span, size_bits = 64 - __builtin_clzll(position_count | 1024);
    const int presence_bits = SB_MIN(SB_MAX(size_bits + 3, MIN_PRESENCE_BITS), kmer_bits),
              bucket_bits = SB_MIN(size_bits - 2, kmer_bits);
    const size_t bucket_count = (size_t)1 << bucket_bits,
                 presence_word_count = 2 * position_count >> presence_bits == 0
                                           ? (size_t)1 << (presence_bits - 6)
                                           : 0;

    *index = (sb_kmer_index){.start = start, .end = end, .period = plan->period};
    const size_t byte_pair_count = presence_word_count && sb_samples_byte_pairs(plan) ? 1 << 16 : 0;
    index->byte_count = byte_pair_count + 8 * presence_word_count + 4 * (bucket_count + 1) +
                        6 * position_count + 2 * SB_SCAN_PADDING;
    uint64_t *pages = index->pages = sb_pages_alloc(index->byte_count);
    index_builder builder = {index, strands, plan, presence_word_count ? pages : nullptr,
                             .bucket_starts = (uint32_t *)(pages + presence_word_count)};
    builder.positions = builder.bucket_starts + bucket_count + 1;
    builder.fingerprints = (uint16_t *)(builder.positions + position_count);
    index->table = (sb_kmer_table){
        plan->shape,           64 - presence_bits,   64 - bucket_bits,  builder.presence,
        builder.bucket_starts, builder.fingerprints, builder.positions, nullptr};

    visit_kmers(&builder, sample_end, thread_count, count_kmers);
    for (size_t bucket = 1; bucket <= bucket_count; bucket++)
        builder.bucket_starts[bucket] += builder.bucket_starts[bucket - 1];
    visit_kmers(&builder, sample_end, thread_count, scatter_kmers);
    if (!byte_pair_count) return;
    uint8_t *byte_pair_presence = (uint8_t *)pages + index->byte_count - byte_pair_count;
    for (size_t kmer = 0; kmer < byte_pair_count; kmer++)
        byte_pair_presence[__builtin_bswap16((uint16_t)kmer)] = pages[kmer / 64] >> kmer % 64 & 1;
    index->table.byte_pair_presence = byte_pair_presence;
}

void sb_kmer_index_release(sb_kmer_index *index) {
    sb_pages_free(index->pages, index->byte_count);
    *index = (sb_kmer_index){};
}
