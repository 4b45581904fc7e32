/* Divides a rank's -max_memory among its uses. All sizes are in bytes. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t limit;   /* -max_memory, or its default */
    size_t search;  /* indexes, seed hits, hit lists and mapped sequences; the method divides it */
    size_t results; /* hits, per-query text and concatenated text; also PSSMs */
    size_t result_chunk;       /* hits or text produced at a time: a part of `results` */
    size_t mapped_spill;       /* resident pages of results that have spilled to a file */
    size_t batch_titles;       /* a batch in excess of its residues, so that long titles limit it */
    size_t converted_fasta;    /* a larger database converted from FASTA spills to a file */
    size_t received_fragment;  /* a larger one goes to the scratch directory, and can be evicted */
    size_t large_fragment;     /* a larger one needs its mapped pages released during a search */
    size_t release_threshold;  /* the resident size above which mapped pages are released... */
    size_t min_released_bytes; /* ...if they exceed this size */
} sb_memory_budget;

/* With `uses_mpi`, first reserves a part of `limit` for the MPI library. */
sb_memory_budget sb_compute_memory_budget(size_t limit, bool uses_mpi);
