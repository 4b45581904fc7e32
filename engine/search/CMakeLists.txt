sb_add_layer(sb_search OBJECT USES sb_protein sb_nucleotide sb_exact sb_domain
  SOURCES estimates.c search.c traceback.c
  HEADERS search.h search_state.h)
