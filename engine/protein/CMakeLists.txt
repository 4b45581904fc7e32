sb_add_layer(sb_protein OBJECT USES sb_align
  SOURCES aligner.c anchors.c cutoff_model.c diagonal.c diagonal_scanner.c fence.c long_query.c
          pair_state.c preliminary.c probe/probe.c probe/word_table.c protein_method.c
          redo_alignment.c regions.c restricted_alignment.c score_bounds.c seed/bins.c
          seed/candidates.c seed/exhaustive_scan.c seed/gapped_filter.c seed/local_bias.c
          seed/lookup_table.c seed/neighborhood.c seed/pass.c seed/plan.c seed/query_block.c
          seed/seed_index.c seed/seed_source.c seed/seeder.c seed/subject_block.c
          seed/threshold_offsets.c seed/thresholds.c seed/ungapped_prefilter.c
          seed/wide_band_filter.c traceback.c word_finder.c word_rules.c
  HEADERS aligner.h cutoff_model.h diagonal.h diagonal_scanner.h fence.h fitted_cutoffs.h
          pair_state.h probe/probe.h probe/word_table.h regions.h restricted_alignment.h
          score_bounds.h seed/bins.h seed/candidates.h seed/exhaustive_scan.h
          seed/fitted_constants.h seed/gapped_filter.h seed/local_bias.h seed/lookup_table.h
          seed/memory_fractions.h seed/neighborhood.h seed/pass.h seed/plan.h seed/query_block.h
          seed/queues.h seed/scored_band.h seed/seed_index.h seed/seed_source.h seed/seeder.h
          seed/subject_block.h seed/threshold_offsets.h seed/thresholds.h seed/ungapped_prefilter.h
          seed/wide_band_filter.h word_finder.h word_rules.h)
