#include "engine/db/profile_files.h"

#include "engine/base/path.h"
#include "engine/db/search_path.h"

#include <inttypes.h>
#include <math.h>

constexpr uint32_t LEGACY_MAGIC = 0x1e16;
constexpr int HEADER_WORD_COUNT = 2; /* before the offsets */
/* The word threshold is inferred from this many hits within the first rows of a volume. */
constexpr int SAMPLED_HIT_COUNT = 4096;
constexpr uint32_t SAMPLED_ROW_COUNT = 1 << 15;

typedef struct {
    sb_file_set *files;
    const char *base_path;
    sb_volume *volume;
    sb_profile_files *profiles;
    sb_error *err;
    const char *path; /* of the file that was mapped last */
} profile_reader;

static sb_status report_corruption(const profile_reader *reader, const char *cause) {
    return sb_fail(reader->err, SB_EDATABASE, "%s is corrupt: %s", reader->path, cause);
}

static sb_status report_mismatch(const profile_reader *reader, const char *quantity,
                                 uint32_t index) {
    return sb_fail(reader->err, SB_EDATABASE,
                   "%s does not match %s.pin: the %s of profile %u differs", reader->path,
                   reader->base_path, quantity, index + 1);
}

/* `purpose` completes the message for a missing file. */
static sb_status map_file(profile_reader *reader, const char *extension, const char *purpose,
                          sb_bytes *file) {
    SB_AUTO_FREE char *path = sb_build_database_path(reader->base_path, true, extension);
    if (!sb_is_file(path))
        return sb_fail(reader->err, SB_EDATABASE, "%s is missing: %s", path, purpose);
    SB_TRY(sb_file_set_map_file(reader->files, path, file, reader->err));
    reader->path = reader->files->data[reader->files->count - 1].path;
    return SB_OK;
}

static sb_status check_magic(const profile_reader *reader, sb_bytes file, size_t min_size) {
    if (file.size < min_size) return report_corruption(reader, "it is truncated");
    const uint32_t magic = *(const uint32_t *)file.data;
    if (magic == SB_PROFILE_MAGIC) return SB_OK;
    if (magic != LEGACY_MAGIC && magic != __builtin_bswap32(SB_PROFILE_MAGIC))
        return report_corruption(reader, "it lacks the magic number of a profile database");
    return sb_fail(reader->err, SB_EDATABASE, "%s has %s; rebuild it with makeprofiledb",
                   reader->path,
                   magic == LEGACY_MAGIC ? "the obsolete alphabet of 26 letters"
                                         : "the byte order of another architecture");
}

/* Sets *offsets to the table of `file`, whose offsets count units of `unit_size` bytes. The data
 * follows the table. */
static sb_status read_header(const profile_reader *reader, sb_bytes file, size_t unit_size,
                             const uint32_t **offsets) {
    const uint32_t count = reader->volume->sequence_count, *words = (const uint32_t *)file.data;
    SB_TRY(check_magic(reader, file, sizeof(uint32_t[HEADER_WORD_COUNT])));
    if (words[1] != count)
        return sb_fail(reader->err, SB_EDATABASE, "%s has %u profiles, but %s.pin has %u sequences",
                       reader->path, words[1], reader->base_path, count);
    const size_t header_size = sizeof *words * ((size_t)count + HEADER_WORD_COUNT + 1);
    *offsets = words + HEADER_WORD_COUNT;
    if (file.size < header_size || (file.size - header_size) / unit_size < (*offsets)[count])
        return report_corruption(reader, "it is truncated");
    return SB_OK;
}

static sb_status map_rows(profile_reader *reader, const char *extension, const char *purpose,
                          const uint8_t **rows) {
    const sb_volume *volume = reader->volume;
    sb_bytes file;
    const uint32_t *offsets;
    SB_TRY(map_file(reader, extension, purpose, &file));
    SB_TRY(read_header(reader, file, sizeof(sb_stored_row), &offsets));
    for (uint32_t i = 0; i <= volume->sequence_count; i++)
        if (offsets[i] != sb_volume_get_sequence_offset(volume, i))
            return report_mismatch(reader, "length", SB_MAX(i, 1U) - 1);
    *rows = (const uint8_t *)(offsets + volume->sequence_count + 1);
    return SB_OK;
}

/* Returns NAN unless the next token of `text` is a number from `min_value` to `max_value`. */
static double take_number(sb_bytes *text, double min_value, double max_value) {
    SB_AUTO_FREE char *token = sb_bytes_copy_string(sb_bytes_take_token(text));
    char *end;
    const double value = strtod(token, &end);
    return end != token && !*end && value >= min_value && value <= max_value ? value : NAN;
}

static sb_status parse_parameters(const profile_reader *reader, sb_bytes *text) {
    constexpr int UNUSED_VALUE_COUNT = 4;
    constexpr int MAX_GAP_COST = 1000;
    sb_profile_parameters *parameters = &reader->profiles->parameters;
    const sb_bytes matrix = sb_bytes_take_token(text);
    if (!matrix.size || matrix.size >= sizeof parameters->matrix)
        return report_corruption(reader, "it does not start with a matrix name");
    memcpy(parameters->matrix, matrix.data, matrix.size);
    const double gap_open = take_number(text, 0, MAX_GAP_COST),
                 gap_extend = take_number(text, 1, MAX_GAP_COST);
    if (isnan(gap_open) || isnan(gap_extend))
        return report_corruption(reader, "lines 2 and 3 are not gap costs");
    for (int i = 0; i < UNUSED_VALUE_COUNT; i++) sb_bytes_take_token(text);
    const double scale = take_number(text, 1, SB_MAX_PROFILE_SCALE);
    if (scale != trunc(scale))
        return sb_fail(reader->err, SB_EDATABASE,
                       "%s:8: the scaling factor must be an integer from 1 to %d", reader->path,
                       SB_MAX_PROFILE_SCALE);
    parameters->gap_open = (int32_t)gap_open;
    parameters->gap_extend = (int32_t)gap_extend;
    parameters->scale = (int32_t)scale;
    return SB_OK;
}

/* A prefix of a number such as 6.211726e-02 also parses, but as another value. */
static bool is_last_number_complete(sb_bytes text) {
    const size_t exponent_size = strlen("e-02");
    return text.size >= exponent_size &&
           (text.data[text.size - 1] == '\n' || text.data[text.size - exponent_size] == 'e');
}

static sb_status read_auxiliary_file(profile_reader *reader) {
    sb_volume *volume = reader->volume;
    sb_bytes text;
    SB_TRY(map_file(reader, ".aux", "a profile database requires it", &text));
    if (!is_last_number_complete(text)) return report_corruption(reader, "it is truncated");
    SB_TRY(parse_parameters(reader, &text));
    double *karlin_k = reader->profiles->karlin_k = SB_NEW(double, volume->sequence_count);
    for (uint32_t i = 0; i < volume->sequence_count; i++) {
        const uint32_t length = sb_volume_get_sequence_length(volume, i);
        if (length > SB_MAX_PROFILE_LENGTH)
            return sb_fail(reader->err, SB_EDATABASE,
                           "%s: profile %u has %u columns, above the limit of %d",
                           reader->base_path, i + 1, length, SB_MAX_PROFILE_LENGTH);
        if (!sb_bytes_trim(text).size) return report_corruption(reader, "it is truncated");
        if (take_number(&text, 0, INFINITY) != length) return report_mismatch(reader, "length", i);
        karlin_k[i] = take_number(&text, SB_MIN_PROFILE_K, SB_MAX_PROFILE_K);
        if (isnan(karlin_k[i]))
            return sb_fail(reader->err, SB_EDATABASE,
                           "%s is corrupt: K of profile %u is not a positive number", reader->path,
                           i + 1);
    }
    volume->profile_k = (const uint8_t *)karlin_k;
    return sb_bytes_trim(text).size ? report_corruption(reader, "data follows the last profile")
                                    : SB_OK;
}

static int64_t score_word(const sb_volume *volume, uint32_t word, uint32_t last_row) {
    const sb_stored_row *row = (const sb_stored_row *)volume->profile_scores + last_row;
    int64_t score = 0;
    for (int i = 0; i < SB_PROFILE_WORD_SIZE; i++, word >>= SB_LOOKUP_LETTER_BITS) {
        const uint32_t code = word % (1 << SB_LOOKUP_LETTER_BITS);
        score += code < SB_RESIDUE_CODE_COUNT ? row[-i].values[code] : INT32_MIN;
    }
    return score;
}

/* Rejects word scores from `min_score` to `max_score` that are implausible for the scaling factor,
 * with which a search would find nothing. */
static sb_status check_word_scores(const profile_reader *reader, int64_t min_score,
                                   int64_t max_score) {
    constexpr int64_t MAX_UNSCALED_THRESHOLD = 100;
    const int32_t scale = reader->profiles->parameters.scale;
    if (max_score >= scale && min_score <= MAX_UNSCALED_THRESHOLD * scale) return SB_OK;
    return sb_fail(reader->err, SB_EDATABASE,
                   "%s.aux does not match %s.rps: the scaling factor is %d, but words score from "
                   "%" PRId64 " to %" PRId64,
                   reader->base_path, reader->base_path, scale, min_score, max_score);
}

/* No file stores the word threshold, but it is the lowest score of the words in the lookup table.
 * If the PSSMs have thresholds of their own, this finds about the lowest. */
static sb_status infer_word_threshold(const profile_reader *reader, const sb_lookup_cell *cells,
                                      size_t overflow_count) {
    constexpr uint32_t WORD_STRIDE = 4099; /* odd, so it visits each word once */
    const uint32_t *overflow = (const uint32_t *)(cells + SB_LOOKUP_CELL_COUNT),
                   row_count = sb_volume_get_sequence_offset(reader->volume,
                                                             reader->volume->sequence_count);
    int64_t threshold = INT16_MAX, max_score = 0;
    for (uint32_t i = 0, sampled_count = 0;
         i < SB_LOOKUP_CELL_COUNT - 1 && sampled_count < SAMPLED_HIT_COUNT; i++) {
        const uint32_t word = i * WORD_STRIDE % (SB_LOOKUP_CELL_COUNT - 1);
        const sb_lookup_cell *cell = &cells[word];
        const size_t overflow_index = cell->hits[1] / sizeof *overflow;
        const bool overflows = cell->hit_count > SB_LOOKUP_CELL_CAPACITY;
        if (overflows && overflow_index + cell->hit_count - 1 > overflow_count)
            return report_corruption(reader, "a word's hits extend past the end of the file");
        for (uint32_t k = 0; k < cell->hit_count; k++, sampled_count++) {
            const uint32_t row = k && overflows ? overflow[overflow_index + k - 1] : cell->hits[k];
            const bool is_in_volume = row >= SB_PROFILE_WORD_SIZE - 1 && row < row_count;
            if (is_in_volume && row >= SAMPLED_ROW_COUNT) break;
            const int64_t score = is_in_volume ? score_word(reader->volume, word, row) : 0;
            if (score <= 0)
                return sb_fail(reader->err, SB_EDATABASE,
                               "%s does not match %s.rps: it lists a word without a positive score",
                               reader->path, reader->base_path);
            threshold = SB_MIN(threshold, score);
            max_score = SB_MAX(max_score, score);
        }
    }
    reader->profiles->parameters.word_threshold = (int32_t)threshold;
    return max_score ? check_word_scores(reader, threshold, max_score) : SB_OK;
}

static sb_status read_lookup_table(profile_reader *reader) {
    constexpr size_t OVERFLOW_OFFSET =
        sizeof(sb_lookup_header) + sizeof(sb_lookup_cell[SB_LOOKUP_CELL_COUNT]);
    sb_bytes file;
    SB_TRY(map_file(reader, ".loo", "a profile database requires it", &file));
    SB_TRY(check_magic(reader, file, OVERFLOW_OFFSET));
    const sb_lookup_header *header = (const sb_lookup_header *)file.data;
    /* The size wraps around in the header of a file of 4 GiB or more. */
    if (header->cells_offset != sizeof *header || header->file_size != (uint32_t)file.size)
        return report_corruption(reader, "its size differs from that in its header");
    const sb_status status = infer_word_threshold(reader, (const sb_lookup_cell *)(header + 1),
                                                  (file.size - OVERFLOW_OFFSET) / sizeof(uint32_t));
    sb_release_mapped_pages(file);
    sb_volume_release_pages(reader->volume);
    return status;
}

static sb_status read_observations(profile_reader *reader, const char *purpose) {
    const sb_volume *volume = reader->volume;
    sb_profile_files *profiles = reader->profiles;
    sb_bytes file;
    SB_TRY(map_file(reader, ".obsr", purpose, &file));
    SB_TRY(read_header(reader, file, sizeof(uint32_t), &profiles->observation_offsets));
    const uint32_t *offsets = profiles->observation_offsets;
    profiles->observations = offsets + volume->sequence_count + 1;
    for (uint32_t i = 0; i < volume->sequence_count; i++) {
        if (offsets[i] > offsets[i + 1] || offsets[i + 1] > offsets[volume->sequence_count] ||
            (offsets[i + 1] - offsets[i]) % 2)
            return report_corruption(reader, "its offsets are invalid");
        uint64_t column_count = 0;
        for (uint32_t k = offsets[i]; k < offsets[i + 1]; k += 2)
            column_count += profiles->observations[k + 1];
        if (column_count != sb_volume_get_sequence_length(volume, i))
            return report_mismatch(reader, "length", i);
    }
    sb_release_mapped_pages(file);
    return SB_OK;
}

sb_status sb_profile_files_open(sb_file_set *files, const char *base_path,
                                sb_profile_content content, sb_volume *volume,
                                sb_profile_files *profiles, sb_error *err) {
    profile_reader reader = {files, base_path, volume, profiles, .err = err};
    SB_TRY(sb_volume_validate(volume, 0, volume->sequence_count, base_path, err));
    SB_TRY(map_rows(&reader, ".rps", "this search requires a database from makeprofiledb",
                    &volume->profile_scores));
    SB_TRY(read_auxiliary_file(&reader));
    SB_TRY(read_lookup_table(&reader));
    if (content < SB_PROFILES_FREQUENCIES) return SB_OK;
    SB_TRY(map_rows(&reader, ".freq",
                    "composition-based statistics require it; rpsblast and rpstblastn run without "
                    "it with -comp_based_stats 0",
                    &volume->profile_frequencies));
    if (content < SB_PROFILES_OBSERVATIONS) return SB_OK;
    const char *purpose = "deltablast requires a database from makeprofiledb -dbtype delta";
    SB_TRY(map_rows(&reader, ".wcounts", purpose, &profiles->observed_frequencies));
    return read_observations(&reader, purpose);
}

sb_status sb_profile_parameters_check_equal(const sb_profile_parameters *parameters,
                                            const char *name, const sb_profile_parameters *first,
                                            const char *first_name, sb_status failure,
                                            sb_error *err) {
    if (!strcmp(first->matrix, parameters->matrix) && first->gap_open == parameters->gap_open &&
        first->gap_extend == parameters->gap_extend && first->scale == parameters->scale)
        return SB_OK;
    return sb_fail(err, failure,
                   "%s has %s, gap costs %d/%d and scaling factor %d, but %s has %s, %d/%d and %d",
                   name, parameters->matrix, parameters->gap_open, parameters->gap_extend,
                   parameters->scale, first_name, first->matrix, first->gap_open, first->gap_extend,
                   first->scale);
}

void sb_profile_files_read_observations(const sb_profile_files *profiles, uint32_t index,
                                        double *counts) {
    const uint32_t *offsets = profiles->observation_offsets;
    for (uint32_t k = offsets[index]; k < offsets[index + 1]; k += 2)
        for (uint32_t i = 0; i < profiles->observations[k + 1]; i++)
            *counts++ = profiles->observations[k] / SB_PROFILE_OBSERVATION_SCALE;
}
