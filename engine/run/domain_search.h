/* The first step of deltablast: an rpsblast search of -rpsdb, which gives each query a PSSM. Every
 * rank opens the whole of -rpsdb, and searches it with the queries that it owns. */
#pragma once

#include "engine/run/iterations.h"
#include "engine/run/session.h"

struct sb_domain_search {
    sb_search_options options;
    sb_database *database;
    sb_fragment fragment;
    sb_search_setup setup;
};

/* `search` must be zero-initialized, must not be moved afterward, and must be released even after a
 * failure. `options` are those of deltablast. */
sb_status sb_domain_search_open(sb_domain_search *search, const sb_search_options *options,
                                sb_isa isa, sb_error *err);
void sb_domain_search_release(sb_domain_search *search); /* accepts a zero-initialized one */

/* Collective on outer->group, which describes the session of deltablast. Sets the initial PSSMs of
 * `iterations`, whose batch was prepared from `sequences`. */
void sb_domain_search_run(const sb_session_config *outer, const sb_sequence *sequences,
                          sb_iterations *iterations);
