/* All options of a search, with defaults applied. Each directory below this one sees only its own
 * group. */
#pragma once

#include "engine/align/parameters.h"
#include "engine/db/database_options.h"
#include "engine/format/format_options.h"
#include "engine/pssm/psi_options.h"
#include "engine/seq/input_options.h"

constexpr int SB_MAX_THREADS = 4096;

typedef enum { SB_MASTER_SHARED, SB_MASTER_DEDICATED } sb_master_mode;
typedef enum { SB_SCHEDULE_DYNAMIC, SB_SCHEDULE_STATIC } sb_schedule_mode;
typedef enum { SB_WRITER_SINGLE, SB_WRITER_PARALLEL } sb_writer_mode;
typedef enum { SB_PROGRESS_AUTO, SB_PROGRESS_YES, SB_PROGRESS_NO } sb_progress_mode;

/* The options that determine how a search is executed. None changes its result. */
typedef struct {
    const char *out; /* a path, or "-" for standard output */
    /* 0 selects each of these automatically. */
    int num_threads, fragments, groups;
    int64_t max_memory;

    sb_master_mode master;
    sb_schedule_mode schedule;
    sb_writer_mode writer;
    int rank_timeout; /* in seconds */
    const char *scratch, *report;
    const char *import_strategy, *export_strategy; /* paths of search strategies */
    bool resume, dry_run;
    sb_progress_mode progress;
} sb_run_options;

typedef struct {
    sb_input_options input;
    sb_database_options database;
    sb_scoring_options scoring;
    sb_seeding_options seeding;
    sb_hit_options hits;
    sb_psi_options psi;
    sb_format_options formatting;
    sb_run_options run;
    /* A line for each option that can change the output, equal for equivalent command lines. */
    const char *canonical_text;
} sb_search_options;

/* Returns which profile files a search needs of its -db. */
static inline sb_profile_content sb_get_profile_content(const sb_scoring_options *scoring) {
    if (!scoring->program->has_profile_subjects) return SB_PROFILES_NONE;
    return scoring->composition ? SB_PROFILES_FREQUENCIES : SB_PROFILES_SCORES;
}
