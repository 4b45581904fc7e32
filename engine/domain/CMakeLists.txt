sb_add_layer(sb_domain OBJECT USES sb_protein sb_pssm
  SOURCES block_scanner.c domain_aligner.c domain_method.c domain_pssm.c profile_cache.c
          profile_scores.c query_stream.c
  HEADERS block_scanner.h domain_aligner.h domain_pssm.h profile_cache.h profile_scores.h
          query_stream.h)
