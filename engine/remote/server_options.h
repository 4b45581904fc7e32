/* The options of `scatterblast serve`. */
#pragma once

typedef enum { SB_SERVE_GUESS, SB_SERVE_PROTEIN, SB_SERVE_NUCLEOTIDE } sb_serve_dbtype;

typedef struct {
    const char *db, *listen, *token_file;
    const char *fragment; /* "I/F", or nullptr for the whole database */
    sb_serve_dbtype dbtype;
    int timeout; /* seconds */
} sb_serve_options;
