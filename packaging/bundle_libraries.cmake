# An installation script: copies the `modules` that `executable` loads with dlopen, and every
# shared library that they need except glibc's, to `private_directory`, and the licence of each to
# `licence_directory`.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${executable} MODULES ${modules}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|pthread|rt)\\.so")
foreach(library ${modules} ${libraries})
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} path)
  file(INSTALL ${path} DESTINATION ${CMAKE_INSTALL_PREFIX}/${private_directory} RENAME ${name})
  execute_process(COMMAND patchelf --set-rpath $ORIGIN
                          $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${private_directory}/${name}
                  COMMAND_ERROR_IS_FATAL ANY)

  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "[^\n:]+:[a-z0-9]+: " package "${owner}") # a native package has an architecture
  string(REGEX REPLACE ":.*" "" package "${package}")
  file(INSTALL /usr/share/doc/${package}/copyright
       DESTINATION ${CMAKE_INSTALL_PREFIX}/${licence_directory} RENAME ${package})
endforeach()
