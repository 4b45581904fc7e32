# Each fuzz_NAME.c is a quick test on deterministic mutations of seeds/NAME. In the fuzz preset
# it is also the libFuzzer program libfuzz_NAME: see ./run.
add_library(fuzz_driver OBJECT mutate.c)
target_link_libraries(fuzz_driver PUBLIC sb_test_support)

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  string(REPLACE "fuzz_" "seeds/" seed_directory ${name})
  file(GLOB seeds CONFIGURE_DEPENDS ${seed_directory}/*)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_driver)
  add_test(NAME ${name} COMMAND ${name} ${seeds})
  set_tests_properties(${name} PROPERTIES LABELS sanitize_in_ci COST 1)

  add_executable(lib${name} EXCLUDE_FROM_ALL ${source})
  set_target_properties(lib${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(lib${name} PRIVATE sb_test_support)
  target_link_options(lib${name} PRIVATE -fsanitize=fuzzer)
endforeach()
