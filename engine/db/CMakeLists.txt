sb_add_layer(sb_db OBJECT USES sb_seq sb_serial
  SOURCES accession.c alias.c base_generator.c database.c defline.c discovery.c id_index.c id_keys.c
          id_list_filter.c list_file.c lmdb.c mapped_files.c mask_catalog.c metadata.c packed_dna.c
          partition.c profile_files.c search_path.c seqid_ber.c seqid_read.c seqid_text.c
          seqid_write.c serialized_fragment.c subject_masks.c subject_ranges.c subset_filter.c
          taxid_expansion.c taxon_index.c taxonomy.c volume.c volume_builder.c volume_check.c
          volume_index.c volume_set.c volume_set_fasta.c volume_set_masks.c volume_set_paths.c
          volume_set_profiles.c volume_set_subset.c
  HEADERS accession.h alias.h base_generator.h database.h database_options.h defline.h discovery.h
          id_index.h id_keys.h id_list_filter.h list_file.h lmdb.h mapped_files.h mask_catalog.h
          metadata.h packed_dna.h partition.h profile_files.h search_path.h seqid.h
          serialized_fragment.h subject_masks.h subject_ranges.h subset.h subset_filter.h
          taxid_expansion.h taxon_index.h taxonomy.h volume.h volume_builder.h volume_check.h
          volume_index.h volume_set.h volume_set_subset.h)

find_package(SQLite3 REQUIRED)
target_link_libraries(sb_db PUBLIC SQLite3::SQLite3)
