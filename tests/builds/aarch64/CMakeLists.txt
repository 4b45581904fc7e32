# The kernel tests alone, without Check or OpenMP, so that the target needs only a C library.
set(support_sources
  engine/align/extender.c engine/base/memory.c engine/nucleotide/kmer_index.c
  engine/nucleotide/strands.c engine/nucleotide/word.c
  tests/support/block_fixture.c tests/support/kmer_fixture.c tests/support/random.c)
list(TRANSFORM support_sources PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(sb_test_support STATIC runner.c ${support_sources})
target_include_directories(sb_test_support PUBLIC .)
target_link_libraries(sb_test_support PUBLIC sb_kernels)
# Some parameters appear only in OpenMP directives.
target_compile_options(sb_test_support PRIVATE -Wno-unused-parameter)

file(GLOB suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/kernels/test_*.c)
foreach(suite ${suites})
  cmake_path(GET suite STEM name)
  add_executable(${name} ${suite})
  target_link_libraries(${name} PRIVATE sb_test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
