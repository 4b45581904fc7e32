get_property(layers GLOBAL PROPERTY SB_LAYER_DECLARATIONS)
add_test(NAME build_includes
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.py ${layers}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

foreach(standard c99 c++11 c++23)
  string(REGEX REPLACE "[0-9]" "" language ${standard})
  add_test(NAME build_public_header_${standard}
           COMMAND ${CMAKE_C_COMPILER} -x ${language} -std=${standard} -pedantic-errors -Wall -Wextra
                   -Werror -fsyntax-only -I${PROJECT_SOURCE_DIR}/library
                   ${CMAKE_CURRENT_SOURCE_DIR}/public_header.c)
endforeach()

# A build with MPI also links and runs the executable that SCATTERBLAST_MPI=OFF would produce.
if(SB_HAS_MPI)
  add_executable(scatterblast_without_mpi ${PROJECT_SOURCE_DIR}/engine/cli/main.c
                                          ${PROJECT_SOURCE_DIR}/engine/cli/without_mpi.c)
  target_link_libraries(scatterblast_without_mpi PRIVATE sb_engine)
  add_test(NAME build_without_mpi
           COMMAND scatterblast_without_mpi blastp -query proteins.faa -db proteins.faa -outfmt 6
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/data)
endif()
