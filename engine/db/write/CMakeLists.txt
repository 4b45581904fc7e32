sb_add_layer(sb_db_write OBJECT USES sb_db
  SOURCES db_writer.c isam.c lmdb_writer.c mask_data.c mask_writer.c profile_writer.c staging.c
          version_5_index.c
  HEADERS db_writer.h isam.h lmdb_writer.h mask_data.h mask_writer.h profile_writer.h staging.h
          version_5_index.h)

find_library(LMDB_LIBRARY lmdb REQUIRED)
find_path(LMDB_INCLUDE_DIR lmdb.h REQUIRED)
target_link_libraries(sb_db_write PUBLIC ${LMDB_LIBRARY})
target_include_directories(sb_db_write SYSTEM PRIVATE ${LMDB_INCLUDE_DIR})
