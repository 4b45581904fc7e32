/* The options and database information that the report formatters read. */
#pragma once

#include "engine/db/database_options.h"
#include "engine/format/format_options.h"
#include "engine/hits/hit_options.h"
#include "engine/seq/input_options.h"

typedef struct {
    sb_format_options formatting;
    sb_input_options input;
    sb_database_options database;
    sb_scoring_options scoring;
    sb_hit_parameters hits;
    const char *task;
    double word_threshold;
    int window_size;
    uint32_t max_iterations; /* psiblast's; 0 iterates until convergence */
} sb_search_description;
