/* The scoring model, database totals and formatter of a search. They depend only on the options and
 * the database info, so they are identical on every rank. */
#pragma once

#include "engine/db/database.h"
#include "engine/db/mapped_files.h"
#include "engine/format/report.h"
#include "engine/run/options.h"
#include "engine/seq/window_masker.h"

typedef struct sb_domain_search sb_domain_search;

typedef struct {
    const sb_search_options *options;
    sb_search_parameters parameters;
    sb_search_description description;
    const sb_database_info *database_info;
    sb_report *report;
    sb_input_options input; /* options->input, with its unit_counts loaded */
    sb_unit_counts unit_counts;
    sb_file_set input_files;         /* the file of unit_counts */
    const sb_domain_search *domains; /* set by the caller in deltablast; otherwise nullptr */
} sb_search_setup;

/* Borrows `options` and `database_info`. *setup must not be moved afterward. */
sb_status sb_search_setup_init(sb_search_setup *setup, const sb_search_options *options,
                               const sb_database_info *database_info, sb_isa isa, sb_error *err);
void sb_search_setup_release(sb_search_setup *setup); /* accepts a zero-initialized one */
