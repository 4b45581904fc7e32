# One object library for each directory, lowest layer first. The USES of each directory's
# sb_add_layer() call are the layers that it may include.
set(directories base serial seq db db/write stats hits align protein nucleotide exact pssm domain
                search format remote run cli)
foreach(directory ${directories})
  add_subdirectory(${directory})
endforeach()

# All of them as one archive, for the executables and the installed library to link.
list(TRANSFORM directories REPLACE "/" "_" OUTPUT_VARIABLE layers)
list(TRANSFORM layers PREPEND sb_)
add_library(sb_engine STATIC)
target_link_libraries(sb_engine PUBLIC ${layers})
