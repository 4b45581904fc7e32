#include "engine/db/write/profile_writer.h"

#include <math.h>

constexpr int32_t SENTINEL_SCORE = -INT16_MAX;
constexpr size_t FLUSH_THRESHOLD_BYTES = 1 << 20;
/* BLAST+ reads the offsets in a .loo file as signed 32-bit byte counts. */
constexpr uint64_t MAX_HIT_COUNT = (INT32_MAX - (1 << 20)) / sizeof(uint32_t);

/* The files of rows, in the order of sb_profile_content. */
static const char *const row_extensions[] = {".rps", ".freq", ".wcounts"};

static size_t count_row_files(const sb_profile_writer *writer) {
    return (size_t)(writer->content - SB_PROFILES_NONE);
}

static sb_status flush_buffer(sb_profile_writer *writer, const char *extension, sb_buffer *bytes,
                              sb_error *err) {
    return sb_staging_flush_buffer(writer->staging, writer->volume_index, extension, bytes, err);
}

/* Offsets that are not known yet are written as 0. */
static void put_header(sb_profile_writer *writer, const sb_uint32_array *offsets) {
    const uint32_t words[] = {SB_PROFILE_MAGIC, writer->profile_count};
    const size_t table_size = ((size_t)writer->profile_count + 1) * sizeof *offsets->data;
    sb_put_bytes(&writer->scratch, words, sizeof words);
    memcpy(memset(sb_buffer_extend(&writer->scratch, table_size), 0, table_size), offsets->data,
           offsets->count * sizeof *offsets->data);
}

sb_status sb_profile_writer_open(sb_profile_writer *writer, sb_error *err) {
    const sb_profile_parameters *parameters = &writer->parameters;
    writer->word_hits = SB_NEW(sb_uint32_array, SB_LOOKUP_CELL_COUNT);
    SB_PUSH(writer->row_offsets, 0);
    SB_PUSH(writer->observation_offsets, 0);
    sb_put_format(&writer->auxiliary_text, "%s\n%d\n%d\n%e\n%e\n0\n0\n%f\n", parameters->matrix,
                  parameters->gap_open, parameters->gap_extend, 0.0, 0.0,
                  (double)parameters->scale);
    for (size_t i = 0; i < count_row_files(writer); i++) {
        put_header(writer, &writer->row_offsets);
        SB_TRY(flush_buffer(writer, row_extensions[i], &writer->scratch, err));
    }
    return SB_OK;
}

static int64_t find_max_score(const sb_stored_row *row) {
    int32_t max_score = INT32_MIN;
    for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
        max_score = SB_MAX(max_score, row->values[code]);
    return max_score;
}

/* Adds the hit `last_row` to each word that reaches `threshold` in the three `rows`. */
static void add_word_hits(sb_profile_writer *writer, const sb_stored_row *rows, uint32_t last_row,
                          int64_t threshold) {
    const int64_t max_second = find_max_score(&rows[1]), max_third = find_max_score(&rows[2]);
    for (uint32_t a = 0; a < SB_RESIDUE_CODE_COUNT; a++) {
        if (rows[0].values[a] + max_second + max_third < threshold) continue;
        for (uint32_t b = 0; b < SB_RESIDUE_CODE_COUNT; b++) {
            const int64_t min_third = threshold - rows[0].values[a] - rows[1].values[b];
            if (max_third < min_third) continue;
            sb_uint32_array *lists =
                writer->word_hits + ((a << SB_LOOKUP_LETTER_BITS | b) << SB_LOOKUP_LETTER_BITS);
            for (uint32_t c = 0; c < SB_RESIDUE_CODE_COUNT; c++) {
                if (rows[2].values[c] < min_third) continue;
                SB_PUSH(lists[c], last_row);
                writer->hit_count++;
            }
        }
    }
}

static void add_observations(sb_profile_writer *writer, const sb_stored_profile *profile) {
    const double *values = profile->observations, tolerance = 1e-4;
    for (uint32_t start = 0, end = 0; start < profile->length; start = end) {
        while (end < profile->length && fabs(values[end] - values[start]) < tolerance) end++;
        const uint32_t run[] = {(uint32_t)((values[start] + 1) * SB_PROFILE_OBSERVATION_SCALE),
                                end - start};
        sb_put_bytes(&writer->observations, run, sizeof run);
    }
    SB_PUSH(writer->observation_offsets, (uint32_t)(writer->observations.count / sizeof(uint32_t)));
}

sb_status sb_profile_writer_add_profile(sb_profile_writer *writer, const sb_stored_profile *profile,
                                        sb_error *err) {
    const uint32_t first_row = writer->row_offsets.data[writer->row_offsets.count - 1];
    SB_PUSH(writer->row_offsets, first_row + profile->length + 1);
    for (uint32_t i = 0; i + SB_PROFILE_WORD_SIZE <= profile->length; i++) {
        add_word_hits(writer, profile->scores + i, first_row + i + SB_PROFILE_WORD_SIZE - 1,
                      profile->word_threshold);
        if (writer->hit_count > MAX_HIT_COUNT)
            return sb_fail(err, SB_EINPUT,
                           "a volume's lookup table would exceed the limit of 2 GiB; specify a "
                           "lower -max_smp_vol or a higher -threshold");
    }
    sb_put_format(&writer->auxiliary_text, "%u\n%e\n", profile->length, profile->karlin_k);
    if (writer->content == SB_PROFILES_OBSERVATIONS) add_observations(writer, profile);

    const sb_stored_row *const rows[] = {profile->scores, profile->frequencies,
                                         profile->observed_frequencies};
    for (size_t i = 0; i < SB_MIN(count_row_files(writer), countof(rows)); i++) {
        sb_stored_row sentinel;
        for (size_t code = 0; code < SB_RESIDUE_CODE_COUNT; code++)
            sentinel.values[code] = rows[i] == profile->scores ? SENTINEL_SCORE : 0;
        sb_put_bytes(&writer->scratch, rows[i], profile->length * sizeof sentinel);
        sb_put_bytes(&writer->scratch, &sentinel, sizeof sentinel);
        SB_TRY(flush_buffer(writer, row_extensions[i], &writer->scratch, err));
    }
    return SB_OK;
}

static sb_status write_lookup_table(sb_profile_writer *writer, sb_error *err) {
    sb_buffer *out = &writer->scratch;
    sb_buffer_extend(out, sizeof(sb_lookup_header));
    uint32_t overflow_size = 0;
    for (size_t word = 0; word < SB_LOOKUP_CELL_COUNT; word++) {
        const sb_uint32_array *hits = &writer->word_hits[word];
        sb_lookup_cell cell = {.hit_count = (uint32_t)hits->count};
        if (hits->count > SB_LOOKUP_CELL_CAPACITY) {
            cell.hits[0] = hits->data[0];
            cell.hits[1] = overflow_size;
            overflow_size += (uint32_t)((hits->count - 1) * sizeof *hits->data);
        } else if (hits->count) {
            memcpy(cell.hits, hits->data, hits->count * sizeof *hits->data);
        }
        sb_put_bytes(out, &cell, sizeof cell);
    }
    const sb_lookup_header header = {SB_PROFILE_MAGIC, .cells_offset = sizeof header,
                                     .file_size = (uint32_t)out->count + overflow_size};
    memcpy(out->data, &header, sizeof header);
    for (size_t word = 0; word < SB_LOOKUP_CELL_COUNT; word++) {
        const sb_uint32_array *hits = &writer->word_hits[word];
        if (hits->count > SB_LOOKUP_CELL_CAPACITY)
            sb_put_bytes(out, hits->data + 1, (hits->count - 1) * sizeof *hits->data);
        if (out->count >= FLUSH_THRESHOLD_BYTES) SB_TRY(flush_buffer(writer, ".loo", out, err));
    }
    return flush_buffer(writer, ".loo", out, err);
}

sb_status sb_profile_writer_finish(sb_profile_writer *writer, sb_error *err) {
    for (size_t i = 0; i < count_row_files(writer); i++) {
        put_header(writer, &writer->row_offsets);
        SB_TRY(sb_staging_overwrite_start(writer->staging, writer->volume_index, row_extensions[i],
                                          &writer->scratch, err));
    }
    if (writer->content == SB_PROFILES_OBSERVATIONS) {
        put_header(writer, &writer->observation_offsets);
        SB_TRY(flush_buffer(writer, ".obsr", &writer->scratch, err));
        SB_TRY(flush_buffer(writer, ".obsr", &writer->observations, err));
    }
    SB_TRY(flush_buffer(writer, ".aux", &writer->auxiliary_text, err));
    return write_lookup_table(writer, err);
}

void sb_profile_writer_release(sb_profile_writer *writer) {
    for (size_t word = 0; writer->word_hits && word < SB_LOOKUP_CELL_COUNT; word++)
        free(writer->word_hits[word].data);
    free(writer->word_hits);
    free(writer->row_offsets.data);
    free(writer->observation_offsets.data);
    free(writer->auxiliary_text.data);
    free(writer->observations.data);
    free(writer->scratch.data);
    *writer = (sb_profile_writer){};
}
