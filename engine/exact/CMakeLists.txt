sb_add_layer(sb_exact OBJECT USES sb_align
  SOURCES candidate_regions.c dp_workspace.c exact_aligner.c exact_method.c hirschberg.c
          local_aligner.c scoring.c sw_scanner.c sw_subject_block.c
  HEADERS candidate_regions.h dp_workspace.h exact_aligner.h hirschberg.h local_aligner.h scoring.h
          sw_scanner.h sw_subject_block.h)
