# The shared library: the caller's side of each handle.
sb_add_layer(sb_library SHARED USES sb_library_protocol
  SOURCES child.c scatterblast.c
  HEADERS child.h)
target_link_libraries(sb_library PRIVATE sb_engine)
add_dependencies(sb_library sb_child)
target_compile_definitions(sb_library PRIVATE
  SB_CHILD_PATH="${child_directory}/$<TARGET_FILE_NAME:sb_child>")
# The engine's dependencies, such as the OpenMP runtime, are not loaded into the caller.
target_link_options(sb_library PRIVATE LINKER:--as-needed
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(sb_library PROPERTIES
  OUTPUT_NAME scatterblast
  EXPORT_NAME scatterblast
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INTERFACE_LINK_LIBRARIES "") # the layers are private
target_include_directories(sb_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/library>)

add_executable(best_hit ${PROJECT_SOURCE_DIR}/examples/best_hit.c)
target_link_libraries(best_hit PRIVATE sb_library)

# The paths are relative to the file itself, so that an installed tree can be moved.
file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(scatterblast.pc.in scatterblast.pc @ONLY)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(scatterblast-config-version.cmake COMPATIBILITY SameMajorVersion)
set(cmake_directory ${CMAKE_INSTALL_LIBDIR}/cmake/scatterblast)

install(TARGETS sb_library EXPORT scatterblast INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT scatterblast NAMESPACE scatterblast:: FILE scatterblast-config.cmake
        DESTINATION ${cmake_directory})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/scatterblast-config-version.cmake
        DESTINATION ${cmake_directory})
install(FILES ../scatterblast.h TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/scatterblast.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
