find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
# A distribution's Python is built with profile-guided optimization, and starts without a shim.
set(Python3_ROOT_DIR /usr)
find_package(Python3 3.11 REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(sb_test_support STATIC ${support_sources})
target_link_libraries(sb_test_support PUBLIC sb_engine PkgConfig::CHECK)
target_compile_definitions(sb_test_support PUBLIC SB_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# One Check program for each test_*.c.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(suite ${suites})
  string(REGEX REPLACE "/(test_)?" "_" name ${suite})
  string(REGEX REPLACE "\\.c$" "" name ${name})
  add_executable(${name} ${suite})
  target_link_libraries(${name} PRIVATE sb_test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS sanitize_in_ci ENVIRONMENT OMP_WAIT_POLICY=passive)
endforeach()
target_link_libraries(library_interface PRIVATE sb_library)

# Whole-program tests: unittest modules that run the executable, with BLAST+ as the oracle.
set(environment SB_BUILD=${PROJECT_BINARY_DIR})
if(NOT SB_HAS_MPI)
  list(APPEND environment SB_WITHOUT_MPI=1)
endif()
file(GLOB scripts CONFIGURE_DEPENDS program/test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM module)
  string(REGEX REPLACE "^test_" "program_" name ${module})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest -v ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/program)
  # Open MPI leaks memory, so ASan checks for leaks only in the unit tests and the fuzz targets.
  set_tests_properties(${name} PROPERTIES
    LABELS program COST 1 TIMEOUT 600 ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION ASAN_OPTIONS=string_append::detect_leaks=0)
endforeach()

# CTest starts the tests with the highest COST first, so that no core idles at the end of a run.
set(slow_tests
  blastn chromosome determinism determinism_layouts differential exact faults long_sequences psiblast
  reports resume sensitivity sensitivity_full_lists sources)
list(TRANSFORM slow_tests PREPEND program_)
set_property(TEST ${slow_tests} PROPERTY COST 2)

# CI repeats these under the sanitizers; the other program tests would add several minutes.
set(sanitized_tests
  alignments authentication corruption databases differential edge_cases faults filters id_index
  input output_safety overlap_filters psiblast sources subject_masks subsets tools)
list(TRANSFORM sanitized_tests PREPEND program_)
set_property(TEST ${sanitized_tests} APPEND PROPERTY LABELS sanitize_in_ci)

add_subdirectory(builds)
add_subdirectory(fuzz)
