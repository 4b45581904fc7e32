sb_add_layer(sb_base OBJECT
  SOURCES buffer.c bytes.c clock.c file.c hash.c log.c map.c memory.c parallel.c path.c
          spill_buffer.c spillable.c status.c subgroup.c text_output.c
  HEADERS buffer.h bytes.h clock.h file.h hash.h log.h map.h memory.h parallel.h path.h range.h
          spill_buffer.h spillable.h status.h string_list.h subgroup.h text_output.h)

find_package(Threads REQUIRED)
target_link_libraries(sb_base PUBLIC OpenMP::OpenMP_C Threads::Threads m)
target_compile_definitions(sb_base PUBLIC SB_VERSION="${PROJECT_VERSION}")
