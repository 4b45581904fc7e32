sb_add_layer(sb_hits OBJECT USES sb_stats sb_db
  SOURCES batch.c best_hit.c chain.c containment.c culling.c estimate_list.c filter.c hit.c
          hit_list_filter.c hit_options.c hsp_index.c kd_tree.c link.c preliminary_hit_list.c
          purge.c query_intervals.c
  HEADERS batch.h best_hit.h chain.h containment.h culling.h estimate_list.h filter.h hit.h
          hit_key.h hit_list_filter.h hit_options.h hsp.h hsp_index.h kd_tree.h link.h
          link_parameters.h preliminary_hit_list.h purge.h query_intervals.h)
