/* The files that make a protein volume a profile database for RPS-BLAST. Each sequence is the query
 * of a PSSM. The binary files consist of 32-bit words in the host's byte order.
 *
 *   .rps      a header, then a row of scores for each residue and each sequence's sentinel
 *   .freq     the same layout, with target frequencies
 *   .wcounts  the same layout, with observed frequencies
 *   .obsr     a header, then each column's independent observations, run-length encoded
 *   .loo      the lookup table of the three-letter words that reach the word threshold
 *   .aux      text: the scoring parameters, then the length and K of each PSSM
 *
 * A header is the magic number, the number of PSSMs, and that many offsets plus one. */
#pragma once

#include "engine/db/mapped_files.h"
#include "engine/db/volume.h"

#define SB_PROFILE_EXTENSIONS ".rps .freq .wcounts .obsr .loo .aux"

constexpr uint32_t SB_PROFILE_MAGIC = 0x1e17;
constexpr double SB_PROFILE_FREQUENCY_SCALE = 1e9;    /* of .freq */
constexpr double SB_PROFILE_OBSERVATION_SCALE = 1000; /* of .wcounts and .obsr */

/* These limits keep each score within 16 bits, and each alignment's within 32. */
constexpr int SB_MAX_PROFILE_SCALE = 1000;
constexpr int SB_MAX_PROFILE_LENGTH = 65535;

constexpr double SB_MIN_PROFILE_K = 1e-30;
constexpr double SB_MAX_PROFILE_K = 1e3;

constexpr int SB_PROFILE_WORD_SIZE = 3;
constexpr int SB_LOOKUP_LETTER_BITS = 5;
constexpr int SB_LOOKUP_CELL_COUNT = (1 << SB_PROFILE_WORD_SIZE * SB_LOOKUP_LETTER_BITS) + 1;
constexpr int SB_LOOKUP_CELL_CAPACITY = 3;

/* A .loo file is this header, SB_LOOKUP_CELL_COUNT cells, and the overflow array. */
typedef struct {
    uint32_t magic, unused[7], cells_offset, file_size;
} sb_lookup_header;

/* A hit is the row of a word's last letter. Above SB_LOOKUP_CELL_CAPACITY hits, hits[1] is the byte
 * offset in the overflow array of all but the first. */
typedef struct {
    uint32_t hit_count, hits[SB_LOOKUP_CELL_CAPACITY];
} sb_lookup_cell;

/* What all PSSMs of a database share. */
typedef struct {
    char matrix[16];
    int32_t gap_open, gap_extend; /* in the units of `matrix` */
    int32_t scale;                /* score units per unit of `matrix` */
    int32_t word_threshold;       /* in score units */
} sb_profile_parameters;

/* Which files a search needs. Each value includes the ones before it. */
typedef enum {
    SB_PROFILES_NONE,
    SB_PROFILES_SCORES,      /* .rps, .loo and .aux */
    SB_PROFILES_FREQUENCIES, /* .freq, for composition-based statistics */
    SB_PROFILES_OBSERVATIONS /* .wcounts and .obsr, for deltablast */
} sb_profile_content;

/* One PSSM. Each array has an element for each column. */
typedef struct {
    uint32_t length;
    double karlin_k;
    int32_t word_threshold; /* in score units; positive */
    sb_stored_row *scores;
    sb_stored_row *frequencies;          /* with SB_PROFILES_FREQUENCIES */
    sb_stored_row *observed_frequencies; /* with SB_PROFILES_OBSERVATIONS, as is the next */
    const double *observations;          /* independent observations - 1 */
} sb_stored_profile;

/* The profile data of a whole volume that its views lack. */
typedef struct {
    sb_profile_parameters parameters;
    double *karlin_k;                    /* owns the volume's profile_k */
    const uint8_t *observed_frequencies; /* rows, as sb_volume.profile_scores */
    const uint32_t *observation_offsets, *observations;
} sb_profile_files;

/* Maps the untrusted files of `volume`, which is named `base_path`, checks them against it, and
 * sets its profile fields. Fails with SB_EDATABASE. The caller frees profiles->karlin_k, also on
 * failure. */
sb_status sb_profile_files_open(sb_file_set *files, const char *base_path,
                                sb_profile_content content, sb_volume *volume,
                                sb_profile_files *profiles, sb_error *err);

/* Returns `failure` unless the parameters of `name` equal those of `first_name`, apart from the
 * word threshold. */
sb_status sb_profile_parameters_check_equal(const sb_profile_parameters *parameters,
                                            const char *name, const sb_profile_parameters *first,
                                            const char *first_name, sb_status failure,
                                            sb_error *err);

/* Writes the independent observations of each column of PSSM `index` to `counts`. */
void sb_profile_files_read_observations(const sb_profile_files *profiles, uint32_t index,
                                        double *counts);
