sb_add_layer(sb_run OBJECT USES sb_search sb_format sb_remote
  SOURCES cgroup.c comm.c coordinator.c domain_search.c driver.c event_loop.c fragment_store.c
          hit_cutoffs.c identity.c iterations.c launcher.c layout.c load.c memory_budget.c
          output/journal.c output/output.c output/parallel_writer.c output/paths.c
          output/pssm_file.c plan.c prefetcher.c preliminary_filter.c process_info.c progress.c
          queries.c rank_monitor.c resources.c schedule.c search_setup.c served_subset.c
          server_backend.c session.c transport.c worker.c
  HEADERS cgroup.h comm.h coordinator.h domain_search.h driver.h event_loop.h fragment_store.h
          hit_cutoffs.h identity.h iterations.h launcher.h layout.h load.h memory_budget.h options.h
          output/journal.h output/output.h output/parallel_writer.h output/paths.h
          output/pssm_file.h plan.h prefetcher.h preliminary_filter.h process_info.h progress.h
          queries.h rank_monitor.h resources.h run_statistics.h schedule.h search_setup.h
          served_subset.h session.h transport.h worker.h)
