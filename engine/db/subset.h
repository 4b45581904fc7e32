/* The options that restrict a search to a subset of the database. */
#pragma once

/* Each is nullptr if not specified. `taxids` is a comma-separated list; the others are file
 * paths. */
typedef struct {
    const char *seqidlist, *gilist, *taxids, *taxidlist;
} sb_subset_lists;

typedef struct {
    sb_subset_lists include, exclude;
    bool no_taxid_expansion; /* the taxa do not include their descendants */
    bool keep_all_deflines;  /* the lists select sequences, but do not hide deflines */
    bool needs_totals_only;  /* no defline will be read, so an alias's id list need not hide any */
} sb_subset;
