#include "engine/run/identity.h"

#include "engine/base/hash.h"
#include "engine/run/domain_search.h"
#include "engine/run/fragment_store.h"
#include "engine/run/output/output.h"

#include <fcntl.h>
#include <unistd.h>

constexpr int READ_SIZE = 1 << 16;
constexpr int MAX_MAPPED_BYTES = 2 << 20;

static const double HASH_SECONDS_PER_BYTE = 2e-10, HASH_SECONDS_PER_SEQUENCE = 6e-8;
static const double NEGLIGIBLE_SECONDS = 0.01, MAX_FRACTION_OF_SEARCH = 0.02;

/* Returns `seed` if the file cannot be opened. */
static uint64_t hash_file(uint64_t seed, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return seed;
    sb_hasher *hasher = sb_hasher_create(seed);
    char block[READ_SIZE];
    for (ssize_t size; (size = read(fd, block, sizeof block)) > 0;)
        sb_hasher_update(hasher, block, (size_t)size);
    close(fd);
    return sb_hasher_finalize(hasher);
}

uint64_t sb_identity_hash_build(void) {
    return hash_file(sb_compute_hash(0, SB_VERSION, sizeof SB_VERSION), "/proc/self/exe");
}

bool sb_identity_needs_fragment_hash(const sb_search_setup *setup, const sb_plan *plan) {
    const sb_search_options *options = setup->options;
    const sb_database_info *database_info = setup->database_info;
    /* The fingerprint of a FASTA file already covers its whole content. */
    if (!sb_output_is_file(options->run.out) || !sb_is_database_mapped(database_info)) return false;
    double hash_seconds = HASH_SECONDS_PER_BYTE * (double)database_info->byte_count +
                          HASH_SECONDS_PER_SEQUENCE * (double)database_info->stored_sequence_count;
    sb_search_costs costs = sb_search_estimate_costs(&setup->parameters, plan->memory_limit);
    double search_seconds =
        (double)plan->queries.cost *
        (costs.per_query_letter + costs.per_cell * (double)database_info->letter_count);
    return options->run.resume ||
           hash_seconds <= SB_MAX(NEGLIGIBLE_SECONDS, MAX_FRACTION_OF_SEARCH * search_seconds);
}

typedef struct {
    const sb_volume *volume;
    size_t mapped_bytes; /* read since the volume's pages were last released */
} volume_reader;

static uint64_t hash_range(volume_reader *reader, uint64_t hash, sb_bytes range) {
    while (range.size) {
        sb_bytes chunk = sb_bytes_take_prefix(&range, SB_MIN(range.size, MAX_MAPPED_BYTES));
        hash = sb_compute_hash(hash, chunk.data, chunk.size);
        reader->mapped_bytes += chunk.size;
        if (reader->mapped_bytes < MAX_MAPPED_BYTES) continue;
        sb_volume_release_pages(reader->volume);
        reader->mapped_bytes = 0;
    }
    return hash;
}

static uint64_t hash_profile(volume_reader *reader, uint64_t hash, uint32_t index) {
    const sb_volume *volume = reader->volume;
    const uint8_t *const tables[] = {volume->profile_scores, volume->profile_frequencies};
    for (size_t i = 0; i < countof(tables) && tables[i]; i++)
        hash = hash_range(
            reader, hash,
            (sb_bytes){sb_volume_get_profile_rows(volume, tables[i], index),
                       sizeof(sb_stored_row) * sb_volume_get_sequence_length(volume, index)});
    const double k = sb_volume_get_profile_k(volume, index);
    return sb_compute_hash(hash, &k, sizeof k);
}

static uint64_t hash_volume(const sb_volume *volume) {
    volume_reader reader = {volume, 0};
    uint64_t sum = 0;
    for (uint32_t i = 0; i < volume->sequence_count; i++) {
        sb_bytes residues = {sb_volume_get_sequence_data(volume, i),
                             sb_volume_get_sequence_offset(volume, i + 1) -
                                 sb_volume_get_sequence_offset(volume, i)};
        if (!sb_volume_is_selected(volume, i)) continue;
        uint64_t seed =
            (uint64_t)(volume->first_oid + i) << 32 | sb_volume_get_sequence_length(volume, i);
        const sb_subject_masks masks = sb_volume_get_masks(volume, i);
        seed =
            hash_range(&reader, seed, (sb_bytes){masks.ranges, sizeof(uint32_t[2]) * masks.count});
        if (volume->profile_scores) seed = hash_profile(&reader, seed, i);
        sum += hash_range(
            &reader, hash_range(&reader, seed, sb_volume_get_sequence_header(volume, i)), residues);
    }
    sb_volume_release_pages(volume);
    return sum;
}

uint64_t sb_identity_hash_fragment(const sb_fragment *fragment, size_t part_index,
                                   size_t part_count, int thread_count) {
    uint64_t sum = 0;
    size_t thread_count_per_part = (size_t)thread_count,
           slice_count = part_count * thread_count_per_part;
#pragma omp parallel for reduction(+ : sum) num_threads(thread_count)
    for (size_t slice = part_index * thread_count_per_part;
         slice < (part_index + 1) * thread_count_per_part; slice++)
        for (size_t i = 0; i < fragment->count; i++) {
            const sb_volume *volume = &fragment->data[i];
            uint32_t first = (uint32_t)(volume->sequence_count * slice / slice_count);
            uint32_t end = (uint32_t)(volume->sequence_count * (slice + 1) / slice_count);
            if (first == end) continue;
            sb_volume part = sb_volume_get_slice(volume, first, end - first);
            sum += hash_volume(&part);
        }
    return sum;
}

/* Includes the title and the totals, because an alias file can change them without changing any
 * volume. */
static uint64_t hash_database_info(const sb_database_info *database_info) {
    const uint64_t totals[] = {database_info->sequence_count, database_info->letter_count,
                               database_info->stats_sequence_count,
                               database_info->stats_letter_count};
    uint64_t hash = sb_compute_hash(database_info->fingerprint, totals, sizeof totals);
    return sb_compute_hash(hash, database_info->title, strlen(database_info->title));
}

sb_run_identity sb_identity_compute(const sb_search_setup *setup, const sb_plan *plan,
                                    uint64_t fragment_hash) {
    if (!sb_output_is_file(setup->options->run.out)) return (sb_run_identity){};
    const char *option_text = setup->options->canonical_text;
    sb_run_identity identity = {.version = sb_identity_hash_build(),
                                .options = sb_compute_hash(0, option_text, strlen(option_text)),
                                .queries = plan->queries.is_partial ? 0 : plan->queries.hash,
                                .database = hash_database_info(setup->database_info)};
    if (setup->domains)
        identity.database = sb_compute_hash(hash_database_info(setup->domains->setup.database_info),
                                            &identity.database, sizeof identity.database);
    if (setup->input_files.count)
        identity.queries = hash_file(identity.queries, setup->input_files.data[0].path);
    if (sb_is_database_mapped(setup->database_info) &&
        !sb_identity_needs_fragment_hash(setup, plan))
        return identity;
    identity.content = sb_compute_hash(0, &fragment_hash, sizeof fragment_hash);
    const sb_file_set *taxdb = sb_report_get_taxonomy_files(setup->report);
    for (size_t i = 0; i < taxdb->count; i++)
        identity.content = hash_file(identity.content, taxdb->data[i].path);
    return identity;
}
