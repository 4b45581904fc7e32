# The executable of the library's child process: the engine behind the library's protocol.
sb_add_layer(sb_service OBJECT USES sb_cli sb_library_protocol
  SOURCES alignment_records.c fetch.c main.c reply.c service.c
  HEADERS alignment_records.h fetch.h reply.h service.h)

add_executable(sb_child)
target_link_libraries(sb_child PRIVATE sb_service sb_library_protocol sb_engine)
set_target_properties(sb_child PROPERTIES
  OUTPUT_NAME scatterblast-child
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${child_directory})
install(TARGETS sb_child DESTINATION ${CMAKE_INSTALL_LIBDIR}/${child_directory})
