sb_add_layer(sb_pssm OBJECT USES sb_hits
  SOURCES input_pssm.c msa.c msa_parse.c profile_builder.c pssm.c pssm_estimate.c pssm_parse.c
          pssm_write.c query_id.c scoremat.c stored_profile.c weights.c
  HEADERS input_pssm.h msa.h profile_builder.h psi_options.h pssm.h pssm_estimate.h pssm_write.h
          query_id.h scoremat.h stored_profile.h weights.h)
