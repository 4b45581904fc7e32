# The peak-throughput loops are compiled with the kernels' flags.
add_library(microbenchmark STATIC kernels/microbenchmark.c)
target_link_libraries(microbenchmark PUBLIC sb_test_support)
foreach(isa portable neon sse4 avx2 avx512)
  if(TARGET sb_kernels_${isa})
    add_library(peak_throughput_${isa} OBJECT kernels/peak_throughput_simd.c)
    foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS)
      get_target_property(value sb_kernels_${isa} ${property})
      set_target_properties(peak_throughput_${isa} PROPERTIES ${property} "${value}")
    endforeach()
    target_sources(microbenchmark PRIVATE $<TARGET_OBJECTS:peak_throughput_${isa}>)
  endif()
endforeach()

# One microbenchmark program for each kernels/bench_*.c; the target "microbench" runs them all.
file(GLOB sources CONFIGURE_DEPENDS kernels/bench_*.c)
set(commands)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} microbenchmark)
  list(APPEND commands COMMAND ${name})
endforeach()
add_custom_target(microbench ${commands})

# fit_cutoffs.py runs it.
add_executable(sample_hits sample_hits.c)
target_link_libraries(sample_hits sb_engine)

# The simulation: scaling.py links it with SimGrid; this build only checks that it compiles.
add_executable(calibrate simulation/calibrate.c)
target_link_libraries(calibrate sb_engine)
target_link_options(calibrate PRIVATE
  LINKER:--wrap=sb_get_monotonic_time,--wrap=sb_search_run_probe,--wrap=sb_search_export_keys)
if(SB_HAS_MPI)
  file(GLOB sources CONFIGURE_DEPENDS simulation/*.c)
  list(FILTER sources EXCLUDE REGEX "/calibrate\\.c$")
  add_library(simulation OBJECT ${sources})
  target_link_libraries(simulation sb_mpi)
endif()
