option(INSTALL_BLAST_NAMES "Also install blastp and the rest in bin/, in place of BLAST+'s" OFF)
option(SCATTERBLAST_BUNDLE_LIBRARIES "Install the dependencies too, and make cpack build a tarball" OFF)

# The links with BLAST+'s names, the man pages and the completion are generated from the option tables.
add_executable(generate generate.c man.c completion.c)
target_link_libraries(generate PRIVATE sb_engine)
add_custom_command(TARGET generate POST_BUILD COMMAND generate ${PROJECT_BINARY_DIR})
add_dependencies(scatterblast generate)

# Each link points at ../scatterblast, so that path must resolve to the executable.
set(private_directory lib/scatterblast)
file(RELATIVE_PATH executable /${private_directory} /${CMAKE_INSTALL_BINDIR}/scatterblast)
file(CREATE_LINK ${executable} ${CMAKE_CURRENT_BINARY_DIR}/scatterblast SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/scatterblast DESTINATION ${private_directory})
install(DIRECTORY ${PROJECT_BINARY_DIR}/blast-names DESTINATION ${private_directory})
if(INSTALL_BLAST_NAMES)
  install(CODE "
    file(GLOB names RELATIVE \"${PROJECT_BINARY_DIR}/blast-names\" \"${PROJECT_BINARY_DIR}/blast-names/*\")
    set(bin \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}\")
    file(MAKE_DIRECTORY \"\${bin}\")
    foreach(name \${names})
      file(CREATE_LINK scatterblast \"\${bin}/\${name}\" SYMBOLIC)
    endforeach()")
endif()

install(TARGETS scatterblast)
install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 TYPE MAN)
install(DIRECTORY ${PROJECT_BINARY_DIR}/completions
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE ../examples/best_hit.c TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)

if(SCATTERBLAST_BUNDLE_LIBRARIES)
  find_library(LIBARCHIVE_RUNTIME libarchive.so.13 REQUIRED)
  install(CODE "set(executable $<TARGET_FILE:scatterblast>)
                set(modules ${LIBARCHIVE_RUNTIME})
                set(private_directory ${private_directory})
                set(licence_directory ${CMAKE_INSTALL_DOCDIR}/licences)")
  install(SCRIPT bundle_libraries.cmake)
  set_target_properties(scatterblast sb_library PROPERTIES
                        INSTALL_RPATH $ORIGIN/../${private_directory})
  # Unlike DT_RUNPATH, DT_RPATH also applies to the dependencies of the dependencies.
  target_link_options(scatterblast PRIVATE LINKER:--disable-new-dtags)
  target_link_options(sb_library PRIVATE LINKER:--disable-new-dtags)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
else()
  set(CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The scatterblast project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "BLAST searches on SIMD kernels, threads and MPI ranks")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Takes the options and databases of NCBI BLAST+ and writes its reports.
To switch a pipeline over, put /usr/${private_directory}/blast-names first in PATH.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libarchive13) # dpkg-shlibdeps does not see a call of dlopen
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # dpkg-shlibdeps omits the runtime of a compiler that is not a Debian package.
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libgomp1")
endif()
if(SB_HAS_MPI)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
else()
  set(CPACK_DEBIAN_PACKAGE_NAME scatterblast-nompi)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS scatterblast)
  set(CPACK_DEBIAN_PACKAGE_REPLACES scatterblast)
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "pkg-config, python3 (>= 3.11), python3-pandas")
set(CPACK_STRIP_FILES ON)
include(CPack)
