/* A search program is a row of a table that says how its queries and subjects are read. */
#pragma once

typedef enum {
    SB_SEQUENCE_PROTEIN,
    SB_SEQUENCE_NUCLEOTIDE,
    SB_SEQUENCE_TRANSLATED
} sb_sequence_type;

typedef enum { SB_STRAND_BOTH, SB_STRAND_PLUS, SB_STRAND_MINUS } sb_strand;

typedef struct {
    const char *name;
    sb_sequence_type query, subject;
    bool is_iterative;
    bool has_profile_subjects; /* each subject is a PSSM of a profile database */
    bool has_domain_search;    /* the first iteration has a PSSM from a profile database */
} sb_program;
