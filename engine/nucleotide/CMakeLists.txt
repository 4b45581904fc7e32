sb_add_layer(sb_nucleotide OBJECT USES sb_align
  SOURCES diagonal_bands.c edit_script.c gapped_prefilter.c kmer_index.c nucleotide_aligner.c
          nucleotide_extender.c nucleotide_method.c nucleotide_pair_stage.c scanner.c strands.c
          ungapped.c word.c
  HEADERS diagonal.h diagonal_bands.h edit_script.h gapped_prefilter.h kmer_index.h
          nucleotide_aligner.h nucleotide_extender.h nucleotide_pair_stage.h scanner.h strands.h
          ungapped.h word.h)
