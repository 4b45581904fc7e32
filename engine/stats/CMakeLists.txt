sb_add_layer(sb_stats OBJECT USES sb_seq
  SOURCES composition.c context.c evalue.c frequency_ratios.c karlin.c matrices.c
          nucleotide_scoring.c profile.c romberg.c scoring_model.c special_functions.c
          strand_karlin.c sum_statistics.c tables/blosum45.c tables/blosum50.c tables/blosum62.c
          tables/blosum80.c tables/blosum90.c tables/identity.c tables/pam250.c tables/pam30.c
          tables/pam70.c target_frequencies.c
  HEADERS composition.h context.h evalue.h frequency_ratios.h karlin.h matrices.h
          nucleotide_scoring.h profile.h romberg.h scoring_model.h scoring_options.h
          special_functions.h strand_karlin.h sum_statistics.h target_frequencies.h)
