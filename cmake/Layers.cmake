# sb_add_layer(<target> <OBJECT|STATIC> [USES <layer>...] [SOURCES <file>...] [HEADERS <file>...])
#
# Defines the library of the current directory. Its files may include the headers of the layers in
# USES and of the layers that those use; tests/builds/check_includes.py enforces this. A
# subdirectory belongs to its parent's layer unless it declares its own.
function(sb_add_layer target type)
  cmake_parse_arguments(PARSE_ARGV 2 layer "" "" "USES;SOURCES;HEADERS")
  add_library(${target} ${type} ${layer_SOURCES})
  target_sources(${target} PRIVATE FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}
                 FILES ${layer_HEADERS})
  target_link_libraries(${target} PUBLIC ${layer_USES})

  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR}
             OUTPUT_VARIABLE directory)
  list(JOIN layer_USES "," dependencies)
  set_property(GLOBAL APPEND PROPERTY SB_LAYER_DECLARATIONS ${target}:${directory}:${dependencies})
endfunction()
