sb_add_layer(sb_seq OBJECT USES sb_base sb_kernels
  SOURCES decompressor.c dust.c format_detection.c input_stream.c letter_encoder.c line_reader.c
          log_factorial.c reader.c seg.c translate.c window_masker.c
  HEADERS alphabet.h decompressor.h dust.h format_detection.h input_options.h input_stream.h
          letter_encoder.h line_reader.h log_factorial.h program.h range.h reader.h seg.h sequence.h
          translate.h window_masker.h)

find_package(ZLIB REQUIRED)
target_link_libraries(sb_seq PUBLIC ZLIB::ZLIB)

# Only its header: decompressor.c loads the library on first use.
find_package(LibArchive REQUIRED)
target_include_directories(sb_seq SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
