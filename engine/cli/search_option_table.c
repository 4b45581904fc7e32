/* The option table of the search programs. Task-dependent defaults are in tasks.c. */
#include "engine/cli/option_table.h"

#define FIELD(type, field) &sb_##type##_type, offsetof(sb_invocation, search.field)

static const sb_option file_options[] = {
    {"query", SB_SEARCH_COMMANDS, FIELD(path, input.query), .default_value = "-",
     .is_output_neutral = true,
     .help = "Query file: FASTA or FASTQ, optionally compressed. - is standard input."},
    {"archive", SB_BLAST_FORMATTER, FIELD(path, input.query), .required = true,
     .help = "File that scatterblast or BLAST+ wrote with -outfmt 11, optionally compressed. - is "
             "standard input."},
    {"db", SB_SEQUENCE_COMMANDS, FIELD(path, database.db), .excludes = "subject",
     .help = "BLAST database or FASTA file, looked up in the current directory and then in "
             "BLASTDB. Separate several with spaces."},
    {"db", SB_RPS_COMMANDS, FIELD(path, database.db),
     .help = "Profile database from makeprofiledb, looked up in the current directory and then in "
             "BLASTDB. Separate several with spaces."},
    {"subject", SB_SEQUENCE_COMMANDS, FIELD(path, database.subject),
     .help = "FASTA file of subject sequences."},
    {"parse_deflines", SB_REPORT_COMMANDS, FIELD(flag, input.parse_deflines),
     .help = "Parse the first word of each defline in -query and -subject as NCBI sequence IDs."},
    {"out", SB_REPORT_COMMANDS, FIELD(path, run.out), .default_value = "-",
     .is_output_neutral = true, .help = "Output file. - is standard output."},
    {"import_search_strategy", SB_SEARCH_COMMANDS, FIELD(path, run.import_strategy),
     .is_output_neutral = true,
     .help = "Take the queries, database and options from this search strategy, except those on "
             "the command line."},
    {"export_search_strategy", SB_SEARCH_COMMANDS, FIELD(path, run.export_strategy),
     .is_output_neutral = true,
     .help = "Save the queries, database name and options to this file, as a search strategy."},
};

#define SUBSET(name, type, field)                                                                  \
    name, SB_SEQUENCE_COMMANDS, FIELD(type, database.subset.field), .excludes = "subject"

static const sb_option subset_options[] = {
    {SUBSET("seqidlist", path, include.seqidlist),
     .help = "Search only the sequences whose IDs are in this file."},
    {SUBSET("negative_seqidlist", path, exclude.seqidlist),
     .help = "Exclude the sequences whose IDs are in this file."},
    {SUBSET("gilist", path, include.gilist),
     .help = "Search only the sequences whose GI numbers are in this file."},
    {SUBSET("negative_gilist", path, exclude.gilist),
     .help = "Exclude the sequences whose GI numbers are in this file."},
    {SUBSET("taxids", string, include.taxids),
     .help = "Search only these comma-separated taxonomy IDs and their descendants."},
    {SUBSET("negative_taxids", string, exclude.taxids),
     .help = "Exclude these comma-separated taxonomy IDs."},
    {SUBSET("taxidlist", path, include.taxidlist),
     .help = "Search only the taxonomy IDs in this file."},
    {SUBSET("negative_taxidlist", path, exclude.taxidlist),
     .help = "Exclude the taxonomy IDs in this file."},
    {"no_taxid_expansion", SB_SEQUENCE_COMMANDS, FIELD(flag, database.subset.no_taxid_expansion),
     .excludes = "subject seqidlist negative_seqidlist gilist negative_gilist",
     .help = "Do not add the descendants, from taxonomy4blast.sqlite3, to the specified taxa."},
};

static const sb_option query_options[] = {
    {"query_loc", SB_SEARCH_COMMANDS, FIELD(location, input.query_loc),
     .help = "Search only this range of each query."},
    {"subject_loc", SB_SEQUENCE_COMMANDS, FIELD(location, input.subject_loc),
     .depends_on = "subject", .help = "Search only this range of each subject."},
    {"strand", SB_BLASTX | SB_BLASTN | SB_TBLASTX | SB_RPSTBLASTN, FIELD(choice, scoring.strand),
     .default_value = "both", .choices = "both plus minus", .help = "Query strands to search."},
    {"query_gencode", SB_BLASTX | SB_TBLASTX | SB_RPSTBLASTN, FIELD(gencode, scoring.query_gencode),
     .default_value = "1", .help = "Genetic code used to translate the query."},
    {"db_gencode", SB_TBLASTN | SB_TBLASTX, FIELD(gencode, scoring.db_gencode),
     .default_value = "1", .help = "Genetic code used to translate the subjects."},
    {"seg", SB_MATRIX_COMMANDS | SB_RPS_COMMANDS, FIELD(seg, input.seg), .default_value = "no",
     .help = "Mask low-complexity regions of the query with SEG."},
    {"dust", SB_BLASTN, FIELD(dust, input.dust), .default_value = "yes",
     .help = "Mask low-complexity regions of the query with DUST."},
    {"soft_masking", SB_SEARCH_COMMANDS, FIELD(boolean, input.soft_masking),
     .default_value = "false",
     .help = "Apply masks to seeding only; extension scores the original letters."},
    {"lcase_masking", SB_SEARCH_COMMANDS, FIELD(flag, input.lcase_masking),
     .help = "Mask lowercase letters in the query."},
    {"window_masker_db", SB_BLASTN, FIELD(path, input.window_masker_db),
     .excludes = "window_masker_taxid",
     .help =
         "Mask repeats in the query with this file of windowmasker -mk_counts -sformat obinary."},
    {"window_masker_taxid", SB_BLASTN, FIELD(int, input.window_masker_taxid), .min = 1,
     .help = "Like -window_masker_db, with the file TAXID/wmasker.obinary in WINDOW_MASKER_PATH or "
             "the current directory."},
    {"db_soft_mask", SB_SEQUENCE_COMMANDS & ~SB_ITERATIVE_COMMANDS,
     FIELD(string, database.db_soft_mask), .excludes = "db_hard_mask subject",
     .help = "Exclude seeds from the database's masks with this algorithm ID or name; see "
             "blastdbcmd -info."},
    {"db_hard_mask", SB_SEQUENCE_COMMANDS & ~SB_ITERATIVE_COMMANDS,
     FIELD(string, database.db_hard_mask), .excludes = "subject",
     .help = "Like -db_soft_mask, but also score the masked letters as N or X."},
};

static const sb_option extension_options[] = {
    {"task", SB_GAPPED_COMMANDS & ~SB_ITERATIVE_COMMANDS, FIELD(string, seeding.task),
     .help = "Task, which sets the defaults of other options."},
    {"word_size", SB_MATRIX_COMMANDS & ~SB_ITERATIVE_COMMANDS, FIELD(int, seeding.word_size),
     .default_value = "3", .min = 2, .max = 7,
     .help = "Length of a seed word. 5, 6 and 7 use a reduced alphabet, and set the default "
             "-threshold to 19.3, 21 and 20.25."},
    {"word_size", SB_ITERATIVE_COMMANDS, FIELD(int, seeding.word_size), .default_value = "3",
     .min = 2, .max = 4, .help = "Length of a seed word."},
    {"word_size", SB_BLASTN, FIELD(int, seeding.word_size), .min = 4, .max = 100,
     .help = "Length of the exact match that seeds an alignment."},
    {"template_type", SB_BLASTN, FIELD(choice, seeding.template_type),
     .choices = "coding optimal coding_and_optimal", .depends_on = "template_length",
     .help = "Discontiguous seed template: for coding DNA, for non-coding DNA, or both."},
    {"template_length", SB_BLASTN, FIELD(int, seeding.template_length), .min = 16, .max = 21,
     .depends_on = "template_type",
     .help = "Length of the discontiguous template: 16, 18 or 21. -word_size must be 11 or 12."},
    {"threshold", SB_MATRIX_COMMANDS, FIELD(real, seeding.threshold), .is_open_range = true,
     .help = "Minimum score of a seed word."},
    {"window_size", SB_SEARCH_COMMANDS, FIELD(int, seeding.window_size),
     .help = "Maximum distance between two word hits on a diagonal. 0 selects one-hit seeding."},
    {"off_diagonal_range", SB_BLASTN, FIELD(int, seeding.off_diagonal_range), .default_value = "0",
     .help = "Maximum distance between the diagonals of two word hits. Requires a -window_size "
             "above 0."},
    {"gap_trigger", SB_ITERATIVE_COMMANDS, FIELD(real, scoring.gap_trigger), .default_value = "22",
     .is_open_range = true, .help = "Ungapped score in bits that starts a gapped extension."},
    {"min_raw_gapped_score", SB_BLASTN, FIELD(int, scoring.min_raw_gapped_score),
     .help = "Minimum raw score of a preliminary alignment. -evalue applies as well."},
    {"xdrop_ungap", SB_SEARCH_COMMANDS, FIELD(real, scoring.xdrop_ungap), .default_value = "7",
     .help = "X-drop value in bits for ungapped extension. 0 uses the ungapped cutoff score."},
    {"xdrop_gap", SB_GAPPED_COMMANDS | SB_RPS_COMMANDS, FIELD(real, scoring.xdrop_gap),
     .default_value = "15", .help = "X-drop value in bits for preliminary gapped extension."},
    {"xdrop_gap_final", SB_GAPPED_COMMANDS | SB_RPS_COMMANDS, FIELD(real, scoring.xdrop_gap_final),
     .default_value = "25", .help = "X-drop value in bits for the final gapped extension."},
    {"no_greedy", SB_BLASTN, FIELD(flag, seeding.no_greedy),
     .help = "Extend by dynamic programming, as every task except megablast does."},
    {"ungapped", SB_GAPPED_COMMANDS & ~SB_ITERATIVE_COMMANDS, FIELD(flag, scoring.ungapped),
     .help = "Compute ungapped alignments only."},
    {"sensitivity", SB_MATRIX_COMMANDS, FIELD(choice, seeding.sensitivity), .default_value = "full",
     .choices = "full high medium low", .is_extension = true,
     .help = "full finds BLAST's hits. The others are faster, and miss more low-scoring hits."},
    {"use_sw_tback", SB_GAPPED_COMMANDS & ~SB_BLASTN, FIELD(flag, scoring.use_sw_traceback),
     .help = "Compute the final alignments with Smith-Waterman; not with -ungapped."},
    {"exact", SB_GAPPED_COMMANDS & ~SB_ITERATIVE_COMMANDS, FIELD(flag, seeding.exact),
     .is_extension = true,
     .excludes = "word_size template_type template_length threshold window_size xdrop_ungap "
                 "xdrop_gap xdrop_gap_final ungapped no_greedy sensitivity off_diagonal_range "
                 "use_sw_tback in_pssm",
     .help = "Skip seeding, and align every query-subject pair with Smith-Waterman."},
};

static const sb_option scoring_options[] = {
    {"matrix", SB_MATRIX_COMMANDS, FIELD(string, scoring.matrix), .default_value = "BLOSUM62",
     .help = "Scoring matrix: BLOSUM45, 50, 62, 80 or 90, PAM30, 70 or 250, or IDENTITY. Sets the "
             "defaults "
             "of -gapopen, -gapextend, -threshold and -window_size."},
    {"reward", SB_BLASTN, FIELD(int, scoring.reward), .min = 1, .max = 100,
     .help = "Score of a nucleotide match."},
    {"penalty", SB_BLASTN, FIELD(int, scoring.penalty), .min = -100, .max = -1,
     .help = "Score of a nucleotide mismatch."},
    {"gapopen", SB_GAPPED_COMMANDS, FIELD(int, scoring.gap_open), .help = "Cost to open a gap."},
    {"gapextend", SB_GAPPED_COMMANDS, FIELD(int, scoring.gap_extend),
     .help = "Cost to extend a gap by one letter."},
    {"comp_based_stats", SB_GAPPED_COMMANDS & ~SB_BLASTN & ~SB_DELTABLAST,
     FIELD(composition, scoring.composition), .default_value = "2",
     .help = "Composition-based statistics: 0 off; 1 matrix scaling; 2 matrix adjustment, "
             "conditional on the sequence pair; 3 unconditional matrix adjustment."},
    {"comp_based_stats", SB_DELTABLAST, FIELD(scaling, scoring.composition), .default_value = "1",
     .help = "Composition-based statistics: 0 off; 1 scales the PSSM to each subject."},
    {"comp_based_stats", SB_RPS_COMMANDS, FIELD(scaling, scoring.composition), .default_value = "1",
     .help = "Composition-based statistics: 1 scales each PSSM's frequencies to the query; 0 "
             "scales its stored scores, and only in rpsblast."},
    {"sum_stats", SB_ITERATIVE_COMMANDS | SB_RPS_COMMANDS, &sb_ignored_type, .choices = "false F",
     .help = "Accepted for BLAST+ compatibility; alignments are never linked."},
    {"sum_stats", SB_SEQUENCE_COMMANDS & ~SB_BLASTP & ~SB_ITERATIVE_COMMANDS,
     FIELD(boolean, scoring.sum_stats), .default_value = "false",
     .help = "Use sum statistics: link collinear alignments to a subject under one E-value."},
    {"max_intron_length", SB_BLASTX | SB_TBLASTN | SB_TBLASTX,
     FIELD(int, scoring.max_intron_length), .default_value = "0",
     .help = "Maximum number of bases between two linked alignments; 0 means 122."},
    {"dbsize", SB_SEARCH_COMMANDS, FIELD(int64, scoring.dbsize),
     .help = "Database length, in letters, used to compute E-values."},
    {"searchsp", SB_SEARCH_COMMANDS, FIELD(int64, scoring.searchsp),
     .help = "Effective search space used to compute E-values."},
};

static const sb_option psi_options[] = {
    {"num_iterations", SB_ITERATIVE_COMMANDS, FIELD(int, psi.num_iterations), .default_value = "1",
     .max = 10000, .help = "Maximum number of iterations; 0 runs until convergence, up to 100."},
    {"inclusion_ethresh", SB_ITERATIVE_COMMANDS, FIELD(real, psi.inclusion_evalue),
     .default_value = "0.002", .is_open_range = true,
     .help = "Build the next PSSM from the alignments below this E-value."},
    {"pseudocount", SB_ITERATIVE_COMMANDS, FIELD(int, psi.pseudocount), .default_value = "0",
     .help = "Pseudocount weight in each PSSM column; 0 computes one per column."},
    {"rpsdb", SB_DELTABLAST, FIELD(string, psi.rpsdb), .default_value = "cdd_delta",
     .help =
         "Profile database that gives each query its first PSSM; see makeprofiledb -dbtype delta."},
    {"domain_inclusion_ethresh", SB_DELTABLAST, FIELD(real, psi.domain_inclusion_evalue),
     .default_value = "0.05", .is_open_range = true,
     .help = "Build the first PSSM from the alignments with -rpsdb below this E-value."},
    {"in_msa", SB_PSIBLAST, FIELD(path, psi.in_msa), .excludes = "query query_loc in_pssm",
     .is_output_neutral = true,
     .help = "Build the initial PSSM from this multiple alignment, in FASTA, Clustal or "
             "Stockholm format."},
    {"msa_master_idx", SB_PSIBLAST, FIELD(int, psi.msa_master_idx), .min = 1,
     .depends_on = "in_msa", .excludes = "ignore_msa_master",
     .help = "1-based index of the query in the multiple alignment; 1 by default."},
    {"ignore_msa_master", SB_PSIBLAST, FIELD(flag, psi.ignore_msa_master), .depends_on = "in_msa",
     .help = "Exclude the query's residues when building the PSSM from -in_msa."},
    {"in_pssm", SB_PSIBLAST | SB_TBLASTN, FIELD(path, psi.in_pssm), .excludes = "query query_loc",
     .is_output_neutral = true,
     .help = "Search with the PSSM in this file, as written by psiblast -out_pssm."},
    {"out_pssm", SB_ITERATIVE_COMMANDS, FIELD(path, psi.out[SB_PSSM_ASN]),
     .help = "Save the last PSSM of the last query to this file, as ASN.1 text."},
    {"out_ascii_pssm", SB_ITERATIVE_COMMANDS, FIELD(path, psi.out[SB_PSSM_ASCII]),
     .help = "Save the last PSSM of the last query to this file, as an ASCII table."},
    {"save_pssm_after_last_round", SB_ITERATIVE_COMMANDS,
     FIELD(flag, psi.save_after_last_iteration),
     .help = "Also build a PSSM from the hits of the last iteration, and save that one."},
    {"save_each_pssm", SB_ITERATIVE_COMMANDS, FIELD(flag, psi.save_each),
     .help = "Save the PSSM of every iteration, appending .1, .2 and so on to the file name."},
};

static const sb_option hit_options[] = {
    {"evalue", SB_SEARCH_COMMANDS, FIELD(real, scoring.evalue), .default_value = "10",
     .is_open_range = true, .help = "Maximum E-value of a reported alignment."},
    {"max_target_seqs", SB_REPORT_COMMANDS, FIELD(int, hits.max_target_seqs),
     .default_value = "500", .min = 1, .help = "Maximum number of subjects reported per query."},
    {"max_hsps", SB_SEARCH_COMMANDS, FIELD(int, hits.max_hsps), .min = 1,
     .help = "Maximum number of alignments reported per query-subject pair."},
    {"perc_identity", SB_BLASTN, FIELD(real, hits.perc_identity), .max = 100,
     .help = "Minimum percent identity of a reported alignment."},
    {"qcov_hsp_perc", SB_SEARCH_COMMANDS, FIELD(real, hits.qcov_hsp_perc), .max = 100,
     .help = "Minimum percent query coverage of a reported alignment."},
    {"culling_limit", SB_SEQUENCE_COMMANDS, FIELD(int, hits.culling_limit),
     .excludes = "best_hit_overhang best_hit_score_edge",
     .help = "Discard an alignment if this many better ones contain its query range."},
    {"best_hit_overhang", SB_SEQUENCE_COMMANDS, FIELD(real, hits.best_hit_overhang), .max = 0.5,
     .is_open_range = true,
     .help = "Best-hit filter: discard an alignment whose query range is contained in that of a "
             "higher-density one, extended at each end by this fraction. 0.1 if only "
             "-best_hit_score_edge is specified."},
    {"best_hit_score_edge", SB_SEQUENCE_COMMANDS, FIELD(real, hits.best_hit_score_edge), .max = 0.5,
     .is_open_range = true,
     .help = "Best-hit filter: the fraction by which a discarded alignment's score per letter "
             "must be lower. 0.1 if only -best_hit_overhang is specified."},
    {"subject_besthit", SB_SEQUENCE_COMMANDS, FIELD(flag, hits.subject_besthit),
     .help = "Discard an alignment whose query range is contained in that of a better alignment "
             "to the same subject."},
};

static const sb_option format_options[] = {
    {"outfmt", SB_REPORT_COMMANDS, FIELD(string, formatting.outfmt), .default_value = "0",
     .help =
         "Output format: 0 pairwise; 1 and 2 query-anchored, with and without dots for identities; "
         "3 and 4 the same, flat; 5 XML; 6 tabular; 7 tabular with comments; 8, 9 and 12 Seq-align "
         "as ASN.1 text, binary and JSON; 10 CSV; 11 archive for blast_formatter; 13 JSON and 14 "
         "XML2, in a file per query; 15 JSON; 16 XML2; 17 SAM (blastn only); 18 organism report; "
         "20 CSV with a header. 6, 7, 10 and 20 may be followed by delim=TEXT and column "
         "names, as in \"6 std qlen stitle\". 17 may be followed by SQ, which includes "
         "sequences, and SR, which makes the subject the reference."},
    {"num_descriptions", SB_REPORT_COMMANDS, FIELD(int, formatting.num_descriptions),
     .default_value = "500", .excludes = "max_target_seqs",
     .help = "In formats 0 to 4, the maximum number of one-line subject descriptions."},
    {"num_alignments", SB_REPORT_COMMANDS, FIELD(int, formatting.num_alignments),
     .default_value = "250", .excludes = "max_target_seqs",
     .help =
         "In formats 0 to 4, the maximum number of subjects whose alignments are shown. In other "
         "formats, the same as -max_target_seqs."},
    {"line_length", SB_REPORT_COMMANDS, FIELD(int, formatting.line_length), .default_value = "60",
     .min = 1, .help = "In formats 0 to 4, the number of alignment columns per line."},
    {"sorthits", SB_REPORT_COMMANDS, FIELD(int, formatting.sort_hits), .max = 4,
     .help = "In formats 0 to 4, sort subjects by 0 E-value, 1 bit score, 2 total score, 3 "
             "identity or 4 "
             "query coverage."},
    {"sorthsps", SB_REPORT_COMMANDS, FIELD(int, formatting.sort_hsps), .max = 4,
     .help = "In format 0, sort a subject's alignments by 0 E-value, 1 score, 2 query start, 3 "
             "identity or 4 subject start."},
    {"show_gis", SB_REPORT_COMMANDS, FIELD(flag, formatting.show_gis),
     .help = "In formats 0 to 4, show GI numbers."},
    {"html", SB_REPORT_COMMANDS, FIELD(flag, formatting.html),
     .help = "Write format 0 to 4, or 18, as an HTML page."},
};

#define NUM_THREADS_HELP                                                                           \
    "Threads per rank. Defaults to OMP_NUM_THREADS, else to the available CPUs divided "           \
    "among the host's ranks, within the cgroup quota; 1 when invoked by a BLAST+ name."

static const sb_option parallel_options[] = {
    {"num_threads", SB_SEQUENCE_COMMANDS, FIELD(int, run.num_threads), .min = 1,
     .max = SB_MAX_THREADS, .is_output_neutral = true, .help = NUM_THREADS_HELP},
    {"num_threads", SB_RPS_COMMANDS, FIELD(int, run.num_threads), .max = SB_MAX_THREADS,
     .is_output_neutral = true, .help = NUM_THREADS_HELP " 0 also selects the default."},
    {"mt_mode", (SB_GAPPED_COMMANDS & ~SB_ITERATIVE_COMMANDS) | SB_RPS_COMMANDS, &sb_ignored_type,
     .choices = "0 1 2", .depends_on = "num_threads", .is_output_neutral = true,
     .help = "Accepted for BLAST+ compatibility; threads are load-balanced automatically."},
    {"fragments", SB_SEARCH_COMMANDS, FIELD(int, run.fragments), .min = 1,
     .is_output_neutral = true, .is_extension = true,
     .help = "Number of database fragments, one per rank of a group."},
    {"groups", SB_SEARCH_COMMANDS, FIELD(int, run.groups), .min = 1, .is_output_neutral = true,
     .is_extension = true, .help = "Number of rank groups; the queries are divided among them."},
    {"max_memory", SB_SEARCH_COMMANDS, FIELD(size, run.max_memory), .min = 1,
     .is_output_neutral = true, .is_extension = true,
     .help = "Memory limit per rank. Defaults to about 1.8G, within the host and cgroup limits."},
    {"master", SB_SEARCH_COMMANDS, FIELD(choice, run.master), .choices = "shared dedicated",
     .default_value = "shared", .is_output_neutral = true, .is_extension = true,
     .help = "Whether a group's master also searches a fragment (shared) or only coordinates "
             "(dedicated)."},
    {"schedule", SB_SEARCH_COMMANDS, FIELD(choice, run.schedule), .choices = "dynamic static",
     .default_value = "dynamic", .is_output_neutral = true, .is_extension = true,
     .help = "dynamic: groups request query batches on demand. static: the queries are divided "
             "into ranges of equal total length."},
    {"writer", SB_SEARCH_COMMANDS, FIELD(choice, run.writer), .choices = "single parallel",
     .default_value = "single", .is_output_neutral = true, .is_extension = true,
     .help = "single: rank 0 writes -out. parallel: the group masters write it with MPI-IO."},
};

static const sb_option source_options[] = {
    {"db_load", SB_SEARCH_COMMANDS, FIELD(choice, database.db_load),
     .choices = "auto broadcast all", .default_value = "auto", .is_output_neutral = true,
     .is_extension = true,
     .help = "broadcast: the first group reads the database and broadcasts it. all: every host "
             "reads it. auto: as broadcast, but rank 0 reads for ranks without file access."},
    {"db_mirrors", SB_SEARCH_COMMANDS, FIELD(path, database.db_mirrors), .depends_on = "db",
     .excludes = "db_servers", .is_output_neutral = true, .is_extension = true,
     .help = "Comma-separated directories that each contain a copy of -db; reads are distributed "
             "over them."},
    {"use_index", SB_BLASTN, FIELD(boolean, seeding.use_index), .default_value = "false",
     .is_output_neutral = true,
     .help = "Accepted for BLAST+ compatibility; true prints a warning, because the index is "
             "always built in memory."},
    {"index_name", SB_BLASTN, &sb_ignored_type, .is_output_neutral = true,
     .help = "Accepted for BLAST+ compatibility; prints a warning, because no index file is read."},
    {"db_servers", SB_SEQUENCE_COMMANDS, FIELD(string, database.db_servers), .depends_on = "db",
     .is_output_neutral = true, .is_extension = true,
     .help = "Fetch -db from these comma-separated HOST:PORT servers; see scatterblast serve."},
    {"token_file", SB_SEQUENCE_COMMANDS, FIELD(path, database.token_file),
     .depends_on = "db_servers", .is_output_neutral = true, .is_extension = true,
     .help = "File whose first line is the servers' authentication token. Defaults to "
             "~/.scatterblast-token."},
    {"db_timeout", SB_SEQUENCE_COMMANDS, FIELD(int, database.db_timeout), .default_value = "30",
     .min = 1, .max = 86400, .depends_on = "db_servers", .is_output_neutral = true,
     .is_extension = true, .help = "Timeout in seconds for an unresponsive server."},
};

static const sb_option run_options[] = {
    {"resume", SB_SEARCH_COMMANDS, FIELD(flag, run.resume), .is_output_neutral = true,
     .is_extension = true,
     .help = "Resume the interrupted run that was writing -out, on any number of ranks."},
    {"rank_timeout", SB_SEARCH_COMMANDS, FIELD(int, run.rank_timeout), .default_value = "600",
     .min = 1, .max = 1000000, .is_output_neutral = true, .is_extension = true,
     .help = "Timeout in seconds for an unresponsive rank, after which the other groups search its "
             "group's queries."},
    {"scratch", SB_SEARCH_COMMANDS, FIELD(path, run.scratch), .is_output_neutral = true,
     .is_extension = true,
     .help = "Directory for temporary files: sequences and output that do not fit in memory. "
             "Defaults to TMPDIR."},
    {"progress", SB_SEARCH_COMMANDS, FIELD(choice, run.progress), .choices = "auto yes no",
     .default_value = "auto", .is_output_neutral = true, .is_extension = true,
     .help = "Show progress and the estimated remaining time. auto: on a terminal, and once a "
             "minute under mpirun."},
    {"report", SB_SEARCH_COMMANDS, FIELD(path, run.report), .is_output_neutral = true,
     .is_extension = true,
     .help = "Write the rank layout, and each rank's phase times and byte counts, to this file "
             "as JSON."},
    {"dry_run", SB_SEARCH_COMMANDS, FIELD(flag, run.dry_run), .is_output_neutral = true,
     .is_extension = true, .help = "Validate the inputs and print the plan, without searching."},
};

const sb_option_group sb_search_option_groups[] = {
    SB_OPTION_GROUP("Input and output", file_options),
    SB_OPTION_GROUP("Database restriction", subset_options),
    SB_OPTION_GROUP("Ranges, translation and masking", query_options),
    SB_OPTION_GROUP("Seeding and extension", extension_options),
    SB_OPTION_GROUP("Scoring and statistics", scoring_options),
    SB_OPTION_GROUP("Iterations and PSSMs", psi_options),
    SB_OPTION_GROUP("Hit filtering", hit_options),
    SB_OPTION_GROUP("Output format", format_options),
    SB_OPTION_GROUP("Threads and ranks", parallel_options),
    SB_OPTION_GROUP("Database source", source_options),
    SB_OPTION_GROUP("Checkpointing and diagnostics", run_options),
    {0},
};
