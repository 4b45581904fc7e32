#include "engine/base/bytes.h"
#include "engine/cli/option_table.h"

const sb_unsupported_option sb_unsupported_options[] = {
    {"remote entrez_query", SB_SEARCH_COMMANDS, "searches never contact NCBI's servers"},
    {"rid", SB_BLAST_FORMATTER, "results are never fetched from NCBI's servers"},
    {"ipglist negative_ipglist", SB_BLASTP | SB_BLASTX | SB_PSIBLAST,
     "identical protein groups exist only in NCBI's own databases; use -seqidlist"},

    {"filtering_db", SB_BLASTN, "mask repeats in lowercase first, and specify -lcase_masking"},
    {"culling_limit best_hit_overhang best_hit_score_edge subject_besthit", SB_RPS_COMMANDS,
     "BLAST+ 2.17 has no overlap filters for profile databases either"},
    {"use_sw_tback", SB_RPS_COMMANDS, "PSSM subjects are aligned only by X-drop extension"},
    {"ungapped", SB_RPSTBLASTN, "a profile database has statistics only for gapped alignments"},
    {"show_domain_hits", SB_DELTABLAST, "run rpsblast against the database of -rpsdb"},
    {"phi_pattern", SB_PSIBLAST, "PHI-BLAST is not implemented"},

    {"xmlhelp", SB_MASKER_COMMANDS, "-help lists the options"},
    {"gi_mask gi_mask_name", SB_MAKEBLASTDB, "masks are stored by sequence; use -mask_data alone"},
    {"binary", SB_MAKEPROFILEDB, "PSSMs are read only as ASN.1 text"},
    {"vdblist vdblist_file", SB_ALIASTOOL, "SRA and WGS archives need NCBI's servers"},
    {"cdd_delta", SB_BLASTDBCHECK, "deltablast checks the files of -rpsdb when it opens them"},
    {0},
};

const sb_unsupported_option *sb_unsupported_option_find(const sb_command *command,
                                                        const char *name) {
    for (const sb_unsupported_option *entry = sb_unsupported_options; entry->names; entry++)
        if (entry->commands & command->mask && sb_find_token_index(entry->names, name) >= 0)
            return entry;
    return nullptr;
}
