# Every *_simd.c is compiled once for each instruction set; the other files get baseline flags.
set(simd_sources align/gotoh_simd.c align/greedy_simd.c align/sw_scan_simd.c
                 align/xdrop_batch_simd.c align/xdrop_simd.c math/real_simd.c
                 seed/band_filter_simd.c seed/diagonal_scan_simd.c
                 seed/nucleotide_band_filter_simd.c seed/nucleotide_scan_simd.c
                 seed/seed_join_simd.c seed/seed_words_simd.c seed/ungapped_scan_simd.c
                 seed/window_match_simd.c)

sb_add_layer(sb_kernels STATIC
  SOURCES align/gotoh_ref.c align/greedy_ref.c align/sw_scan_ref.c align/xdrop_batch_ref.c
          align/xdrop_ref.c math/real_ref.c seed/band_filter_ref.c seed/diagonal_scan_ref.c
          seed/nucleotide_band_filter_ref.c seed/nucleotide_scan_ref.c seed/seed_join_ref.c
          seed/seed_words_ref.c seed/ungapped_scan_ref.c seed/window_match_ref.c simd/isa.c
  HEADERS align/gotoh.h align/gotoh_striped.h align/greedy.h align/sw_scan.h align/xdrop.h
          align/xdrop_batch.h align/xdrop_batch_input.h align/xdrop_batch_rows.h
          align/xdrop_traceback.h math/elementary.h math/real.h seed/band_filter.h
          seed/diagonal_scan.h seed/nucleotide_band_filter.h seed/nucleotide_scan.h
          seed/packed_bases.h seed/seed_join.h seed/seed_words.h seed/sequence_block.h
          seed/ungapped_scan.h seed/window_match.h simd/isa.h simd/vec.h simd/vec_compress.h
          simd/vec_lanes.h simd/vec_nucleotide.h simd/vec_real.h simd/vec_subvectors.h
          simd/vec_transpose.h simd/vec_wide.h)
target_link_libraries(sb_kernels PUBLIC m)

set(SB_SIMD_FLAGS "" CACHE STRING "Additional compiler flags for *_simd.c, as a list")

function(add_variant isa bits)
  add_library(sb_kernels_${isa} OBJECT ${simd_sources})
  target_compile_definitions(sb_kernels_${isa} PRIVATE SB_ISA=${isa} SB_VECTOR_BITS=${bits})
  target_compile_options(sb_kernels_${isa} PRIVATE -Wno-psabi ${ARGN} ${SB_SIMD_FLAGS})
  target_sources(sb_kernels PRIVATE $<TARGET_OBJECTS:sb_kernels_${isa}>)
endfunction()

add_variant(portable 128)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_variant(sse4 128 -march=x86-64-v2)
  add_variant(avx2 256 -march=x86-64-v3)
  add_variant(avx512 512 -march=x86-64-v4 -mavx512vbmi -mavx512vbmi2)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_variant(neon 128)
endif()
