sb_add_layer(sb_format OBJECT USES sb_hits
  SOURCES alignment_coordinates.c alignment_display.c alignment_rows.c archive.c archive_assembler.c
          archive_read_alignments.c archive_read_sequences.c archive_reader.c blast_output2.c
          columns.c coverage.c descriptions.c format.c html.c organisms.c pairwise.c postprocess.c
          query_anchored.c query_files.c query_report.c report.c request.c sam.c sam_assembler.c
          sam_names.c seq_align.c seq_annot.c sort_order.c summary.c tabular.c titles.c xml.c
  HEADERS alignment_coordinates.h alignment_display.h alignment_rows.h archive_assembler.h
          archive_parser.h archive_reader.h columns.h coverage.h descriptions.h format.h
          format_options.h html.h postprocess.h query_anchored.h query_files.h query_report.h
          report.h request.h sam_assembler.h sam_names.h search_description.h seq_align.h
          sort_order.h summary.h titles.h)
