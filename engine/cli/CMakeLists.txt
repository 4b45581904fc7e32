# main.c and without_mpi.c are compiled into the executable, not into this library.
sb_add_layer(sb_cli OBJECT USES sb_run sb_db_write
  SOURCES aliastool.c archive_hits.c arguments.c binary_lists.c blast_formatter.c blastdbcheck.c
          blastdbcmd.c commands.c database_reports.c entry_format.c entry_list.c entry_masks.c
          fasta_defline.c help.c local_resources.c log_file.c makeblastdb.c makeprofiledb.c
          mask_report.c mask_xml.c masker.c masker_option_table.c option_types.c options.c
          percent_format.c request_options.c search_option_table.c search_rules.c search_strategy.c
          signals.c tasks.c temporary_input.c tool_option_table.c unsupported_options.c
  HEADERS aliastool.h archive_hits.h arguments.h binary_lists.h blast_formatter.h blastdbcheck.h
          blastdbcmd.h database_reports.h entry_format.h entry_list.h entry_masks.h fasta_defline.h
          help.h local_resources.h log_file.h makeblastdb.h makeprofiledb.h mask_report.h mask_xml.h
          masker.h option_table.h options.h percent_format.h request_options.h search_rules.h
          search_strategy.h signals.h tasks.h temporary_input.h)
